package simulation

import (
	"maps"
	"slices"
	"time"

	"github.com/madebook/madebook/app/sandbox"
)

// The oracle knows only the policies that the story writes, and shares no code with the product.

// world is GitHub's state after one step.
type world struct {
	policy policy
	// pulls are the open ones.
	pulls         map[*sandbox.Pull]pull
	queue         []sandbox.QueueEntry
	writers, core map[*sandbox.Account]bool
	owner         *sandbox.Account
	// jobs are those of each commit's newest workflow run, with its reports.
	jobs     map[*sandbox.Commit]sandbox.Jobs
	statuses map[*sandbox.Commit]statuses
	pushers  map[*sandbox.Commit]*sandbox.Account
	// overrides are not GitHub's, so whoever judges a world fills them in.
	overrides []*override

	// trusting counts an approval of the head from before its last move, or from the same second: that takes the review's own webhook.
	// patient still expects CI that has not started, or a twin to make up for a cancelled job or for what may be an
	// older run's failed job. Either choice is right.
	trusting, patient bool
}

// statuses are the states that each account last posted on a commit.
type statuses struct {
	issuer, stranger string
	strangerIsNewer  bool
}

// strangerObjects reports whether the stranger's status holds the gate. Only CI can post over it.
func (s statuses) strangerObjects(issuerIsListed bool) bool {
	stands := s.strangerIsNewer || !issuerIsListed
	return stands && s.stranger != "" && s.stranger != "success"
}

type pull struct {
	head    *sandbox.Commit
	base    string
	frozen  bool
	commits []*sandbox.Commit
	reviews []review
	// movedAt is its last change of head or base.
	movedAt time.Time
	stay    int
}

type review struct {
	sandbox.Review
	// saw are the commits that the pull request had then.
	saw []*sandbox.Commit
}

func (p pull) previewed() bool { return p.base == unprotectedBranch }

// firstOf is whichever of the conclusions comes first in order; none if there are none.
func firstOf(conclusions []sandbox.Conclusion, order ...sandbox.Conclusion) sandbox.Conclusion {
	for _, conclusion := range order {
		if slices.Contains(conclusions, conclusion) {
			return conclusion
		}
	}
	return ""
}

// together is the verdict of a gate with these parts: nobody is asked to act while CI is running.
func together(parts ...sandbox.Conclusion) sandbox.Conclusion {
	return firstOf(parts, sandbox.Failure, sandbox.InProgress, sandbox.ActionRequired, sandbox.Success)
}

// allowed lists the conclusions that judge reaches, whichever choices are made.
func (w world) allowed(judge func(world) sandbox.Conclusion) (allowed []sandbox.Conclusion) {
	for _, w.overrides = range choicesOf(w.overrides) {
		for _, w.trusting = range []bool{false, true} {
			for _, w.patient = range []bool{false, true} {
				allowed = append(allowed, judge(w))
			}
		}
	}
	slices.Sort(allowed)
	return slices.Compact(allowed)
}

// judgeHead is the strictest verdict of the enforced, or else the previewed, pull requests at a commit; none if there are none.
func (w world) judgeHead(commit *sandbox.Commit, previewed bool) sandbox.Conclusion {
	var verdicts []sandbox.Conclusion
	for _, each := range w.pulls {
		if each.head == commit && each.previewed() == previewed {
			verdicts = append(verdicts, w.judgePull(each))
		}
	}
	return firstOf(verdicts, sandbox.Failure, sandbox.ActionRequired, sandbox.InProgress, sandbox.Success)
}

// members lists the pull requests in a merge group; none if the commit is not in the queue.
func (w world) members(group *sandbox.Commit) []sandbox.QueueEntry {
	return w.queue[:1+slices.IndexFunc(w.queue, func(entry sandbox.QueueEntry) bool { return entry.Group == group })]
}

func (w world) judgeGroup(group *sandbox.Commit) sandbox.Conclusion {
	parts := []sandbox.Conclusion{sandbox.Success}
	for _, member := range w.members(group) {
		verdict := w.judgePull(w.pulls[member.Pull])
		if !w.restsOnOverride(w.pulls[member.Pull]) {
			parts = append(parts, w.judgeGroupCI(group))
		}
		if verdict == sandbox.ActionRequired {
			verdict = sandbox.Failure
		}
		parts = append(parts, verdict)
	}
	return together(parts...)
}

func (w world) judgeGroupCI(group *sandbox.Commit) sandbox.Conclusion {
	return w.judgeCI(group, w.policy.integration && !w.policy.narrowed)
}

func (w world) judgePull(p pull) sandbox.Conclusion {
	if w.waives(p) {
		return sandbox.Success
	}
	if p.frozen || w.policy.broken {
		return sandbox.Failure
	}
	return together(w.judgeCI(p.head, w.policy.integration), w.judgeReviews(p))
}

func (w world) judgeCI(commit *sandbox.Commit, integration bool) sandbox.Conclusion {
	unstarted := sandbox.ActionRequired
	if w.patient {
		unstarted = sandbox.InProgress
	}
	parts := []sandbox.Conclusion{sandbox.Success}
	if len(w.jobs[commit]) == 0 {
		parts = append(parts, unstarted)
	}
	live := slices.Contains(slices.Collect(maps.Values(w.jobs[commit])), sandbox.InProgress)
	for name, conclusion := range w.jobs[commit] {
		titled, isReport := reportNames[name]
		looksLikeOldJob := isReport && !titled && conclusion == sandbox.Failure
		mayGiveWay := conclusion == sandbox.Cancelled || looksLikeOldJob
		if mayGiveWay && live && w.patient {
			continue
		} else if conclusion == sandbox.Cancelled {
			conclusion = sandbox.Failure
		}
		parts = append(parts, conclusion)
	}
	if integration {
		parts = append(parts, w.judgeStatuses(w.statuses[commit], unstarted)...)
	}
	return together(parts...)
}

// judgeStatuses lets anyone's status hold the gate, and only a listed issuer's open it.
func (w world) judgeStatuses(posted statuses, unstarted sandbox.Conclusion) (parts []sandbox.Conclusion) {
	holding := map[string]sandbox.Conclusion{"pending": sandbox.InProgress, "failure": sandbox.Failure, "error": sandbox.Failure}
	parts = append(parts, holding[posted.issuer])
	if posted.strangerObjects(w.policy.listed) {
		parts = append(parts, holding[posted.stranger])
	}
	if posted.issuer != "success" || !w.policy.listed {
		parts = append(parts, unstarted)
	}
	return parts
}

func (w world) judgeReviews(p pull) sandbox.Conclusion {
	opinions := map[*sandbox.Account]review{}
	for _, each := range p.reviews {
		if each.State != sandbox.Commented && w.writers[each.By] {
			opinions[each.By] = each
		}
	}
	var byAnyone, byCore, byOwner bool
	for by, opinion := range opinions {
		if opinion.State == sandbox.ChangesRequested {
			return sandbox.Failure
		}
		if opinion.State == sandbox.Approved && w.covers(opinion, p) {
			byAnyone, byCore, byOwner = true, byCore || w.core[by], byOwner || by == w.owner
		}
	}
	intoDefault := p.base == sandbox.DefaultBranch
	needsCore, needsOwner := bool(w.policy.floor) || w.policy.core && intoDefault, w.policy.owners && intoDefault && w.writers[w.owner]
	if !byAnyone || needsCore && !byCore || needsOwner && !byOwner {
		return sandbox.ActionRequired
	}
	return sandbox.Success
}

// covers reports whether an approval is of this very change, by someone who had no hand in it.
func (w world) covers(approval review, p pull) bool {
	disqualifies := func(c *sandbox.Commit) bool {
		return c.Author() == approval.By || w.pushers[c] == approval.By || !slices.Contains(approval.saw, c)
	}
	return approval.Commit == p.head && !slices.ContainsFunc(p.commits, disqualifies) &&
		(w.trusting || approval.At.After(p.movedAt))
}
