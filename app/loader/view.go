package loader

import (
	"context"
	"errors"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// View is everything that stands behind one commit's checks, decided from stored facts.
type View struct {
	Repo   store.RepoState
	Commit *decide.Commit
	Open   []*Case
	// Ended are the pull requests that closed or merged here.
	Ended []fact.Pull
	// groupMerged is set when the commit is a merge group that has merged.
	groupMerged bool
	Group       *GroupCase
}

// GroupCase is a merge group that is still in its queue.
type GroupCase struct {
	fact.Group
	Decision decide.Decision
	Members  []Member
}

// Member is a pull request in a merge group.
type Member struct {
	fact.Queued
	// questions are those of the member's own head; its Pulls is empty where no read can help.
	questions fact.Questions
	watch     []store.Watch
}

// View loads and decides everything that stands behind a commit.
func (l *Loader) View(ctx context.Context, repo store.RepoState, sha gate.SHA) (*View, error) {
	commit, stored, err := l.commit(ctx, repo, sha)
	if err != nil {
		return nil, err
	}
	group := stored.Group
	v := &View{Repo: repo, Commit: commit, groupMerged: group != nil && group.State == fact.Merged}
	for _, pull := range stored.Pulls {
		if pull.State != fact.Open {
			v.Ended = append(v.Ended, pull)
			continue
		}
		open, err := l.PullAt(ctx, commit, pull)
		if err != nil {
			return nil, err
		}
		v.Open = append(v.Open, open)
	}
	if group != nil && group.State == fact.Open {
		err = l.addGroup(ctx, v, *group)
	}
	return v, err
}

func (l *Loader) addGroup(ctx context.Context, v *View, group fact.Group) error {
	found := &GroupCase{Group: group}
	var queue []fact.Queued
	if v.Commit.Reading != nil {
		queue = v.Commit.Reading.Queue
	}
	var decided []decide.Member
	for i, queued := range queue {
		each := Member{Queued: queued}
		outcome := decide.Member{Pull: fact.Pull{Number: queued.Number}}
		switch pull, err := l.store.Pull(ctx, v.Repo.ID, queued.Number); {
		case errors.Is(err, store.ErrNotFound):
			outcome.Decision.NotLoaded = true
			each.questions.Pulls = []fact.PullQuestions{{Number: queued.Number, Diff: true}}
		case err != nil:
			return err
		case pull.State == fact.Merged && i == len(queue)-1:
			v.groupMerged = true
			return nil
		case pull.State == fact.Merged:
			continue
		case pull.State == fact.Closed || pull.Head != queued.Head:
			outcome.Decision.Verdict.Outcome = gate.Failure
		default:
			head, err := l.View(ctx, v.Repo, queued.Head)
			if err != nil {
				return err
			}
			at := slices.IndexFunc(head.Open, func(c *Case) bool { return c.Facts.Pull.Number == queued.Number })
			if at < 0 {
				return ErrUnsettled
			}
			outcome = decide.Member{Pull: pull, Decision: head.Open[at].Decision}
			each.questions, each.watch = head.Questions(), head.Watch()
		}
		found.Members, decided = append(found.Members, each), append(decided, outcome)
	}
	found.Decision = decide.Group(v.Commit, group, decided)
	v.Group = found
	return nil
}

// Merged reports whether that pull request merged here, or with 0 whether the merge group did.
func (v *View) Merged(number int) bool {
	if number == 0 {
		return v.groupMerged
	}
	return slices.ContainsFunc(v.Ended, func(pull fact.Pull) bool { return pull.Number == number && pull.State == fact.Merged })
}

// Decisions lists those of the open pull requests and of the merge group.
func (v *View) Decisions() []*decide.Decision {
	var decisions []*decide.Decision
	for _, open := range v.Open {
		decisions = append(decisions, &open.Decision)
	}
	if v.Group != nil {
		decisions = append(decisions, &v.Group.Decision)
	}
	return decisions
}

// PassMayOpen reports whether a job that passes could open the gate while a workflow is still running.
func (v *View) PassMayOpen() bool {
	running := 0
	for _, workflow := range v.Commit.CI.Workflows {
		if workflow.Awaited() {
			running++
		}
	}
	return slices.ContainsFunc(v.Decisions(), func(d *decide.Decision) bool {
		ignoresOne := !d.NotLoaded && len(d.Verdict.Workflows) < running
		return ignoresOne || waitsOnlyForKnownJobs(&d.Verdict)
	})
}

func waitsOnlyForKnownJobs(verdict *gate.Verdict) bool {
	needsMoreThanCI := slices.ContainsFunc(verdict.Enforced(gate.StateMissing, gate.StatePending, gate.StateFailed),
		func(unmet gate.Requirement) bool { return !unmet.IsCI() })
	needsWholeRun := slices.ContainsFunc(verdict.Workflows, func(w gate.Workflow) bool { return w.Awaited && w.Jobs == nil })
	return len(verdict.Workflows) > 0 && !needsMoreThanCI && !needsWholeRun
}

// Unwatched names the jobs whose start or pass can change none of the verdicts.
func (v *View) Unwatched() fact.JobNames {
	var names []string
	for i, decision := range v.Decisions() {
		if i == 0 {
			names = slices.Clone(decision.Unwatched)
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !slices.Contains(decision.Unwatched, name) })
	}
	return fact.NewJobNames(names)
}

// MayBeLive reports whether anything may stand behind the commit. What is stored as closed may have been reopened within the same second.
func (v *View) MayBeLive() bool {
	return len(v.Decisions()) > 0 || slices.ContainsFunc(v.Ended, func(pull fact.Pull) bool { return pull.State == fact.Closed })
}

// Incomplete reports whether a read could improve some verdict.
func (v *View) Incomplete() bool {
	return slices.ContainsFunc(v.Decisions(), func(d *decide.Decision) bool { return d.Incomplete })
}

// Unconfirmable reports whether some verdict rests on access that may just have been lost.
func (v *View) Unconfirmable() bool {
	return slices.ContainsFunc(v.Decisions(), func(d *decide.Decision) bool { return d.Unconfirmable })
}

// Questions are what a read must ask for all the verdicts.
func (v *View) Questions() fact.Questions {
	var questions fact.Questions
	for _, decision := range v.Decisions() {
		questions.Add(decision.Questions)
	}
	return questions
}

// QuestionsFor adds what the row's requests ask: a re-check reads the files again, and a refresh takes in closed pull requests.
func (v *View) QuestionsFor(asked queue.Pending) fact.Questions {
	questions := v.Questions()
	for i := range questions.Pulls {
		questions.Pulls[i].Diff = questions.Pulls[i].Diff || asked.Republish > 0
	}
	if reading := v.Commit.Reading; reading != nil && asked.Republish > 0 {
		questions.Add(fact.Questions{RecentCI: reading.Pipeline.Recent != nil, DisabledWorkflows: reading.Pipeline.Disabled != nil})
	}
	for _, pull := range v.Ended {
		if pull.State == fact.Closed && asked.Resync+asked.Refresh > 0 {
			questions.Pulls = append(questions.Pulls, fact.PullQuestions{Number: pull.Number})
		}
	}
	return questions
}

// Watch lists what, outside the commit, its verdicts rest on.
func (v *View) Watch() []store.Watch {
	var watch []store.Watch
	questions := v.Questions()
	// A code owner's access counts even if they have never touched the pull request.
	questions.Add(fact.Questions{People: questions.Access})
	for _, login := range questions.People {
		watch = append(watch, store.WatchPerson(login))
	}
	for _, team := range questions.Teams {
		watch = append(watch, store.WatchTeam(team))
	}
	if questions.Writers {
		watch = append(watch, store.WatchWriters)
	}
	for _, asked := range questions.Pulls {
		if asked.CodeOwners {
			watch = append(watch, store.WatchCodeOwners(asked.Target))
		}
		if v.Commit.Reading != nil {
			for _, issue := range v.Commit.Reading.Pulls[asked.Number].Issues {
				watch = append(watch, store.WatchIssue(issue.NodeID))
			}
		}
	}
	if v.Group != nil {
		for _, each := range v.Group.Members {
			watch = append(watch, each.watch...)
		}
	}
	return watch
}
