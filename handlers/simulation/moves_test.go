package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/madebook/madebook/app/sandbox"
)

const mostOpen = 3

func (h *history) someBase() string {
	return pick(h, sandbox.DefaultBranch, sandbox.DefaultBranch, sandbox.DefaultBranch, sandbox.DefaultBranch, protectedBranch, unprotectedBranch)
}

func (h *history) someChange() sandbox.Files {
	return sandbox.Files{"src/main.go": fmt.Sprintln("//", h.github.Step())}
}

func (h *history) open() {
	proposal := sandbox.Proposal{Author: h.author, Base: h.someBase(), Fork: h.chance(0.3), Head: pick(h, h.roots...).Child(h.author, h.someChange())}
	if len(h.heads) > 0 && h.chance(0.35) {
		proposal.Head = pick(h, h.pulls...).Head()
	}
	opened := h.repo.Open(proposal)
	h.pulls = append(h.pulls, opened)
	h.moved(opened, fmt.Sprintf("opens (fork: %t)", proposal.Fork))
}

// moved starts CI on a head that has had none.
func (h *history) moved(p *sandbox.Pull, how string) {
	head := p.Head()
	h.movedAt[p], h.stays[p] = time.Now(), h.github.Step()
	h.note("#%d %s: %.7s into %s", p.Number, how, head.SHA, p.Base())
	if !slices.Contains(h.heads, head) {
		h.heads = append(h.heads, head)
		h.startCI(head)
	}
}

// help takes a pull request one step nearer to merging, since the edge of green is where a wrong verdict hides.
func (h *history) help(p *sandbox.Pull) {
	w := h.now()
	state, open := w.pulls[p]
	_, merged := h.mergedAt[p]
	w.trusting = true
	switch {
	case merged:
		h.advanceCI(p.Head())
	case !open:
		p.Reopen()
		h.stays[p] = h.github.Step()
		h.justReopened[p] = true
		h.note("#%d reopens", p.Number)
	case h.chance(0.2):
		h.giveOverride(p)
	case p.Title() == heldTitle:
		p.Retitle("Ready now")
		h.note("#%d is no longer held", p.Number)
	case state.frozen:
		p.Unlabel("freeze")
		h.note("#%d thaws", p.Number)
	case w.judgeReviews(state) != sandbox.Success && h.chance(0.6):
		h.review(p, sandbox.Approved)
	case h.advanceCI(state.head):
	case state.base == sandbox.DefaultBranch && !slices.ContainsFunc(w.queue, func(entry sandbox.QueueEntry) bool { return entry.Pull == p }):
		h.note("#%d is queued as %.7s", p.Number, p.Enqueue().SHA)
	default:
		h.review(p, sandbox.Approved)
	}
}

// meddle does anything at all to a pull request.
func (h *history) meddle(p *sandbox.Pull) {
	switch roll := h.random.IntN(100); {
	case p.IsOpen() && roll < 8:
		h.withdrawOverride(p)
	case !p.IsOpen() || roll < 30:
		h.upsetCI(p.Head())
	case roll < 45:
		h.dismiss(p)
	case roll < 57:
		h.review(p, pick(h, sandbox.ChangesRequested, sandbox.Commented))
	case roll < 59 && !p.IsFork():
		// A fork's pusher is known only by a webhook, which may be lost.
		commit, by := p.Head().Child(h.author, h.someChange()), pick(h, h.reviewers...)
		h.pushers[commit] = by
		p.PushAs(by, commit)
		h.moved(p, "is pushed under the author's name by "+by.Login)
	case roll < 64:
		by := pick(h, h.author, h.author, h.author, pick(h, h.reviewers...))
		p.Push(by, h.someChange())
		h.moved(p, "is pushed by "+by.Login)
	case roll < 71:
		if to := pick(h, h.heads...); to != p.Head() {
			p.ForcePush(to)
			h.moved(p, "is force-pushed")
		}
	case roll < 82:
		if base := h.someBase(); base != p.Base() {
			p.Retarget(base)
			h.moved(p, "is retargeted")
		}
	case roll < 88:
		p.Close()
		h.note("#%d closes", p.Number)
	case roll < 90 && len(h.now().queue) == 0:
		h.merge(p)
	case roll < 92:
		p.Retitle(heldTitle)
		h.note("#%d is held by its title", p.Number)
	case roll < 95:
		p.Label("freeze")
		h.note("#%d freezes", p.Number)
	default:
		if run := p.Check(); run.ID != 0 {
			run.Rerun(h.author)
			h.note("#%d is re-checked", p.Number)
		}
	}
}

func (h *history) merge(p *sandbox.Pull) {
	h.mergedAt[p] = time.Now()
	p.MergeWith([]sandbox.MergeMethod{sandbox.Squash, sandbox.MergeCommit, sandbox.Rebase}[p.Number%3], h.author)
	h.note("#%d merges", p.Number)
}

func (h *history) workQueue() {
	queue := h.now().queue
	switch entry, roll := pick(h, queue...), h.random.IntN(100); {
	case roll < 6:
		entry.Pull.Dequeue()
		h.note("#%d leaves the queue", entry.Pull.Number)
	case roll < 12:
		h.merge(queue[0].Pull)
	case roll < 22 || !h.advanceCI(entry.Group):
		h.upsetCI(entry.Group)
	}
}

func (h *history) review(p *sandbox.Pull, state sandbox.ReviewState) {
	var given sandbox.Review
	submit := func() { given = p.Review(pick(h, h.reviewers...), state) }
	if state == sandbox.ChangesRequested {
		h.raise(alarm{reviews: p}, "pull_request_review", submit)
	} else {
		submit()
	}
	h.saw[given.ID] = p.Commits()
	h.note("#%d: review %d by %s is %s", p.Number, given.ID, given.By.Login, state)
}

func (h *history) dismiss(p *sandbox.Pull) {
	for _, given := range slices.Backward(p.Reviews()) {
		if given.State == sandbox.Approved || given.State == sandbox.ChangesRequested {
			h.raise(alarm{reviews: p}, "pull_request_review", given.Dismiss)
			h.note("#%d: review %d by %s is dismissed", p.Number, given.ID, given.By.Login)
			return
		}
	}
}
