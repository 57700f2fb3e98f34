package decide

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// CIEvidence is every record that CI has left on a commit, for a pull request by author.
func CIEvidence(commit *Commit, number int, author gate.Account) []gate.Evidence {
	evidence, _ := ciEvidence(commit, commit.Policy.Rules, number, author)
	return evidence
}

// ciEvidence classifies a commit's check runs, workflow runs and statuses, and lists the workflows to wait for.
func ciEvidence(commit *Commit, rules *gate.Rules, number int, authors ...gate.Account) ([]gate.Evidence, []gate.Workflow) {
	records := recorder{
		rules: rules, authors: authors,
		provenance: gate.Provenance{Repository: commit.Repo.FullName(), PullRequest: number, Commit: commit.SHA},
		evidence:   make([]gate.Evidence, 0, len(commit.CI.Runs)+len(commit.CI.Statuses)),
	}
	jobs, runs := sortJobs(commit.CI, fact.At(commit.Now), records.ignores)
	for _, job := range jobs {
		records.addJob(job, jobs)
	}
	records.addStatuses(commit.CI.Statuses)
	if source, _ := records.runSource(fact.ActionsApp); source != gate.Observed {
		return records.sorted(), nil
	}

	var workflows []gate.Workflow
	for _, run := range runs {
		if run.replaced || records.ignores("", run.Name) {
			continue
		}
		workflow := gate.Workflow{
			Name: run.Name, URL: run.URL, MovedAt: run.UpdatedAt.Time(),
			Awaited: run.ForChange() && !run.Conclusion.Failed(), Until: run.awaitedUntil.Time(),
		}
		switch {
		case run.Conclusion == fact.ActionRequired && len(run.jobs) == 0:
			workflow.Stall = gate.AwaitingApproval
		case run.Conclusion.Failed() && len(run.jobs) == 0:
			workflow.Stall = gate.FailedToStart
		case !run.awaited:
			continue
		}
		workflows = append(workflows, workflow)
	}
	return records.sorted(), workflows
}

type recorder struct {
	rules      *gate.Rules
	authors    []gate.Account
	provenance gate.Provenance
	evidence   []gate.Evidence
}

// ignores reports whether checks.ignore names the job, or its whole workflow.
func (r *recorder) ignores(job, workflow string) bool {
	label := classify.Label(workflow, job)
	return slices.ContainsFunc(r.rules.Checks.Ignore, func(glob gate.Glob) bool {
		if job == "" {
			return glob.MatchCheck(workflow, workflow+" / ")
		}
		return glob.MatchCheck(job, label) || workflow != "" && glob.MatchCheck(workflow, workflow)
	})
}

// source is Observed only if it is for every author.
func (r *recorder) source(of func(author gate.Account) (gate.Source, *gate.Reason)) (gate.Source, *gate.Reason) {
	for _, author := range r.authors {
		if source, why := of(author); source != gate.Observed {
			return source, why
		}
	}
	return gate.Observed, nil
}

func (r *recorder) runSource(app string) (gate.Source, *gate.Reason) {
	if app == "" {
		return gate.Reported, gate.Because(gate.UnknownApp)
	}
	return r.source(func(author gate.Account) (gate.Source, *gate.Reason) {
		return classify.CheckRunSource(app, author, r.rules)
	})
}

func (r *recorder) sorted() []gate.Evidence {
	slices.SortStableFunc(r.evidence, func(a, b gate.Evidence) int { return cmp.Compare(a.Label, b.Label) })
	return r.evidence
}

func (r *recorder) addJob(job *job, all []*job) {
	record := gate.Evidence{
		Job: job.Name, Status: classify.Conclusion(string(job.Conclusion)), Standing: gate.Current, Provenance: r.provenance,
		Counts: classify.Counts(job.Title), ArtifactURL: job.URL, At: job.MovedAt().Time(), NotCounted: job.excuse,
	}
	record.Issuer = job.App
	record.Source, record.Detail = r.runSource(job.App)
	workflow := ""
	if job.run != nil {
		workflow, record.Attempt = job.run.Name, max(1, job.run.Attempt-job.reruns)
		var detail *gate.Reason
		switch {
		case job.Conclusion == fact.Skipped:
			reason, culprit := job.whySkipped(all)
			record.Reason = reason
			if culprit != "" {
				detail = &gate.Reason{Code: gate.OtherJobFailed, Name: culprit}
			}
		case job.Name == "" && job.Conclusion == fact.ActionRequired:
			record.Status, detail = gate.NotRun, gate.Because(gate.WorkflowAwaitsApproval)
		case job.Name == "" && job.Conclusion.Failed() && len(job.run.jobs) == 0:
			detail = gate.Because(gate.WorkflowFailedToStart)
		}
		record.Detail = cmp.Or(record.Detail, detail)
	}
	if record.Status == gate.Unavailable {
		record.UnavailableReason = &gate.Reason{Code: gate.EndedAs, Name: strings.ReplaceAll(string(job.Conclusion), "_", " ")}
	}
	if job.replaced {
		record.Standing = gate.Superseded
	}
	r.add(record, workflow)
}

func (r *recorder) addStatuses(statuses []fact.Status) {
	type poster struct{ context, creator string }
	posterOf := func(status fact.Status) poster {
		return poster{strings.ToLower(status.Context), strings.ToLower(status.Creator.Login)}
	}
	newest := map[poster]int64{}
	for _, status := range statuses {
		newest[posterOf(status)] = max(newest[posterOf(status)], status.ID)
	}
	for _, status := range statuses {
		record := gate.Evidence{
			Job: status.Context, Status: classify.CommitStatus(status.State), Standing: gate.Current, Provenance: r.provenance,
			ArtifactURL: status.URL, At: status.CreatedAt.Time(),
		}
		if status.ID != newest[posterOf(status)] {
			if record.Status == gate.NotRun {
				continue
			}
			record.Standing = gate.Superseded
		}
		record.Issuer = status.Creator.Login
		record.Source, record.Detail = r.source(func(author gate.Account) (gate.Source, *gate.Reason) {
			return classify.StatusSource(status.Creator, author, r.rules)
		})
		r.add(record, "")
	}
}

// add files the record under each kind that its name gives it.
func (r *recorder) add(record gate.Evidence, workflow string) {
	record.Label = classify.Label(workflow, record.Job)
	if r.ignores(record.Job, workflow) {
		record.NotCounted = gate.Because(gate.IgnoredByPolicy)
	}
	match := classify.Name(workflow, record.Job, r.rules.Checks.Kinds)
	record.Rule = match.Rule
	for _, kind := range match.Kinds {
		filed := record
		filed.Kind = kind
		filed.Settle()
		r.evidence = append(r.evidence, filed)
	}
}
