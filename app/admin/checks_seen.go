package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

// sampledPulls is how many of a repository's newest pull requests show which checks it has.
const sampledPulls = 30

// ChecksSeen is what CI has lately done in a repository, and what the default branch's workflows say that it does.
// With neither to go by, nothing is called unmeetable.
type ChecksSeen struct {
	Checks     []SeenCheck
	Unmeetable []Unmeetable
	// Jobs are those that run on pull requests, and Unread the workflows that are not understood.
	Jobs   []pipeline.JobSummary
	Unread []*pipeline.Workflow
}

// SeenCheck is one check name, as the policy of today reads it.
type SeenCheck struct {
	// Label is "workflow / job", or Job alone outside Actions.
	Label  string
	Job    string
	Kinds  []gate.Kind
	Source gate.Source
	Issuer string
	// Rule is the classification rule that gave it its kinds.
	Rule string
	// Note says why it is not CI's word, why it is ignored, or why a command in it proves nothing.
	Note    string
	Ignored bool
}

// Counts reports whether the gate takes the check as CI's word.
func (c SeenCheck) Counts() bool { return c.Source == gate.Observed && !c.Ignored }

// Unmeetable is something that a policy asks of CI and that none of the checks seen would give.
type Unmeetable struct {
	// Sometimes is set when the policy is in preview, or fires only under conditions.
	Sometimes bool
	Message   string
	Remedy    string
}

// sample is the CI of one commit, with the author of its pull request.
type sample struct {
	ci     fact.CI
	author gate.Account
}

func (s *Service) storedSamples(ctx context.Context, repo fact.RepoID) ([]sample, error) {
	pulls, err := s.store.RecentPulls(ctx, repo, sampledPulls)
	if err != nil {
		return nil, err
	}
	samples := make([]sample, len(pulls))
	for i, pull := range pulls {
		facts, err := s.store.CommitFacts(ctx, repo, pull.Head)
		if err != nil {
			return nil, err
		}
		samples[i] = sample{facts.CI, pull.Author}
	}
	return samples, nil
}

// checksSeen reads the samples by the default branch's definitions, which may be nil.
func checksSeen(repo fact.Repo, policy *decide.Policy, definitions *pipeline.Analysis, samples []sample) ChecksSeen {
	seen := ChecksSeen{Checks: distinctChecks(repo, policy, definitions, samples)}
	seen.Jobs, seen.Unread = definedJobs(repo, policy.Rules, definitions)
	seen.Unmeetable = missingWorkflows(repo, policy.Rules, definitions)
	onlyActions := definitions.Understood() && len(definitions.Services) == 0
	if len(samples) == 0 && !onlyActions {
		return seen
	}
	ownSupply := slices.Concat(seen.Checks, unseenChecks(seen.Jobs, policy.Rules, len(samples) > 0))
	organisationSupply := ownSupply
	if rules := policy.Rules.ForOrganisation; rules != nil {
		// Its requirements are judged without the repository's settings.
		jobs, _ := definedJobs(repo, rules, definitions)
		checks := distinctChecks(repo, &decide.Policy{Rules: rules}, definitions, samples)
		organisationSupply = slices.Concat(checks, unseenChecks(jobs, rules, len(samples) > 0))
	}
	for _, each := range policy.Rules.Policies {
		supply, kindsFile := ownSupply, config.RepositoryPaths[0]
		if each.Layer == gate.Organisation {
			supply = organisationSupply
		}
		if each.Layer == gate.Organisation && policy.Rules.KindsSetBy == gate.Organisation {
			kindsFile = "the organisation's " + config.OrganisationPaths[0]
		}
		each.Requires = slices.DeleteFunc(slices.Clone(each.Requires), func(required gate.Requirement) bool {
			// The built-in policy asks for unit tests only where CI runs them.
			adapts := each.Layer == gate.BuiltIn && onlyActions && required.Kind == gate.UnitTest
			// The jobs do not have the name of each leg of a matrix.
			cannotTell := len(samples) == 0 && required.Need == gate.NeedCheck
			return adapts || cannotTell
		})
		if each.CanFireIn(repo.FullName()) {
			seen.Unmeetable = append(seen.Unmeetable, unmeetable(&each, supply, kindsFile)...)
		}
	}
	return seen
}

// missingWorkflows lists the workflow files that policies require, and that the default branch does not have.
func missingWorkflows(repo fact.Repo, rules *gate.Rules, definitions *pipeline.Analysis) []Unmeetable {
	if definitions == nil || !definitions.Complete {
		return nil
	}
	var found []Unmeetable
	for _, policy := range rules.Policies {
		for _, required := range policy.Requires {
			isIt := func(workflow *pipeline.Workflow) bool { return gate.Glob(required.Check).Match(workflow.Path) }
			missing := required.Need == gate.NeedWorkflow && !slices.ContainsFunc(definitions.Workflows, isIt)
			if missing && policy.CanFireIn(repo.FullName()) {
				found = append(found, Unmeetable{
					Sometimes: policy.Preview || len(policy.When) > 0,
					Message: fmt.Sprintf("“%s” requires the workflow %s, which the default branch does not have.",
						policy.Name, required.Check),
					Remedy: "Correct the path in `require_checks`, or add the workflow.",
				})
			}
		}
	}
	return found
}

// lastingFlaws are why a job's command will prove nothing on any pull request.
var lastingFlaws = []gate.ReasonCode{
	gate.TestsSwitchedOff, gate.FailureSwallowed, gate.StepMayFail, gate.StepSkipped, gate.RunsOtherCode,
}

// distinctChecks lists each check in the samples once, by label.
func distinctChecks(repo fact.Repo, policy *decide.Policy, definitions *pipeline.Analysis, samples []sample) []SeenCheck {
	type identity struct {
		label, issuer string
		source        gate.Source
	}
	var checks []SeenCheck
	index := map[identity]int{}
	for _, each := range samples {
		commit := &decide.Commit{Repo: repo, Policy: policy, CI: each.ci, OwnDefinitions: definitions}
		for _, record := range decide.CIEvidence(commit, 0, each.author) {
			if record.NotCounted.Is(gate.RunNotAboutChange, gate.RunCannotProve) {
				continue
			}
			key := identity{record.Label, record.Issuer, record.Source}
			at, known := index[key]
			if !known {
				at = len(checks)
				index[key] = at
				checks = append(checks, SeenCheck{
					Label: record.Label, Job: record.Job, Source: record.Source, Issuer: record.Issuer,
					Rule: record.Rule, Note: report.Say(record.Detail),
				})
			}
			check := &checks[at]
			if record.NotCounted.Is(gate.IgnoredByPolicy, gate.AllowedToFail) {
				check.Ignored, check.Note = true, report.Say(record.NotCounted)
			}
			switch {
			case record.Reason.Is(lastingFlaws...):
				check.Note = cmp.Or(check.Note, report.Say(record.Reason))
			case !slices.Contains(check.Kinds, record.Kind):
				check.Kinds = append(check.Kinds, record.Kind)
			}
			if record.Reason.Is(gate.StepsNotRead) {
				// Its step has a condition, so each pull request shows for itself whether that ran.
				check.Kinds = slices.DeleteFunc(check.Kinds, func(kind gate.Kind) bool { return kind == gate.Build })
				check.Rule = cmp.Or(check.Rule, fmt.Sprintf("runs %q if its step's condition holds", record.Reason.Name))
			}
		}
	}
	slices.SortFunc(checks, func(a, b SeenCheck) int {
		byLabel := cmp.Compare(strings.ToLower(a.Label), strings.ToLower(b.Label))
		return cmp.Or(byLabel, cmp.Compare(a.Issuer, b.Issuer), cmp.Compare(a.Source, b.Source))
	})
	return checks
}

// unmeetable lists what a policy asks for and no check gives. kindsFile is where checks.kinds would count for it.
func unmeetable(policy *gate.Policy, checks []SeenCheck, kindsFile string) []Unmeetable {
	var found []Unmeetable
	ask := func(requirement gate.Requirement, remedy string, fits func(SeenCheck) bool) {
		for _, check := range checks {
			if !fits(check) {
				continue
			}
			if check.Counts() {
				return
			}
			remedy = fmt.Sprintf("“%s” would, but does not count. %s", check.Label, check.Note)
		}
		found = append(found, Unmeetable{
			Sometimes: policy.Preview || len(policy.When) > 0, Remedy: remedy,
			Message: fmt.Sprintf("“%s” requires %s, which no CI seen lately supplies.", policy.Name, requirement.Phrase()),
		})
	}
	for _, required := range policy.Requires {
		switch {
		case !required.IsCI():
		case required.Need == gate.NeedKind:
			remedy := "Add such a job to CI, or say in %s which job it is: `checks: {kinds: [{name: JOB, kind: %s}]}`."
			ask(required, fmt.Sprintf(remedy, kindsFile, required.Kind),
				func(check SeenCheck) bool { return slices.Contains(check.Kinds, required.Kind) })
		case required.Need == gate.NeedCheck:
			ask(required, "Correct the pattern, or have that job run on pull requests.",
				func(check SeenCheck) bool { return gate.Glob(required.Check).MatchCheck(check.Job, check.Label) })
		case required.Need == gate.NeedAllChecks:
			ask(required, "Have CI run on pull requests, or write a policy that asks for none.", func(SeenCheck) bool { return true })
		}
	}
	return found
}
