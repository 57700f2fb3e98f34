package decide

import (
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// addAgentTrail adds to a verdict what its agent did that holds nothing up, and that people should still see.
func (f *Facts) addAgentTrail(verdict *gate.Verdict) {
	verdict.Contradictions = append(verdict.Contradictions, f.pastContradictions(verdict)...)
	if help := f.OpenHelp(); help != nil {
		verdict.Notes = append(verdict.Notes, help)
	}
}

// OpenHelp is the agent's request for help, or nil. A push ends it, and so does a review or any action by someone who can write.
func (f *Facts) OpenHelp() *gate.Reason {
	for _, entry := range slices.Backward(f.Entries) {
		if entry.By.Login != "" {
			return nil
		}
		if entry.Help == nil {
			continue
		}
		reading, _ := f.reading()
		answers := func(review fact.Review) bool {
			return review.ID > entry.Help.LastReview && !review.Author.Bot && reading.Reviewers[review.ID].CanWrite()
		}
		if slices.ContainsFunc(f.Reviews, answers) {
			return nil
		}
		return &gate.Reason{Code: gate.HelpRequested, Name: entry.Issuer, Cause: gate.Quote(entry.Help.Reason)}
	}
	return nil
}

// Objections lists the requests for changes that block a verdict.
func Objections(facts *Facts, verdict *gate.Verdict) []fact.Review {
	var objections []fact.Review
	for _, blocker := range verdict.Blockers {
		if blocker.Type != gate.ChangesRequested {
			continue
		}
		var latest fact.Review
		for _, review := range facts.Reviews {
			theirs := review.State == fact.ChangesRequested && strings.EqualFold(review.Author.Login, blocker.Reason.Name)
			if theirs && review.ID > latest.ID {
				latest = review
			}
		}
		if latest.ID != 0 {
			objections = append(objections, latest)
		}
	}
	return objections
}

// Queued is the merge group that a pull request's head was last put in.
type Queued struct {
	Commit *Commit
	Group  fact.Group
	At     time.Time
}

// QueueRun is how a pull request is faring, or fared, in the merge queue. The zero value means that nothing is known.
type QueueRun struct {
	Running bool
	// Failure is the verdict on its merge group, where that failed.
	Failure *gate.Verdict
}

// InQueue follows a pull request whose own gate is open into the merge queue.
func InQueue(facts *Facts, own Decision) QueueRun {
	queued := facts.Queued
	if queued == nil || queued.Group.State == fact.Merged || !own.Verdict.Passes() {
		return QueueRun{}
	}
	commit, group := *queued.Commit, queued.Group
	left := group.State == fact.Closed
	if left {
		// A group that has left the queue is dated by its leaving. It is judged as it stood then.
		commit.Now, group.CreatedAt = group.CreatedAt.Time(), fact.At(queued.At)
	}
	verdict := Group(&commit, group, []Member{{Pull: facts.Pull, Decision: own}}).Verdict
	stuck := verdict.Outcome == gate.ActionRequired
	if left {
		// Any check that the branch requires can throw it out. Jobs that were cancelled because it left are no failure.
		if stuck || len(gate.FailuresByKind(verdict.Evidence)) > 0 {
			return QueueRun{Failure: &verdict}
		}
		return QueueRun{}
	}
	// Behind other pull requests the fault may be theirs, and GitHub then tries again without them.
	first := commit.Reading != nil && len(commit.Reading.Queue) == 1
	failed := stuck || verdict.Outcome == gate.Failure
	if first && failed {
		return QueueRun{Failure: &verdict}
	}
	return QueueRun{Running: true}
}
