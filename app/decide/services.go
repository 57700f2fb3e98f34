package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// A CI service has long been silent if it posted on none of the repository's recent changes, and
// that many of those were merged or they go back that far.
const (
	silentAfterMerges = 5
	silentAfter       = 30 * 24 * time.Hour
)

// otherCI is what a repository has beside the jobs that its workflow files define.
type otherCI struct {
	// unexplained is set when CI that no definition accounts for has run lately, or may have.
	unexplained bool
	// active is set when another CI service is set up and in use.
	active bool
	// mayTest is set when any of those could run tests.
	mayTest bool
	// undefined are the reports and hosted apps' checks that recent changes have had.
	undefined []gate.ExpectedJob
	// waits are the services to wait for.
	waits []gate.Workflow
}

// postedHere is a check on this commit.
type postedHere struct {
	fact.PostedCheck
	unfinished bool
	at         fact.Second
}

func poster(check fact.PostedCheck) string { return cmp.Or(check.App, check.Creator.Login) }

// postedHere lists the commit's commit statuses and check runs, but for those in a workflow that has a definition.
func (e *expectations) postedHere(statuses []fact.Status) []postedHere {
	var posted []postedHere
	for _, job := range e.checks.jobs {
		check := fact.PostedCheck{Name: job.Name, App: job.App}
		if run := job.run; run != nil {
			check.Workflow, check.Path, check.Trigger = run.Name, run.Path, run.Trigger
			check.OwnFile = e.definitions.ranBy(run.Trigger).Workflow(run.Path) != nil
		}
		if !job.replaced && !check.OwnFile && job.filedUnder == nil {
			posted = append(posted, postedHere{check, job.unfinished(), job.MovedAt()})
		}
	}
	newest := map[fact.PostedCheck]fact.Status{}
	for _, status := range statuses {
		if check := (fact.PostedCheck{Name: status.Context, Creator: status.Creator}); status.ID > newest[check].ID {
			newest[check] = status
		}
	}
	for check, status := range newest {
		posted = append(posted, postedHere{check, classify.CommitStatus(status.State) == gate.NotRun, status.CreatedAt})
	}
	return posted
}

func (e *expectations) otherCI(statuses []fact.Status) otherCI {
	var found otherCI
	recent := e.known.Recent
	if recent == nil || recent.Withheld {
		found.unexplained, found.mayTest = true, true
	}
	services := slices.Concat(e.definitions.Merged.Services, e.definitions.Base.Services)
	if len(services) == 0 && found.unexplained {
		return found
	}
	here := e.postedHere(statuses)
	var seen []fact.PostedCheck
	if recent != nil {
		seen = slices.Clone(recent.Checks)
	}
	for _, check := range here {
		seen = append(seen, check.PostedCheck)
	}

	for i, service := range services {
		if !e.inUse(service, seen) {
			continue
		}
		found.active, found.mayTest = true, true
		if stillDefined := i < len(e.definitions.Merged.Services); stillDefined {
			found.waits = e.awaitService(found.waits, service, e.postedBy(service, here, seen))
		}
	}
	for _, check := range seen {
		if !e.ignores(check.Name, check.Workflow) {
			found.account(check, e.recorder)
		}
	}
	return found
}

// trustIn judges a check's poster, whoever opened the pull request that it was on.
func (r *recorder) trustIn(check fact.PostedCheck) classify.Trust {
	if check.App == "" {
		return classify.StatusIssuer(check.Creator, gate.Account{}, r.rules).Trust
	}
	return classify.CheckRunIssuer(check.App, gate.Account{}, r.rules).Trust
}

// account files a check that no workflow file defines: as CI that is not understood, or as something that may come again.
func (o *otherCI) account(check fact.PostedCheck, r *recorder) {
	trust := r.trustIn(check)
	kinds := classify.Name(check.Workflow, check.Name, r.rules.Checks.Kinds).Kinds
	namedAsTest := slices.ContainsFunc(kinds, gate.Kind.IsTest)
	namedAsCI := strings.HasPrefix(check.Name, "ci/") || strings.HasPrefix(check.Name, "continuous-integration/")
	// A self-hosted server, such as Jenkins, posts through a person's account.
	byPerson := check.App == "" && !check.Creator.IsBot()
	byOwnWorkflow := check.OwnFile || check.Creator.Login == fact.ActionsApp+"[bot]"

	switch {
	case check.Trigger != "" && !classify.Run(check.Trigger, check.Path).CanProve, trust == classify.Agent:
	case check.Trigger == "dynamic":
		// GitHub's code scanning, which has no file, and runs no tests.
		o.unexplained = true
	case byOwnWorkflow, trust == classify.Scanner:
		label := classify.Label(check.Workflow, check.Name)
		o.undefined = append(o.undefined, gate.ExpectedJob{Name: check.Name, Label: label, Kinds: kinds})
	case trust == classify.CI, byPerson, namedAsTest, namedAsCI, pipeline.ServicePosted(poster(check), check.Name):
		o.unexplained, o.mayTest = true, true
	default:
		o.undefined = append(o.undefined, gate.ExpectedJob{Name: check.Name, Label: check.Name, Kinds: []gate.Kind{gate.Build}})
	}
}

// inUse reports whether a service that has a definition is to be expected: it is not ignored, nor long silent.
func (e *expectations) inUse(service pipeline.Service, seen []fact.PostedCheck) bool {
	if e.ignores(service.Name, "") {
		return false
	}
	heard := false
	for _, check := range seen {
		if service.Posted(poster(check), check.Name) {
			if heard = true; !e.ignores(check.Name, "") {
				return true
			}
		}
	}
	recent := e.known.Recent
	if heard || recent == nil || recent.Withheld || slices.Contains(e.change.Paths, service.File) {
		return !heard
	}
	return recent.Merged < silentAfterMerges && e.now.Sub(recent.Since.Time()) < silentAfter
}

// postedBy picks a service's results on this commit. Anyone can post a status in its name, so an agent's is never
// taken for one, and nor is anybody else's once the service has been seen to post as CI.
func (e *expectations) postedBy(service pipeline.Service, here []postedHere, seen []fact.PostedCheck) []postedHere {
	inItsName := func(check fact.PostedCheck) bool { return service.Posted(poster(check), check.Name) }
	asCI := func(check fact.PostedCheck) bool { return inItsName(check) && e.trustIn(check) == classify.CI }
	least := classify.Untrusted
	if slices.ContainsFunc(seen, asCI) {
		least = classify.CI
	}
	return slices.DeleteFunc(slices.Clone(here), func(check postedHere) bool {
		return !inItsName(check.PostedCheck) || e.trustIn(check.PostedCheck) < least || e.ignores(check.Name, "")
	})
}

// awaitService waits for a service's first result, for each that is running, and then briefly for another.
func (e *expectations) awaitService(waits []gate.Workflow, service pipeline.Service, results []postedHere) []gate.Workflow {
	wait := gate.Workflow{Name: service.Name, Path: service.File, Service: true, Awaited: true}
	var last fact.Second
	running := false
	for _, check := range results {
		running, last = running || check.unfinished, max(last, check.at)
	}
	if len(results) == 0 {
		// Whether a service builds a merge queue's branches is a setting that cannot be seen from here.
		return e.awaitStart(waits, wait, !e.change.MergeGroup)
	}
	if wait.MovedAt = cmp.Or(last.Time(), e.pushedAt); !running {
		if wait.Until = wait.MovedAt.Add(gate.NextJobWithin); !e.now.Before(wait.Until) {
			return waits
		}
	}
	return append(waits, wait)
}
