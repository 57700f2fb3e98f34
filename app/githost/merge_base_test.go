package githost

import (
	"testing"
	"time"

	"github.com/madebook/madebook/gate"
)

func TestTheMergeBaseIsBelievedOnlyWhereItIsPlain(t *testing.T) {
	t.Parallel()
	day := map[gate.SHA]int{"old": 1, "start": 2, "twin": 2, "newer": 3}
	commit := func(sha gate.SHA, parents ...gate.SHA) pullCommit {
		made := gitCommit{OID: sha}
		for _, parent := range parents {
			made.Parents.Nodes = append(made.Parents.Nodes, parentNode{parent, time.Time{}.AddDate(0, 0, day[parent])})
		}
		made.Parents.TotalCount = len(parents)
		return pullCommit{Commit: made}
	}
	first := commit("a", "start")
	for name, c := range map[string]struct {
		commits []pullCommit
		count   int
		want    gate.SHA
	}{
		"a line of commits":            {[]pullCommit{first, commit("b", "a")}, 2, "start"},
		"an updated branch":            {[]pullCommit{first, commit("b", "a", "newer")}, 2, "newer"},
		"an old commit merged again":   {[]pullCommit{first, commit("b", "a", "old")}, 2, ""},
		"two of the same second":       {[]pullCommit{first, commit("b", "a", "twin")}, 2, ""},
		"more commits than are listed": {[]pullCommit{first}, 300, ""},
		"no parent":                    {[]pullCommit{commit("a")}, 1, ""},
	} {
		if got := mergeBaseOf(c.commits, c.count); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
