package loader

import (
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/testdiff"
)

func TestATestFileTooLargeToReadMayMoveButNotChangeItsName(t *testing.T) {
	t.Parallel()
	const before = "tests/test_fare.py"
	diff := &fact.Diff{MergeBase: "base"}
	diff.Head = "head"
	large := fact.Content{Blob: "same", Unreadable: true}
	for after, findings := range map[string]int{"tests/bus/test_fare.py": 0, "tests/fare_old.py": 1} {
		contents := map[fact.Location]fact.Content{location("base", before): large, location("head", after): large}
		files := testFiles(diff, []fact.FileChange{{Before: before, After: after}}, contents)
		if got := testdiff.Compare(files); got.Count() != findings {
			t.Errorf("moved to %s: got %+v", after, got.Weakenings)
		}
	}
}
