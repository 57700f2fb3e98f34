package githost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/testdiff"
)

const parentFields = "parents(first:2){totalCount nodes{oid committedDate}}"

type parentNode struct {
	OID         gate.SHA  `json:"oid"`
	CommittedAt time.Time `json:"committedDate"`
}

func changesOf(files []restFile) []fact.FileChange {
	changes := make([]fact.FileChange, len(files))
	for i, file := range files {
		change := fact.FileChange{Before: file.Name, After: file.Name}
		switch file.Status {
		case "added", "copied":
			change.Before = ""
		case "removed":
			change.After = ""
		case "renamed":
			change.Before = file.Previous
		}
		changes[i] = change
	}
	return changes
}

// mergeBase is the commit that a pull request's diff is against. GraphQL does not name it, so it is worked out from
// the commits. REST is asked only where they leave doubt, and a file must be read there.
func (r *read) mergeBase(ctx context.Context, node *pullNode, paths []string) (gate.SHA, error) {
	if base := mergeBaseOf(node.Commits.Nodes, node.CommitCount.TotalCount); base != "" {
		return base, nil
	}
	if !slices.ContainsFunc(paths, testdiff.Reads) {
		return "", nil
	}
	// Once merged, the base branch may hold the head itself.
	base := node.BaseRefName
	if node.State != "OPEN" {
		base = string(node.BaseRefOID)
	}
	// Only the first page lists the files, which are not wanted here.
	comparison, err := r.compare(ctx, r.repo, base, r.sha, 2)
	if err != nil {
		return "", fmt.Errorf("finding where the pull request left its base: %w", err)
	}
	if comparison.MergeBase == "" {
		return "", errors.New("GitHub's comparison names no merge base")
	}
	return comparison.MergeBase, nil
}

// comparison is what a head adds to a base.
type comparison struct {
	Files     []restFile
	MergeBase gate.SHA
}

// compare reads one page of a comparison, with as few commits on it as GitHub allows.
func (c *Client) compare(ctx context.Context, repo fact.Repo, base string, head gate.SHA, page int) (comparison, error) {
	compared, _, err := get(c, func(api *github.Client) (*github.CommitsComparison, *github.Response, error) {
		return api.Repositories.CompareCommits(ctx, repo.Owner, repo.Name, base, string(head), &github.ListOptions{Page: page, PerPage: 1})
	})
	if err != nil {
		return comparison{}, err
	}
	return comparison{Files: filesOf(compared.Files), MergeBase: gate.SHA(compared.GetMergeBaseCommit().GetSHA())}, nil
}

// mergeBaseOf looks at the parents that are not in the pull request. One alone is the merge base. Each update of the
// branch adds another, and the last is believed only if it is also the newest: anyone can merge an old commit again.
func mergeBaseOf(commits []pullCommit, count int) gate.SHA {
	if len(commits) != count {
		return ""
	}
	own := make(map[gate.SHA]bool, len(commits))
	for i := range commits {
		own[commits[i].Commit.OID] = true
	}
	var outside []parentNode
	for i := range commits {
		parents := commits[i].Commit.Parents
		if len(parents.Nodes) != parents.TotalCount {
			return ""
		}
		for _, parent := range parents.Nodes {
			if !own[parent.OID] {
				outside = append(outside, parent)
			}
		}
	}
	if len(outside) == 0 {
		return ""
	}
	last := outside[len(outside)-1]
	rivals := func(other parentNode) bool {
		return other.OID != last.OID && !other.CommittedAt.Before(last.CommittedAt)
	}
	if slices.ContainsFunc(outside, rivals) {
		return ""
	}
	return last.OID
}
