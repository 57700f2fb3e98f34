package history

import (
	"fmt"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// pushes reads "ab bc" as a push from a to b, with the id 1, and then one from b to c. A dot is no commit.
func pushes(text string) (moves []fact.Move) {
	commit := func(letter string) gate.SHA { return gate.SHA(strings.Trim(letter, ".")) }
	for i, pair := range strings.Fields(text) {
		moves = append(moves, fact.Move{ID: int64(i + 1), Type: fact.PushMove, Before: commit(pair[:1]), After: commit(pair[1:])})
	}
	return moves
}

func TestARouteLeadsFromTheRecordToTheTip(t *testing.T) {
	for name, each := range map[string]struct {
		recorded gate.SHA
		lastMove int64
		log      string
		tip      gate.SHA
		want     string
	}{
		"idle":                      {"b", 1, "ab", "b", ""},
		"two pushes":                {"b", 1, "ab bc cd", "d", "bc cd"},
		"there and back":            {"b", 1, "ab bc cb", "b", "bc cb"},
		"and not a second time":     {"b", 3, "ab bc cb", "b", ""},
		"the log lags":              {"b", 1, "ab bc", "d", "bc cd?"},
		"the tip lags":              {"b", 1, "ab bc cd", "c", "bc cd"},
		"the log has a hole":        {"b", 1, "ab cd", "d", "bc? cd"},
		"no log":                    {"b", 0, "", "d", "bd?"},
		"the log comes after all":   {"c", 0, "ab bc cd", "d", "cd"},
		"deleted":                   {"b", 1, "ab b.", "", ""},
		"deleted and made anew":     {"b", 1, "ab b. .x", "x", "bx"},
		"deleted and just restored": {"b", 1, "ab b. .b", "b", ""},
	} {
		var got []string
		for _, move := range route(fact.Branch{Tip: each.recorded, Move: each.lastMove}, pushes(each.log), each.tip) {
			got = append(got, string(move.Before+move.After)+map[fact.MoveType]string{fact.UnknownMove: "?"}[move.Type])
		}
		if strings.Join(got, " ") != each.want {
			t.Errorf("%s: got %v, want %q", name, got, each.want)
		}
	}
}

func TestEachCommitOfAMoveBelongsToOneChange(t *testing.T) {
	merged := func(number int, head, as gate.SHA) []fact.Pull {
		return []fact.Pull{{Number: number, State: fact.Merged, BaseRef: "main", Head: head, MergeCommit: as}}
	}
	type commits = []fact.HistoryCommit
	rebased := commits{{SHA: "c", Pulls: merged(1, "h", "c")}, {SHA: "b", Pulls: merged(1, "h", "c")}, {SHA: "a"}}
	for name, each := range map[string]struct {
		move  fact.MoveType
		added commits
		want  string
	}{
		"a rebase":                     {fact.PullMove, rebased, "merge 1 abc"},
		"a rebase and a push, no log":  {fact.UnknownMove, rebased, "direct_push 0 a, merge 1 bc"},
		"a merge of the pusher's own":  {fact.PushMove, rebased, "direct_push 0 abc"},
		"a merge forced in":            {fact.ForcedMove, rebased, "force_push 0 abc"},
		"the very head, pushed":        {fact.PushMove, commits{{SHA: "h", Pulls: merged(1, "h", "h")}, {SHA: "a"}}, "direct_push 0 a, merge 1 h"},
		"two from the queue":           {fact.QueueMove, commits{{SHA: "c", Pulls: merged(2, "i", "c")}, {SHA: "b"}, {SHA: "a", Pulls: merged(1, "h", "a")}}, "merge 1 a, merge 2 bc"},
		"a merge that nothing claims":  {fact.PullMove, commits{{SHA: "a"}}, "merge 0 a"},
		"a force-push that only drops": {fact.ForcedMove, nil, "force_push 0 "},
	} {
		var got []string
		for _, change := range split(fact.Move{Type: each.move}, each.added, "main") {
			line := fmt.Sprintf("%s %d ", change.kind, change.pull)
			for _, commit := range change.commits {
				line += string(commit.SHA)
			}
			got = append(got, line)
		}
		if strings.Join(got, ", ") != each.want {
			t.Errorf("%s: got %q, want %q", name, got, each.want)
		}
	}
}

func TestAQueuedCommitIsNotGivenToTheNextPullRequest(t *testing.T) {
	second := []fact.Pull{{Number: 2, State: fact.Merged, MergeCommit: "b"}}
	for name, each := range map[string]struct {
		pulls []fact.Pull
		want  bool
	}{
		"the first is still shown as open": {[]fact.Pull{{Number: 1, State: fact.Open}}, true},
		"the second was rebased":           {second, false},
	} {
		added := []fact.HistoryCommit{{SHA: "b", Pulls: second}, {SHA: "a", Pulls: each.pulls}}
		if got := split(fact.Move{Type: fact.QueueMove}, added, "main")[0].unclaimed(); got != each.want {
			t.Errorf("%s: unclaimed is %v", name, got)
		}
	}
}
