package simulation

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/sandbox"
)

// freshFor is how old a read behind a green check may be when that is sent: time for the few calls that follow it.
const freshFor = 3 * time.Second

// opening is a write that made a check green, with the reads that GitHub had just answered.
type opening struct {
	*history
	sent  time.Time
	reads []call
}

// checkOpenings holds each write that made a check green to what GitHub had shown, and counts them.
func (h *history) checkOpenings() (heads, groups int) {
	calls := callsTo(h.github)
	for _, head := range h.heads {
		heads += h.checkOpeningsOf(head, calls, opening.headShown)
	}
	for _, entry := range h.groups {
		groups += h.checkOpeningsOf(entry.Group, calls, opening.groupShown)
	}
	return heads, groups
}

func (h *history) checkOpeningsOf(commit *sandbox.Commit, calls []call, shown func(opening, *sandbox.Commit, policy) bool) (count int) {
	for _, run := range commit.Checks(sandbox.CheckName) {
		if run.Conclusion == neutral {
			h.t.Errorf("%.7s was neutral, which GitHub lets through", commit.SHA)
		}
		// Later writes change only its words.
		first := slices.IndexFunc(calls, func(c call) bool { return c.Run == run.ID && c.Conclusion == sandbox.Success })
		if first < 0 {
			continue
		}
		count++
		// A write that meets a revoked token is sent again at once, and was decided before the first try.
		if refused := slices.IndexFunc(calls, func(c call) bool {
			return c.Status == http.StatusUnauthorized && c.Body == calls[first].Body && calls[first].sent.Sub(c.At).Abs() <= mostDelay
		}); refused >= 0 {
			first = min(first, refused)
		}
		o := opening{history: h, sent: calls[first].sent}
		for _, c := range calls {
			if c.Applied && c.Status == http.StatusOK && c.At.Before(o.sent) && o.sent.Sub(c.At) <= freshFor {
				o.reads = append(o.reads, c)
			}
		}
		if !slices.ContainsFunc(o.policies(), func(under policy) bool { return shown(o, commit, under) }) {
			h.t.Errorf("%s: success was sent for %.7s, which no fresh read allowed", clock(o.sent), commit.SHA)
		}
	}
	return count
}

// policies lists what the two files may have said. Any query shows both, and each is kept by itself.
func (o opening) policies() (shown []policy) {
	for _, own := range o.reads {
		for _, organisation := range o.reads {
			both := o.worlds[own.Step].policy
			if both.floor = o.worlds[organisation.Step].policy.floor; own.IsQuery() && organisation.IsQuery() && !slices.Contains(shown, both) {
				shown = append(shown, both)
			}
		}
	}
	return shown
}

func (o opening) headShown(head *sandbox.Commit, under policy) bool {
	return o.shows(head, under, func(w world) bool { return w.judgeHead(head, false) == sandbox.Success })
}

func (o opening) groupShown(group *sandbox.Commit, under policy) bool {
	unproven := func(member sandbox.QueueEntry, head *sandbox.Commit) bool {
		if at, merged := o.mergedAt[member.Pull]; merged && !at.After(o.sent) {
			return false
		}
		return !o.shows(head, under, func(w world) bool {
			return w.pulls[member.Pull].head == head && w.judgePull(w.pulls[member.Pull]) == sandbox.Success
		})
	}
	return o.shows(group, under, func(w world) bool {
		members := w.members(group)
		unwaived := func(member sandbox.QueueEntry) bool { return !w.waives(w.pulls[member.Pull]) }
		tested := w.judgeGroupCI(group) == sandbox.Success || !slices.ContainsFunc(members, unwaived)
		return len(members) > 0 && tested &&
			!slices.ContainsFunc(members, func(member sandbox.QueueEntry) bool { return unproven(member, w.pulls[member.Pull].head) })
	})
}

// shows reports whether a query about the commit, with a list of its statuses or without, made up a world that holds.
// A read does not count if it was older than an alarm about what it showed.
func (o opening) shows(commit *sandbox.Commit, under policy, holds func(world) bool) bool {
	lists := []map[*sandbox.Commit]statuses{nil}
	for _, read := range o.reads {
		if strings.HasSuffix(read.Path, commit.SHA+"/statuses") && !o.outdated(read, func(a alarm) bool { return a.statuses == commit }) {
			lists = append(lists, o.worlds[read.Step].statuses)
		}
	}
	for _, read := range o.reads {
		w := o.worlds[read.Step]
		if read.Variables.SHA != commit.SHA || o.outdated(read, func(a alarm) bool { return a.jobs == commit || w.pulls[a.reviews].head == commit }) {
			continue
		}
		w.policy, w.trusting, w.overrides = under, true, o.overridesAt(o.sent)
		for _, w.statuses = range lists {
			if holds(w) {
				return true
			}
		}
	}
	return false
}

func (o opening) outdated(read call, about func(alarm) bool) bool {
	return slices.ContainsFunc(o.alarms, func(a alarm) bool { return a.step > read.Step && a.at.Before(o.sent) && about(a) })
}
