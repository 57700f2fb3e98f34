package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/sandbox"
)

const (
	// patience is how long verdicts get to come right: enough to outwait a lagging read, and for the sweep to reread every gate.
	patience = 20 * time.Minute
	// steadyFor is how long they must then stay right: past any late write, and the second look for it.
	steadyFor = 24 * time.Second

	previewName                    = sandbox.CheckName + " (preview)"
	neutral     sandbox.Conclusion = "neutral"
)

// checkEndings waits until every commit's check has settled on what the final state allows.
func (h *history) checkEndings() {
	began := time.Now()
	for rightSince := began; time.Since(rightSince) < steadyFor; time.Sleep(2 * time.Second) {
		wrong := h.wrongEndings()
		if len(wrong) == 0 {
			continue
		}
		h.recheckWhereTold()
		if rightSince = time.Now(); rightSince.Sub(began) > patience {
			h.t.Error(strings.Join(wrong, "\n"))
			return
		}
	}
}

// recheckWhereTold does as the check says when it has missed someone's return to a team. No read can tell that from a
// lagging one, so the gate waits for a person.
func (h *history) recheckWhereTold() {
	for _, p := range h.pulls {
		run := p.Check()
		told := strings.Contains(run.Summary, "through a child team, press Re-check")
		if told && h.lossy {
			run.Rerun(h.author)
			h.note("#%d is re-checked, as its check says", p.Number)
		}
	}
}

func (h *history) wrongEndings() (wrong []string) {
	final := h.now()
	final.overrides = h.overridesAt(time.Now())
	expect := func(commit *sandbox.Commit, name string, merged bool, judge func(world) sandbox.Conclusion) {
		want, run := final.allowed(judge), commit.Named(name)
		switch gated := want[0] != ""; {
		case gated && (!slices.Contains(want, run.Conclusion) || strings.Contains(run.Title, "Verifying")):
			wrong = append(wrong, fmt.Sprintf("%s on %.7s ended as %q, not one of %v: %s\n%s", name, commit.SHA, run.Conclusion, want, run.Title, run.Summary))
		case !gated && name == sandbox.CheckName && (run.Conclusion == sandbox.InProgress || run.Conclusion == sandbox.Success && !merged):
			wrong = append(wrong, fmt.Sprintf("nothing stands behind %.7s, but it ended as %s: %s", commit.SHA, run.Conclusion, run.Title))
		}
	}
	for _, head := range h.heads {
		merged := slices.ContainsFunc(h.pulls, func(p *sandbox.Pull) bool { return !h.mergedAt[p].IsZero() && p.Head() == head })
		expect(head, sandbox.CheckName, merged, func(w world) sandbox.Conclusion { return w.judgeHead(head, false) })
		expect(head, previewName, merged, func(w world) sandbox.Conclusion {
			verdict := w.judgeHead(head, true)
			if verdict != "" && verdict != sandbox.Success {
				return neutral
			}
			return verdict
		})
	}
	for _, entry := range h.groups {
		expect(entry.Group, sandbox.CheckName, !h.mergedAt[entry.Pull].IsZero(), func(w world) sandbox.Conclusion {
			if !slices.Contains(w.queue, entry) {
				return ""
			}
			return w.judgeGroup(entry.Group)
		})
	}
	return wrong
}
