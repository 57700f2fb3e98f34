package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/handlers/servertest"
)

// checkRecords waits until each commit that the default branch has gained since the installation has exactly one
// record, of the right type, in an unbroken chain. It returns how many there are.
func (h *history) checkRecords() int {
	line := h.repo.Tip(sandbox.DefaultBranch).Line()
	line = line[:slices.Index(line, h.roots[0])]
	// A rebase's earlier commits are recorded by the next sweep, and a replica sweeps as it starts.
	if slices.ContainsFunc(h.pulls, func(p *sandbox.Pull) bool { return len(p.Landed()) > 1 }) {
		h.cluster.start()
	}
	facts, err := store.Open(h.t.Context(), h.cluster.settings.DatabaseURL, time.Now)
	if err != nil {
		h.t.Fatal(err)
	}
	defer func() { _ = facts.Close() }()
	for began := time.Now(); ; time.Sleep(10 * time.Second) {
		wrong := h.wrongRecords(facts, line)
		if len(wrong) == 0 {
			return len(line)
		}
		if time.Since(began) > patience {
			h.t.Error(strings.Join(wrong, "\n"))
			return 0
		}
	}
}

func (h *history) wrongRecords(facts *store.Store, line []*sandbox.Commit) (wrong []string) {
	records, err := servertest.Records(h.t.Context(), facts, h.repo)
	if err != nil {
		h.t.Fatal(err)
	}
	for _, commit := range line {
		want := fact.DirectPush
		if slices.ContainsFunc(h.pulls, func(p *sandbox.Pull) bool { return slices.Contains(p.Landed(), commit) }) {
			want = fact.MergeType
		}
		if found := servertest.Covering(records, commit); len(found) != 1 || found[0].Type != want {
			wrong = append(wrong, fmt.Sprintf("%.7s should have one record of type %s, and has %+v", commit.SHA, want, found))
		}
	}
	report, err := audit.Audit(h.t.Context(), facts, audit.Selection{Scope: "acme"}, nil, func([]audit.Exception) error { return nil })
	if err != nil || len(report.Gaps) > 0 {
		wrong = append(wrong, fmt.Sprintf("the audit found the gaps %v: %v", report.Gaps, err))
	}
	return wrong
}
