package main

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// remotePath takes OWNER/REPO from the end of any form of git URL.
var remotePath = regexp.MustCompile(`[:/]([\w-]+/[\w.-]+?)(\.git)?/*$`)

// pullRef matches the refs that GitHub keeps for a pull request.
var pullRef = regexp.MustCompile(`^refs/pull/([1-9]\d{0,8})/(head|merge)$`)

// checkout is what git, and GitHub Actions' variables, say about where the work in this folder belongs.
// Whatever they do not say is left empty.
type checkout struct {
	branch string
	// tracked is the branch of another name that it follows, unless that is only the trunk that it started from.
	tracked string
	// pullRequest is set where the checkout is of a pull request's own ref.
	pullRequest int
	// pushRepository is where the branch is pushed, and repositories are all that the remotes name.
	pushRepository string
	repositories   []string
	// pushed is the commit that the remote is last known to have on the branch, or a detached HEAD.
	pushed string
	// possibleHeads are the commits of which one is the pull request's head, in a workflow run that gives no number.
	possibleHeads []string
}

// readCheckout describes a branch, or with "" the one that is being worked on.
func readCheckout(ctx context.Context, branch string) checkout {
	if headRef := os.Getenv("GITHUB_HEAD_REF"); branch == "" && headRef != "" {
		return actionsCheckout(ctx, headRef)
	}
	c := checkout{branch: cmp.Or(branch, git(ctx, "branch", "--show-current"))}
	setting := func(key string) string { return git(ctx, "config", "--get", "branch."+c.branch+"."+key) }
	remote := setting("remote")
	pushRemote := cmp.Or(setting("pushRemote"), git(ctx, "config", "--get", "remote.pushDefault"), remote)
	c.pushRepository = cmp.Or(repositoryOf(ctx, pushRemote), repositoryOf(ctx, "origin"))
	for name := range strings.FieldsSeq(git(ctx, "remote")) {
		if repository := repositoryOf(ctx, name); repository != "" && !slices.Contains(c.repositories, repository) {
			c.repositories = append(c.repositories, repository)
		}
	}
	if c.branch == "" {
		c.pushed = commitOf(ctx, "HEAD")
		return c
	}
	merge := setting("merge")
	c.pullRequest = pullNumber(merge)
	// A branch that is named outright is the remote's name for it already.
	name, follows := strings.CutPrefix(merge, "refs/heads/")
	if follows && branch == "" && name != c.branch && remote == pushRemote && !isTrunk(ctx, remote, name) {
		c.tracked = name
	}
	c.pushed = commitOf(ctx, "refs/remotes/"+cmp.Or(pushRemote, "origin")+"/"+cmp.Or(c.tracked, c.branch))
	if c.pushed == "" && c.tracked == "" {
		c.findPush(ctx)
	}
	return c
}

// findPush looks for the branch on every remote, since "git push fork BRANCH" leaves no setting that says where it went.
func (c *checkout) findPush(ctx context.Context) {
	for remote := range strings.FieldsSeq(git(ctx, "remote")) {
		commit := commitOf(ctx, "refs/remotes/"+remote+"/"+c.branch)
		if repository := repositoryOf(ctx, remote); commit != "" && repository != "" && isInHistory(ctx, commit) {
			c.pushRepository, c.pushed = repository, commit
			return
		}
	}
}

// actionsCheckout describes a workflow run for a pull request, whose checkout is on no branch or on the base.
func actionsCheckout(ctx context.Context, headRef string) checkout {
	var event struct {
		PullRequest struct {
			Number int `json:"number"`
		} `json:"pull_request"`
	}
	// Without the event, the ref or the branch's name has to do.
	if text, err := os.ReadFile(os.Getenv("GITHUB_EVENT_PATH")); err == nil { //nolint:gosec // the user's own environment names it
		_ = json.Unmarshal(text, &event)
	}
	heads := []string{commitOf(ctx, "HEAD")}
	if parents := parentsOfHead(ctx); len(parents) == 2 {
		heads = append(heads, parents[1])
	}
	return checkout{
		possibleHeads: heads,
		branch:        headRef, pullRequest: cmp.Or(pullNumber(os.Getenv("GITHUB_REF")), event.PullRequest.Number),
		pushRepository: cmp.Or(os.Getenv("GITHUB_REPOSITORY"), repositoryOf(ctx, "origin")),
	}
}

func pullNumber(ref string) int {
	found := pullRef.FindStringSubmatch(ref)
	if found == nil {
		return 0
	}
	number, _ := strconv.Atoi(found[1]) // The pattern allows only digits, and few enough.
	return number
}

// repositoryOf takes a remote's name or, as a branch's settings may hold, its address.
func repositoryOf(ctx context.Context, remote string) string {
	if found := remotePath.FindStringSubmatch(cmp.Or(git(ctx, "remote", "get-url", "--", remote), remote)); found != nil {
		return found[1]
	}
	return ""
}

// isTrunk reports whether a remote's branch is one that others start from. "git switch -c fix origin/main" tracks it.
func isTrunk(ctx context.Context, remote, branch string) bool {
	remotes := "refs/remotes/" + remote + "/"
	return remote == "." || branch == "main" || branch == "master" || git(ctx, "symbolic-ref", "-q", remotes+"HEAD") == remotes+branch
}

// commitOf is the whole hash of a revision, or empty if the checkout does not have it.
func commitOf(ctx context.Context, revision string) string {
	return git(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}")
}

// isInHistory reports whether HEAD is that commit, or descends from it.
func isInHistory(ctx context.Context, commit string) bool {
	return git(ctx, "merge-base", "--end-of-options", commit, "HEAD") == commit
}

// workedOnCommit is HEAD. For a pull request, Actions checks out a merge of it into its base,
// which is never the mission's commit, so there it is the merge's second parent.
func workedOnCommit(ctx context.Context, missionCommit string) string {
	head := commitOf(ctx, "HEAD")
	if os.Getenv("GITHUB_HEAD_REF") == "" || head == missionCommit {
		return head
	}
	parents := parentsOfHead(ctx)
	if len(parents) != 2 {
		return head
	}
	isTestMerge := head == os.Getenv("GITHUB_SHA") && pullNumber(os.Getenv("GITHUB_REF")) != 0
	if isTestMerge || parents[1] == missionCommit {
		return parents[1]
	}
	return head
}

func parentsOfHead(ctx context.Context) []string {
	// A shallow clone hides the parents from rev-parse.
	header, _, _ := strings.Cut(git(ctx, "cat-file", "commit", "HEAD"), "\n\n")
	var parents []string
	for line := range strings.SplitSeq(header, "\n") {
		if parent, found := strings.CutPrefix(line, "parent "); found {
			parents = append(parents, parent)
		}
	}
	return parents
}

// changedFiles lists, by absolute path, what differs from HEAD. Files that git ignores are never listed.
func changedFiles(ctx context.Context, withUntracked bool) []string {
	untracked := "--untracked-files=no"
	if withUntracked {
		untracked = "--untracked-files=all"
	}
	root := git(ctx, "rev-parse", "--show-toplevel")
	var paths []string
	// git's output is trimmed, and the first record may begin with a space: the branch's line comes before it.
	for record := range strings.SplitSeq(git(ctx, "status", "--porcelain", "--branch", "-z", "--no-renames", untracked), "\x00") {
		const prefix = len("XY ")
		if len(record) > prefix && !strings.HasPrefix(record, "##") {
			paths = append(paths, filepath.Join(root, record[prefix:]))
		}
	}
	return paths
}

// git is what a git command prints, or empty if it fails. Each caller says what is then missing.
func git(ctx context.Context, args ...string) string {
	out, err := exec.CommandContext(ctx, "git", args...).Output() //nolint:gosec // no shell, and users' words never begin an argument that git reads as an option
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}
