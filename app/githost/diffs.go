package githost

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/gate"
)

// GitHub's caps on what it lists, and ours on the commits that are read past them.
const (
	listedFiles   = 3000
	comparedFiles = 300
	mostCommits   = 2000
)

const (
	identityFields = "{email user{login databaseId}}"
	commitDetails  = "{oid messageHeadline " + parentFields + " signature{isValid wasSignedByGitHub}" +
		" committer" + identityFields + " authors(first:100){nodes" + identityFields + "}}"
	pullCommitFields = "{" + pageInfo + " nodes{commit" + commitDetails + "}}"
	diffFields       = " files(first:100){nodes{path changeType}} commits(first:25)" + pullCommitFields
)

type fileNode struct {
	Path       string `json:"path"`
	ChangeType string `json:"changeType"`
}

type identityNode struct {
	Email string `json:"email"`
	User  actor  `json:"user"`
}

func (n identityNode) identity() gate.Identity {
	return gate.Identity{Account: n.User.account(), Email: n.Email}
}

type gitCommit struct {
	OID       gate.SHA               `json:"oid"`
	Headline  string                 `json:"messageHeadline"`
	Parents   connection[parentNode] `json:"parents"`
	Signature struct {
		IsValid  bool `json:"isValid"`
		ByGitHub bool `json:"wasSignedByGitHub"`
	} `json:"signature"`
	Committer identityNode `json:"committer"`
	// Authors begins with the author; the rest come from Co-authored-by trailers.
	Authors connection[identityNode] `json:"authors"`
}

type pullCommit struct {
	Commit gitCommit `json:"commit"`
}

func (c *gitCommit) commit() gate.Commit {
	commit := gate.Commit{
		SHA:       c.OID,
		Committer: c.Committer.identity(),
		Verified:  c.Signature.IsValid,
		ByGitHub:  c.Signature.IsValid && c.Signature.ByGitHub,
	}
	commit.BranchUpdate = commit.ByGitHub && c.Parents.TotalCount == 2 && strings.HasPrefix(c.Headline, "Merge branch '")
	for i, author := range c.Authors.Nodes {
		if i == 0 {
			commit.Author = author.identity()
		} else {
			commit.CoAuthors = append(commit.CoAuthors, author.identity())
		}
	}
	return commit
}

type restFile struct {
	Name, Previous, Status, SHA, Patch string
	Changes                            int
	// Contents ends in the commit that the file was listed from.
	Contents string
}

func filesOf(listed []*github.CommitFile) []restFile {
	files := make([]restFile, len(listed))
	for i, file := range listed {
		files[i] = restFile{
			Name: file.GetFilename(), Previous: file.GetPreviousFilename(), Status: file.GetStatus(), SHA: file.GetSHA(),
			Patch: file.GetPatch(), Changes: file.GetChanges(), Contents: file.GetContentsURL(),
		}
	}
	return files
}

func pathsOf(files []restFile) []string {
	paths := make([]string, 0, len(files))
	for _, file := range files {
		if paths = append(paths, file.Name); file.Previous != "" {
			paths = append(paths, file.Previous)
		}
	}
	return paths
}

// restStatus translates the change types of GraphQL that matter where REST is not asked.
var restStatus = map[string]string{"DELETED": "removed", "ADDED": "added", "COPIED": "copied"}

func deletedAmong(files []restFile) []string {
	var deleted []string
	for _, file := range files {
		switch file.Status {
		case "removed":
			deleted = append(deleted, file.Name)
		case "renamed":
			deleted = append(deleted, file.Previous)
		}
	}
	return deleted
}

// readDiff completes the files and commits that came with the pull request.
func (r *read) readDiff(ctx context.Context, node *pullNode, size fact.Size, patches bool) (*fact.Diff, error) {
	key := fact.DiffKey{Number: node.Number, Head: r.sha, BaseRef: node.BaseRefName}
	diff := &fact.Diff{DiffKey: key, Size: size, PatchesAsked: patches}
	// Only REST has a renamed file's old name, and the patches. A count of none may mean that GitHub gave up counting.
	hasRename := slices.ContainsFunc(node.Files.Nodes, func(f fileNode) bool { return f.ChangeType == "RENAMED" })
	restFiles := patches || size.Files == 0 || len(node.Files.Nodes) != size.Files || hasRename
	paged := restFiles || node.Commits.PageInfo.HasNextPage

	group, groupCtx := safe.NewGroup(ctx)
	var files []restFile
	if restFiles {
		group.Go(func() (err error) {
			files, err = r.listFiles(groupCtx, node.Number, size.Files)
			return err
		})
	}
	group.Go(func() (err error) {
		diff.Commits, err = r.listCommits(groupCtx, node, size.Commits)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if !restFiles {
		for _, file := range node.Files.Nodes {
			files = append(files, restFile{Name: file.Path, Status: restStatus[file.ChangeType]})
		}
	}
	// The lists take no commit, so a push or a change of base between pages would mix two diffs.
	if paged {
		if err := r.unmoved(ctx, node); err != nil {
			return nil, err
		}
	}
	diff.Paths, diff.Deleted, diff.DeletedKnown = pathsOf(files), deletedAmong(files), true
	diff.Changes = changesOf(files)
	// The diff is kept for as long as the head stands, so a list that may lag is read again,
	// and one that stays inconsistent counts as cut short.
	omitted := func(f fileNode) bool { return !slices.Contains(diff.Paths, f.Path) }
	inconsistent := len(files) != min(size.Files, listedFiles) || slices.ContainsFunc(node.Files.Nodes, omitted)
	fromOtherCommit := func(f restFile) bool {
		return f.Contents != "" && f.Status != "removed" && !strings.HasSuffix(f.Contents, string(r.sha))
	}
	stale := slices.ContainsFunc(files, fromOtherCommit) || diff.LacksHead()
	suspect := inconsistent || stale
	if suspect && !fact.Believed(fact.Missing, node.UpdatedAt, r.snapshot.ReadAt) {
		return nil, ErrMoved
	}
	if err := r.readPushes(ctx, node, diff); err != nil {
		return nil, err
	}
	var err error
	if diff.MergeBase, err = r.mergeBase(ctx, node, diff.Paths); err != nil {
		return nil, err
	}
	diff.PathsCapped = inconsistent || diff.LacksHead() || size.Files > listedFiles
	if patches && !diff.PathsCapped && !stale {
		var parts []string
		for _, file := range files {
			// GitHub leaves out the patch of a large or binary file; the same content is the same change.
			change := []string{file.Name, file.Previous, file.Status, cmp.Or(file.Patch, file.SHA)}
			parts = append(parts, change...)
			for range pathsOf([]restFile{file}) {
				diff.FilePatches = append(diff.FilePatches, fact.Digest(change...))
			}
		}
		diff.Patches = fact.Digest(parts...)
	}
	return diff, nil
}

// listFiles reads all pages side by side, which the known count allows.
func (r *read) listFiles(ctx context.Context, number, count int) ([]restFile, error) {
	pages := make([][]restFile, (min(max(count, 1), listedFiles)+pageSize-1)/pageSize)
	group, ctx := safe.NewGroup(ctx)
	for i := range pages {
		group.Go(func() (err error) {
			// One failed page must not cost all the others again.
			for range 3 {
				var listed []*github.CommitFile
				listed, _, err = get(r.Client, func(api *github.Client) ([]*github.CommitFile, *github.Response, error) {
					page := &github.ListOptions{Page: i + 1, PerPage: pageSize}
					return api.PullRequests.ListFiles(ctx, r.repo.Owner, r.repo.Name, number, page)
				})
				if pages[i] = filesOf(listed); statusOf(err) < 500 {
					break
				}
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(pages...), err
}

func (r *read) listCommits(ctx context.Context, node *pullNode, count int) ([]gate.Commit, error) {
	const nextCommits = "commits(first:100,after:$after)" + pullCommitFields
	if err := complete(ctx, r.Client, &node.Commits, node.ID, "PullRequest", nextCommits, nil); err != nil {
		return nil, err
	}
	var commits []gate.Commit
	for i := range node.Commits.Nodes {
		commits = append(commits, node.Commits.Nodes[i].Commit.commit())
	}
	if len(commits) >= count || count > mostCommits || node.State != "OPEN" {
		return commits, nil
	}
	// Past the cap, a comparison still shows who wrote each commit, so that an independent review stays possible.
	compared, _, err := r.compareCommits(ctx, r.repo, node.BaseRefName, r.sha)
	if err == nil && len(compared) < len(commits) {
		return commits, nil
	}
	return compared, err
}

func (c *Client) compareCommits(
	ctx context.Context, repo fact.Repo, base string, head gate.SHA,
) (commits []gate.Commit, total int, err error) {
	var after *string
	for len(commits) < mostCommits {
		var q query
		q.askRepo("base", repo, "ref(qualifiedName:"+q.with("ref", "String!", "refs/heads/"+base)+
			"){compare(headRef:"+q.with("head", "String!", head)+
			"){commits(first:100,after:"+q.with("after", "String", after)+"){totalCount "+pageInfo+" nodes"+commitDetails+"}}}")
		result, err := c.graphQL(ctx, &q, nil)
		if err != nil {
			return nil, 0, err
		}
		page := field[struct {
			Ref struct {
				Compare struct {
					Commits connection[gitCommit] `json:"commits"`
				} `json:"compare"`
			} `json:"ref"`
		}](result, "base").Ref.Compare.Commits
		for i := range page.Nodes {
			commits = append(commits, page.Nodes[i].commit())
		}
		if total, after = page.TotalCount, &page.PageInfo.EndCursor; !page.PageInfo.HasNextPage || len(page.Nodes) == 0 {
			return commits, total, result.failure
		}
	}
	return commits, total, nil
}

func (r *read) unmoved(ctx context.Context, node *pullNode) error {
	var q query
	q.askRepo("pull", r.repo, "pullRequest(number:"+q.with("number", "Int!", node.Number)+"){headRefOid baseRefName changedFiles}")
	result, err := r.graphQL(ctx, &q, nil)
	if err != nil {
		return err
	}
	now := field[struct {
		PullRequest pullNode `json:"pullRequest"`
	}](result, "pull").PullRequest
	if now.HeadRefOID != node.HeadRefOID || now.BaseRefName != node.BaseRefName || now.ChangedFiles != node.ChangedFiles {
		return errors.Join(result.failure, ErrMoved)
	}
	return nil
}

// Branch reads a branch's diff against the default branch; nil where it has not been pushed.
func (c *Client) Branch(ctx context.Context, repo fact.Repo, branch string) (*fact.Diff, error) {
	var q query
	q.askRepo("branch", repo, "ref(qualifiedName:"+q.with("ref", "String!", "refs/heads/"+branch)+"){target{oid}}")
	askSubmodules(&q, "modules", repo, "HEAD", "refs/heads/"+branch)
	result, err := c.graphQL(ctx, &q, nil)
	if err != nil {
		return nil, fmt.Errorf("looking for the branch: %w", err)
	}
	head := field[struct {
		Ref defaultBranch `json:"ref"`
	}](result, "branch").Ref.Target.OID
	if head == "" {
		return nil, result.failure
	}

	diff := &fact.Diff{DiffKey: fact.DiffKey{Head: head, BaseRef: repo.DefaultBranch}}
	var comparison comparison
	group, ctx := safe.NewGroup(ctx)
	group.Go(func() (err error) {
		comparison, err = c.compare(ctx, repo, repo.DefaultBranch, head, 1)
		return err
	})
	group.Go(func() (err error) {
		diff.Commits, diff.Size.Commits, err = c.compareCommits(ctx, repo, repo.DefaultBranch, head)
		return err
	})
	if err := group.Wait(); err != nil {
		return nil, fmt.Errorf("comparing the branch: %w", err)
	}
	diff.Paths, diff.PathsCapped, diff.Size.Files = pathsOf(comparison.Files), len(comparison.Files) >= comparedFiles, len(comparison.Files)
	diff.Changes, diff.MergeBase = changesOf(comparison.Files), comparison.MergeBase
	diff.Submodules = submodulesAmong(diff.Paths, result, "modules")
	diff.Deleted, diff.DeletedKnown = deletedAmong(comparison.Files), true
	for _, file := range comparison.Files {
		diff.Size.Lines += file.Changes
	}
	return diff, nil
}
