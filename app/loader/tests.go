package loader

import (
	"context"
	"path"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/testdiff"
)

// Limits on what is read of one change's test and runner files. Each file past them is a finding.
const (
	MostTestFiles = 500
	MostTestBytes = 32 << 20
)

const (
	// testFilesPerCall fills one query with both versions of each.
	testFilesPerCall = 50
	// mostTestFilesAhead bounds the files that ride along in the first read of a head.
	mostTestFilesAhead = 20
)

// earlierDiffs are the diffs last stored for the pull requests whose diff a read asks for.
type earlierDiffs map[int]*fact.Diff

// askTestFilesAhead adds to a read the test files that each pull request touched before this push. It nearly
// always still does, so only the first head of a pull request costs a call for them.
func (l *Loader) askTestFilesAhead(
	ctx context.Context, repo fact.RepoID, head gate.SHA, questions *fact.Questions,
) (earlierDiffs, error) {
	earlier := earlierDiffs{}
	for _, asked := range questions.Pulls {
		if !asked.Diff {
			continue
		}
		diff, err := l.store.LatestDiff(ctx, repo, asked.Number)
		if err != nil {
			return nil, err
		}
		if earlier[asked.Number] = diff; diff == nil || diff.MergeBase == "" || diff.Head == head {
			continue
		}
		var ahead []fact.Location
		for _, file := range diff.Paths {
			if testdiff.Reads(file) {
				ahead = append(ahead, location(diff.MergeBase, file), location(head, file))
			}
		}
		if len(questions.Files)+len(ahead) <= 2*mostTestFilesAhead {
			questions.Files = slices.Concat(questions.Files, ahead)
		}
	}
	return earlier, nil
}

// compareTestsOf completes each diff of a snapshot, so that none is ever stored without its findings.
func (l *Loader) compareTestsOf(
	ctx context.Context, client *githost.Client, repo fact.Repo, snapshot *fact.Snapshot, earlier earlierDiffs,
) error {
	for _, pull := range snapshot.Pulls {
		if pull.Diff == nil {
			continue
		}
		if err := l.compareTests(ctx, client, repo, pull.Diff, earlier[pull.Pull.Number], snapshot.Files); err != nil {
			return err
		}
	}
	return nil
}

// compareBranchTests serves a mission that has no pull request, and whose branch an agent asks about again and again.
func (l *Loader) compareBranchTests(ctx context.Context, client *githost.Client, repo fact.Repo, diff *fact.Diff) error {
	stored, err := l.diff(ctx, repo.ID, diff.DiffKey)
	if err != nil {
		return err
	}
	var earlier *fact.Diff
	if stored != nil {
		earlier = &stored.Diff
	}
	return l.compareTests(ctx, client, repo, diff, earlier, nil)
}

// compareTests sets diff.Tests. It calls GitHub only for test and runner files that are not at hand.
func (l *Loader) compareTests(
	ctx context.Context, client *githost.Client, repo fact.Repo, diff, earlier *fact.Diff,
	atHand map[fact.Location]fact.Content,
) error {
	if earlier != nil && earlier.Tests != nil && sameFiles(diff, earlier) {
		diff.Tests = earlier.Tests
		return nil
	}
	changes := slices.DeleteFunc(slices.Clone(diff.Changes), func(change fact.FileChange) bool {
		return slices.Contains(diff.Submodules, change.Before) || slices.Contains(diff.Submodules, change.After)
	})
	contents, err := readTestFiles(ctx, client, repo, diff, changes, atHand)
	if err != nil {
		return err
	}
	// The key names every path and every blob, so a push that leaves them alone is not compared again.
	var key []string
	for _, change := range changes {
		before, after := contents[location(diff.MergeBase, change.Before)], contents[location(diff.Head, change.After)]
		key = append(key, change.Before, string(before.Blob), change.After, string(after.Blob))
	}
	diff.Tests, err = cached(l.testChanges, fact.Digest(key...), func() (*gate.TestChanges, error) {
		return testdiff.Compare(testFiles(diff, changes, contents)), nil
	})
	return err
}

func sameFiles(a, b *fact.Diff) bool {
	return a.Head == b.Head && a.MergeBase == b.MergeBase && slices.Equal(a.Paths, b.Paths)
}

func location(commit gate.SHA, file string) fact.Location {
	return fact.Location{Commit: commit, Path: file}
}

// readTestFiles leaves out a file that is past the limits, or that GitHub lists and does not show.
func readTestFiles(
	ctx context.Context, client *githost.Client, repo fact.Repo, diff *fact.Diff,
	changes []fact.FileChange, atHand map[fact.Location]fact.Content,
) (map[fact.Location]fact.Content, error) {
	contents := map[fact.Location]fact.Content{}
	var missing []fact.Location
	files := 0
	for _, change := range changes {
		needed := slices.DeleteFunc(
			[]fact.Location{location(diff.MergeBase, change.Before), location(diff.Head, change.After)},
			func(at fact.Location) bool { return !testdiff.Reads(at.Path) },
		)
		if files += min(len(needed), 1); files > MostTestFiles {
			break
		}
		for _, at := range needed {
			if content, found := atHand[at]; found {
				contents[at] = content
			} else {
				missing = append(missing, at)
			}
		}
	}
	size := 0
	for batch := range slices.Chunk(missing, 2*testFilesPerCall) {
		if size > MostTestBytes {
			break
		}
		found, err := client.Contents(ctx, repo, batch, nil)
		if err != nil {
			return nil, err
		}
		for at, content := range found.Files {
			contents[at], size = content, size+len(content.Text)
		}
	}
	return contents, nil
}

func testFiles(diff *fact.Diff, changes []fact.FileChange, contents map[fact.Location]fact.Content) []testdiff.File {
	version := func(at fact.Location) testdiff.Version {
		content, found := contents[at]
		return testdiff.Version{Path: at.Path, Text: string(content.Text), Unreadable: !found || content.Unreadable}
	}
	files := make([]testdiff.File, len(changes))
	for i, change := range changes {
		before, after := location(diff.MergeBase, change.Before), location(diff.Head, change.After)
		files[i] = testdiff.File{Before: version(before), After: version(after)}
		// A file that has only moved needs no reading, however large it is. A new name may hide it from its runner.
		keepsName := path.Base(change.Before) == path.Base(change.After)
		if blob := contents[before].Blob; keepsName && blob != "" && blob == contents[after].Blob {
			files[i].Before.Unreadable, files[i].After.Unreadable = false, false
		}
	}
	return files
}

// loadEarlierReports costs no query for a commit on which no check counts its tests.
func (l *Loader) loadEarlierReports(ctx context.Context, facts *decide.Facts) (err error) {
	if facts.Diff != nil && decide.CountsTests(facts.CI) {
		facts.EarlierReports, err = l.store.EarlierReports(ctx, facts.Repo.ID, facts.Mission.ID, facts.SHA, facts.Diff.MergeBase)
	}
	return err
}
