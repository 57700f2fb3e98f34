package gate

import (
	"slices"
	"time"
)

// How long CI gets before time alone changes a verdict.
const (
	// StartWithin is how long after a push CI may still be expected to start.
	StartWithin = 10 * time.Minute
	// MoveWithin is how long running CI may go without a sign of life.
	MoveWithin = 24 * time.Hour
	// BuildAloneAfter is how long CI that may or may not run gets to start. Where the definitions are not
	// understood, it keeps a quick, unrecognised check from passing for all of CI.
	BuildAloneAfter = time.Minute
	// NextJobWithin is how long another CI service gets to post its next job, since it does not say when it has ended.
	NextJobWithin = 30 * time.Second
)

// Record is what is known about one commit at one moment.
type Record struct {
	Evidence  []Evidence
	Workflows []Workflow
	// WholeRuns holds a record for each workflow run, where a policy requires a workflow by its file.
	WholeRuns []Evidence
	// ForOrganisation and ForRepository are the same under the rules of those names, where those are set.
	ForOrganisation, ForRepository *Record
	// Outlook is nil where the repository's CI is not understood.
	Outlook *Outlook
	// UnforeseenUntil is how long such CI gets to start, where a requirement does not insist that any runs.
	UnforeseenUntil time.Time
	// HasJob, if set, reports whether a glob of check names matches a job in the CI definitions.
	HasJob   func(Glob) bool
	PushedAt time.Time
	Now      time.Time
}

// CIStarted reports whether CI proper, and not just a hosted app, has posted anything.
func (r *Record) CIStarted() bool {
	return slices.ContainsFunc(r.Evidence, func(e Evidence) bool { return e.Counted() && e.Source == Observed && !e.Hosted })
}

// showsCI reports whether CI proper has passed something that is more than a build.
func (r *Record) showsCI() bool {
	return slices.ContainsFunc(r.Evidence, func(e Evidence) bool { return e.Counted() && e.showsCI() && e.Status == Passed })
}

// Case is everything that a verdict on one change rests on.
type Case struct {
	Rules    *Rules
	Change   *Change
	Contract Contract
	// CodeOwners is nil where the base branch has no such file.
	CodeOwners *CodeOwners
	// OwnersAbsent, if set, reports whether none of a file's owners could ever approve the change.
	OwnersAbsent func(owners []Principal) bool
	// PolicyWaiver finds the override of one policy, or nil. It is asked only about a policy that allows one.
	PolicyWaiver func(*Policy) *Waiver
	// HasRole reports whether a reviewer has at least a role in the repository.
	HasRole func(login string, role Role) bool
	// PolicyEdit is nil unless the change edits the policy or CODEOWNERS.
	PolicyEdit *PolicyEdit
	// Blockers are those that the facts raise; policies and the contract add theirs.
	Blockers []Blocker
	Waiver   *Waiver
	// BaseRunsNoTests is set when the base branch's CI is understood, and runs no unit tests for such a change.
	BaseRunsNoTests bool
	Record
}

// Evaluate decides the gate of one change.
func Evaluate(c *Case) Verdict {
	verdict := Verdict{Evidence: c.Evidence, Contradictions: contradictions(c.Evidence)}
	var blocks []Blocker
	verdict.Requirements, blocks, verdict.Band = verdict.collectRequirements(c)
	verdict.Blockers = slices.Concat(c.Blockers, blocks, c.Contract.violations(c.Change))
	for i := range verdict.Requirements {
		verdict.Requirements[i].judge(c)
	}
	verdict.allowRepair(c)
	verdict.showKeptApprovals()
	verdict.markHolding()
	verdict.Notes = append(verdict.Notes, c.Rules.Notices...)
	if c.testsWereExcused(verdict.Requirements) {
		verdict.Notes = append(verdict.Notes, Because(NoUnitTestsRan))
	}
	if slices.ContainsFunc(verdict.Requirements, func(r Requirement) bool { return r.Need == NeedCodeOwners }) {
		verdict.Notes = append(verdict.Notes, c.CodeOwners.Flaws()...)
	}
	if c.Change.Tests.Count() > 0 {
		verdict.Tests = c.Change.Tests
	}
	if c.Change.FilesCapped {
		verdict.Notes = append(verdict.Notes, Because(FilesUnlisted))
	}
	if c.Change.CommitsCapped {
		verdict.Notes = append(verdict.Notes, Because(CommitsUnlisted))
	}
	verdict.conclude(&c.Record)
	if c.Waiver != nil && !verdict.Passes() {
		verdict.Outcome, verdict.Waiver, verdict.Stall, verdict.RecheckAt = Success, c.Waiver, "", time.Time{}
	}
	return verdict
}

// Member is a pull request in a merge group, with the verdict on its own head.
type Member struct {
	Number  int
	Verdict *Verdict
}

// EvaluateGroup decides the gate of a merge group's commit: its members' gates
// must hold, and their CI requirements must pass again on it.
func EvaluateGroup(rules MergeQueueRules, members []Member, record *Record) Verdict {
	verdict := Verdict{Evidence: record.Evidence}
	var required requirementSet
	undecided, insisted := len(members) == 0, map[requirementKey]bool{}
	for _, member := range members {
		switch member.Verdict.Outcome {
		case Success:
		case InProgress:
			// A failure would throw the group out of the queue for something that may yet pass.
			undecided = true
			verdict.Notes = append(verdict.Notes, &Reason{Code: MemberRunning, Count: member.Number})
		default:
			verdict.Blockers = append(verdict.Blockers, Blocker{
				Type: QueuedPullRequest, Reason: &Reason{Code: MemberShut, Count: member.Number},
			})
		}
		if waiver := member.Verdict.Waiver; waiver != nil {
			verdict.Notes = append(verdict.Notes,
				&Reason{Code: MemberOverridden, Count: member.Number, Name: waiver.By.Login})
			continue
		}
		for _, own := range member.Verdict.Requirements {
			for _, again := range append(rules.requireOfGroup(&own, member.Verdict.Evidence), rules.mustNotFail(&own)...) {
				again.PullRequest, again.OfOrganisation, again.OfRepository = member.Number, own.OfOrganisation, own.OfRepository
				required.add(again, own.Origins...)
				insisted[again.key()] = insisted[again.key()] || !member.Verdict.liftsFromGroup(&again)
			}
		}
	}
	verdict.Requirements = required.sorted()
	onGroup := &Case{Record: *record}
	for i := range verdict.Requirements {
		verdict.Requirements[i].judge(onGroup)
	}
	verdict.dropUnlessFailed()
	verdict.allowGroupRepair(onGroup, insisted)
	verdict.conclude(record)
	if undecided && verdict.Outcome != Failure {
		verdict.Outcome = InProgress
	}
	return verdict
}

// requireOfGroup lists what a member's requirement asks of the group's commit. evidence is all of the member's.
func (m MergeQueueRules) requireOfGroup(own *Requirement, evidence []Evidence) []Requirement {
	if !own.IsCI() || own.Preview {
		return nil
	}
	same := []Requirement{{Need: own.Need, Kind: own.Kind, Check: own.Check}}
	if !m.Narrowed {
		return same
	}
	// A check required by name, by its workflow or as one of all, is of the kinds that it had on the pull request.
	checks := own.Evidence
	if own.Need == NeedWorkflow {
		checks = jobsOfRuns(own.Evidence, evidence)
	}
	var listed []Requirement
	for _, kind := range m.Require {
		proved := func(e Evidence) bool { return e.Kind == kind && e.impliedState() == StateSatisfied }
		asked := own.Need == NeedKind && own.Kind == kind
		coversAll := own.Need == NeedAllChecks || own.Need == NeedNoFailures
		switch {
		case asked, own.Need != NeedNoFailures && slices.ContainsFunc(checks, proved):
			listed = append(listed, Requirement{Need: NeedKind, Kind: kind})
		case coversAll && kind != Build:
			// Some tests run only in the queue.
			listed = append(listed, Requirement{Need: NeedNoFailures, Kind: kind})
		}
	}
	byName := own.Need == NeedCheck || own.Need == NeedWorkflow
	if byName && len(listed) > 0 {
		return same
	}
	return listed
}

// jobsOfRuns picks the jobs that count in the workflows of some whole runs.
func jobsOfRuns(runs, evidence []Evidence) []Evidence {
	return slices.DeleteFunc(slices.Clone(evidence), func(job Evidence) bool {
		hasIt := func(run Evidence) bool { return job.Label == run.Label+" / "+job.Job }
		return !job.Counted() || !slices.ContainsFunc(runs, hasIt)
	})
}

// FailuresByKind has the first failure that CI saw of each kind.
func FailuresByKind(evidence []Evidence) map[Kind]*Evidence {
	failures := map[Kind]*Evidence{}
	for i := range evidence {
		if seen := &evidence[i]; seen.Counted() && seen.Source == Observed && seen.Status == Failed &&
			failures[seen.Kind] == nil {
			failures[seen.Kind] = seen
		}
	}
	return failures
}

func contradictions(evidence []Evidence) []Contradiction {
	failures := FailuresByKind(evidence)
	var found []Contradiction
	for i := range evidence {
		claim := &evidence[i]
		byAgent := claim.Source == Reported && claim.Poster == ""
		if seen := failures[claim.Kind]; seen != nil && claim.Counted() && byAgent && claim.Status == Passed {
			found = append(found, Contradiction{Claim: *claim, Seen: *seen})
		}
	}
	return found
}
