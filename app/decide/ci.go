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
	return readCI(commit, definitionsOf(commit), commit.Policy.Rules, number, author).evidence
}

// ciResults is what a commit's check runs, workflow runs and statuses come to.
type ciResults struct {
	*recorder
	checks *checkRuns
	// actionsIsCI is false where the policy or the author makes the results of Actions mere reports.
	actionsIsCI bool
}

func readCI(commit *Commit, definitions Definitions, rules *gate.Rules, number int, authors ...gate.Account) ciResults {
	records := &recorder{
		rules: rules, authors: authors, definitions: definitions,
		provenance: gate.Provenance{Repository: commit.Repo.FullName(), PullRequest: number, Commit: commit.SHA},
		evidence:   make([]gate.Evidence, 0, len(commit.CI.Runs)+len(commit.CI.Statuses)),
	}
	if commit.Reading != nil {
		records.known = commit.Reading.Pipeline
	}
	checks := sortJobs(commit.CI, fact.At(commit.Now), records)
	for _, job := range checks.jobs {
		records.addJob(job, checks)
	}
	records.addStatuses(commit.CI.Statuses)
	slices.SortStableFunc(records.evidence, func(a, b gate.Evidence) int { return cmp.Compare(a.Label, b.Label) })
	return ciResults{records, checks, records.appIssuer(fact.ActionsApp).Trust == classify.CI}
}

// unfinishedWorkflows lists the runs that may still add jobs, or that never got to.
func (c ciResults) unfinishedWorkflows() []gate.Workflow {
	var workflows []gate.Workflow
	for _, run := range c.checks.runs {
		if run.ignored || !run.role.Awaited || run.refused() {
			continue
		}
		workflow := gate.Workflow{
			Name: run.Name, URL: run.URL, Path: run.Path, MovedAt: run.UpdatedAt.Time(), Until: run.awaitedUntil.Time(),
		}
		switch {
		case run.awaited:
			workflow.Awaited, workflow.Jobs = true, run.remaining
		case len(run.jobs) > 0, slices.ContainsFunc(run.newer, func(newer *workflowRun) bool { return !newer.skippedEverything() }):
			continue
		case run.Conclusion == fact.ActionRequired:
			workflow.Stall, workflow.Awaited, workflow.Jobs = gate.AwaitingApproval, run.role.AwaitedUnapproved, c.remaining(run, nil)
		case run.failedToStart():
			// What it would have proved is still owed, where that is known.
			workflow.Stall, workflow.Jobs = gate.FailedToStart, c.remaining(run, nil)
			workflow.Awaited = workflow.Jobs != nil && run.role.AwaitedUnapproved
		default:
			continue
		}
		workflows = append(workflows, workflow)
	}
	return workflows
}

// recorder turns check runs and statuses into evidence.
type recorder struct {
	rules       *gate.Rules
	authors     []gate.Account
	provenance  gate.Provenance
	definitions Definitions
	known       fact.Pipeline

	evidence []gate.Evidence
	unread   []unreadJob
	// testsRan is what doubtReport has found, since a commit may have many reports.
	testsRan *bool
}

// ignores reports whether checks.ignore names the job, or its whole workflow.
func (r *recorder) ignores(job, workflow string) bool {
	label := classify.Label(workflow, job)
	return slices.ContainsFunc(r.rules.Checks.Ignore, func(glob gate.Glob) bool {
		if job == "" {
			return glob.MatchCheck(workflow, workflow+" / ")
		}
		namesWorkflow := workflow != "" && glob.MatchCheck(workflow, workflow)
		return namesWorkflow || glob.MatchCheck(job, label)
	})
}

// leastTrusted judges a poster for each author of a merge group, and keeps the strictest answer.
func (r *recorder) leastTrusted(judge func(author gate.Account) classify.Issuer) classify.Issuer {
	least := classify.Issuer{Trust: classify.CI}
	for _, author := range r.authors {
		if issuer := judge(author); issuer.Trust < least.Trust {
			least = issuer
		}
	}
	return least
}

func (r *recorder) appIssuer(app string) classify.Issuer {
	return r.leastTrusted(func(author gate.Account) classify.Issuer { return classify.CheckRunIssuer(app, author, r.rules) })
}

// result is one check run or status, before it is filed under its kinds.
type result struct {
	gate.Evidence
	workflow string
	issuer   classify.Issuer
	// cannotProve, when set, says why a pass counts for nothing.
	cannotProve *gate.Reason
	// kinds are set, with the Rule, for a workflow's job. Any other result has those of its name.
	kinds    []gate.Kind
	unproved []unproved
}

func (r *recorder) addJob(job *job, checks *checkRuns) {
	result := result{issuer: r.appIssuer(job.App), Evidence: gate.Evidence{
		Job: job.Name, Status: classify.Conclusion(string(job.Conclusion)), Standing: gate.Current, Provenance: r.provenance,
		Counts: classify.Counts(job.Title), ArtifactURL: job.URL, At: job.MovedAt().Time(), Poster: gate.AppPoster,
	}}
	result.Issuer = job.App
	if result.Status == gate.Unavailable {
		result.UnavailableReason = &gate.Reason{Code: gate.EndedAs, Name: strings.ReplaceAll(string(job.Conclusion), "_", " ")}
	}
	if job.replaced {
		result.Standing = gate.Superseded
	}
	switch {
	case job.run != nil:
		result.explainJob(job, checks)
		result.limitTo(job.run.role)
		r.classifyJob(&result, job)
	case job.filedUnder != nil:
		result.limitTo(checks.reportRole())
		result.cannotProve = cmp.Or(result.cannotProve, r.doubtReport(job, checks))
	}
	if job.Deleted && job.Conclusion.Benign() {
		result.cannotProve = gate.Because(gate.PassDeleted)
	} else if job.Deleted {
		result.Detail = gate.Because(gate.RunDeleted)
	}
	r.add(result)
}

// explainJob adds what the job's workflow run says about it.
func (r *result) explainJob(job *job, checks *checkRuns) {
	run := job.run
	r.workflow, r.Attempt = run.Name, max(1, run.Attempt-job.reruns)
	switch {
	case job.gaveWayTo != nil:
		r.NotCounted = &gate.Reason{Code: gate.CancelledForTwin, Name: job.gaveWayTo.Trigger}
	case job.skipped():
		var culprit string
		if r.Reason, culprit = job.whySkipped(checks.jobs); culprit != "" {
			r.Detail = &gate.Reason{Code: gate.OtherJobFailed, Name: culprit}
		}
	case run.refused():
		r.NotCounted = gate.Because(gate.WorkflowRefused)
	case run.failedToStart():
		r.Detail = gate.Because(gate.WorkflowFailedToStart)
	case job.Name == "" && job.Conclusion == fact.ActionRequired:
		r.Status, r.Detail, r.UnavailableReason = gate.NotRun, gate.Because(gate.WorkflowAwaitsApproval), nil
	}
}

func (r *result) limitTo(role classify.RunRole) {
	switch {
	case !role.CanFail:
		r.NotCounted = &gate.Reason{Code: gate.RunNotAboutChange, Name: string(role.Origin)}
	case !role.CanProve:
		r.cannotProve = &gate.Reason{Code: gate.RunCannotProve, Name: string(role.Origin)}
	}
}

// addStatuses keeps each account's newest status of each context. CI's also replaces those of
// posters that it outranks, but nobody else can take back another's failure.
func (r *recorder) addStatuses(statuses []fact.Status) {
	type poster struct{ context, creator string }
	seen := map[poster]bool{}
	postedByCI := map[string]bool{}
	newestFirst := func(a, b fact.Status) int { return cmp.Compare(b.ID, a.ID) }
	for _, status := range slices.SortedFunc(slices.Values(statuses), newestFirst) {
		issuer := r.leastTrusted(func(author gate.Account) classify.Issuer {
			return classify.StatusIssuer(status.Creator, author, r.rules)
		})
		result := result{issuer: issuer, Evidence: gate.Evidence{
			Job: status.Context, Status: classify.CommitStatus(status.State), Standing: gate.Current, Provenance: r.provenance,
			ArtifactURL: status.URL, At: status.CreatedAt.Time(), CommitStatus: true, Poster: gate.PersonPoster,
		}}
		result.Issuer = status.Creator.Login
		if status.Creator.IsBot() {
			result.Poster = gate.AppPoster
		}

		key := poster{strings.ToLower(status.Context), strings.ToLower(status.Creator.Login)}
		observed := issuer.Trust.Source() == gate.Observed
		outranked := !observed && postedByCI[key.context]
		if seen[key] || outranked {
			result.Standing = gate.Superseded
		}
		seen[key], postedByCI[key.context] = true, postedByCI[key.context] || observed
		// Nearly every status began as pending, which is not worth a record once it has ended.
		if result.Standing == gate.Current || result.Status != gate.NotRun {
			r.add(result)
		}
	}
}

// add files a result under each of its kinds that its issuer can give.
func (r *recorder) add(result result) {
	record, trust := result.Evidence, result.issuer.Trust
	record.Label, record.Source = classify.Label(result.workflow, record.Job), trust.Source()
	record.UnknownApp = trust == classify.HostedApp
	record.Hosted = record.UnknownApp || classify.IsScanner(record.Issuer)
	if record.Source == gate.Observed || trust == classify.Agent {
		record.Poster = ""
	}
	if record.Source == gate.Reported {
		record.Detail = result.issuer.Why
	}
	if r.ignores(record.Job, result.workflow) {
		record.NotCounted = gate.Because(gate.IgnoredByPolicy)
	}
	if result.kinds == nil {
		match := classify.Name(result.workflow, record.Job, r.rules.Checks.Kinds)
		result.kinds, record.Rule = match.Kinds, match.Rule
	}
	kinds := slices.Clone(result.kinds)
	// A commit status that has not passed holds all that its name stands for, whoever posted it.
	if holds := record.CommitStatus && record.Status != gate.Passed; !holds {
		kinds = slices.DeleteFunc(kinds, func(kind gate.Kind) bool { return !trust.Gives(kind) })
	}
	if len(kinds) == 0 {
		kinds, record.Rule, record.Detail = []gate.Kind{gate.Build}, "", result.issuer.Why
	}
	for _, kind := range kinds {
		filed := record
		filed.Kind = kind
		filed.Settle()
		if filed.Status == gate.Passed {
			filed.NotCounted = cmp.Or(filed.NotCounted, result.cannotProve)
		}
		r.evidence = append(r.evidence, filed)
	}
	for _, lost := range result.unproved {
		filed := record
		filed.Kind, filed.Status, filed.Reason, filed.Rule = lost.kind, gate.Partial, lost.why, ""
		r.evidence = append(r.evidence, filed)
	}
}
