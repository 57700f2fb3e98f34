package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/testdiff"
)

// localChange is a change in a checkout, as a pull request would show it: against where it left its base.
type localChange struct {
	root string
	// base and head are commits. head is empty for the working tree.
	base, head             string
	baseBranch, headBranch string
}

// trunks are where the default branch may be, the surest first.
var trunks = []string{
	"refs/remotes/origin/HEAD", "refs/remotes/upstream/HEAD", "refs/remotes/origin/main", "refs/remotes/origin/master",
	"refs/heads/main", "refs/heads/master", "refs/heads/trunk", "refs/heads/develop",
}

func findLocalChange(ctx context.Context, base, head string) (*localChange, error) {
	root, err := gitIn(ctx, ".", "rev-parse", "--show-toplevel")
	if err != nil {
		return nil, fmt.Errorf("madebook diff needs git and a checkout: %w", err)
	}
	local := &localChange{root: strings.TrimSuffix(root, "\n")}
	tip := commitOf(ctx, cmp.Or(head, "HEAD"))
	if tip == "" {
		return nil, fmt.Errorf("this checkout has no commit %q", cmp.Or(head, "HEAD"))
	}
	if head != "" {
		local.head = tip
	}
	if base == "" {
		at := slices.IndexFunc(trunks, func(ref string) bool { return commitOf(ctx, ref) != "" })
		if at < 0 {
			return nil, errors.New("cannot tell which branch is the default one: name it, as in madebook diff origin/main")
		}
		base = trunks[at]
	}
	start := commitOf(ctx, base)
	if start == "" {
		return nil, fmt.Errorf("this checkout has no commit %q", base)
	}
	local.baseBranch, local.headBranch = branchName(ctx, base), branchName(ctx, cmp.Or(head, "HEAD"))
	if local.base = git(ctx, "merge-base", start, tip); local.base == "" {
		return nil, fmt.Errorf("%s and %s share no commit here; in a shallow clone, run git fetch --unshallow first",
			cmp.Or(local.baseBranch, base), cmp.Or(head, "HEAD"))
	}
	return local, nil
}

// branchName is a revision's branch, without its remote; empty for a bare commit.
func branchName(ctx context.Context, revision string) string {
	ref := git(ctx, "rev-parse", "--verify", "--symbolic-full-name", "--end-of-options", revision)
	if remote, ok := strings.CutPrefix(ref, "refs/remotes/"); ok {
		_, branch, _ := strings.Cut(remote, "/")
		return branch
	}
	if branch, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return branch
	}
	return ""
}

func (l *localChange) describe(files int) string {
	head, base := "The working tree", gate.SHA(l.base).Short()
	if l.head != "" {
		head = gate.SHA(l.head).Short()
	}
	if l.baseBranch != "" {
		base += ", where it left " + l.baseBranch
	}
	return fmt.Sprintf("%s against %s: %s changed.", head, base, counted(files, "file", "files"))
}

// gitIn is what a git command prints, or else git's own words for why it failed.
func gitIn(ctx context.Context, folder string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, "git", args...) //nolint:gosec // no shell, and only commit ids follow the options
	command.Dir = folder
	out, err := command.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		return "", cmp.Or(ctx.Err(), fmt.Errorf("git %s: %s", args[0], strings.TrimSpace(string(failed.Stderr))))
	}
	return string(out), err
}

// files lists the changed files, with the content of those that testdiff reads, and counts the changed lines.
func (l *localChange) files(ctx context.Context) (files []testdiff.File, lines int, err error) {
	diff := func(options ...string) (string, error) {
		args := []string{"diff", "--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty"}
		return gitIn(ctx, l.root, slices.Concat(args, options, strings.Fields(l.base+" "+l.head), []string{"--"})...)
	}
	listing, err := diff("--find-renames", "--numstat")
	if err != nil {
		// Those two options read every changed file, and a partial copy of a repository may lack some.
		if listing, err = diff("--no-renames"); err != nil {
			return nil, 0, err
		}
	}
	files, blobs, lines := parseListing(listing)
	if l.head == "" {
		untracked, err := gitIn(ctx, l.root, "ls-files", "--others", "--exclude-standard", "-z")
		if err != nil {
			return nil, 0, err
		}
		for path := range strings.FieldsFuncSeq(untracked, isNUL) {
			files, blobs = append(files, testdiff.File{After: testdiff.Version{Path: path}}), append(blobs, [2]string{})
		}
	}
	stored := map[*testdiff.Version]string{}
	for i := range files {
		file := &files[i]
		if testdiff.Reads(file.Before.Path) {
			stored[&file.Before] = blobs[i][0]
		}
		switch {
		case !testdiff.Reads(file.After.Path):
		case l.head != "":
			stored[&file.After] = blobs[i][1]
		default:
			if err := readWorkingFile(l.root, &file.After); err != nil {
				return nil, 0, err
			}
		}
	}
	return files, lines, readBlobs(ctx, l.root, stored)
}

func isNUL(r rune) bool { return r == 0 }

// parseListing reads the output of git diff --raw --numstat -z. blobs has each file's ids before and after.
func parseListing(listing string) (files []testdiff.File, blobs [][2]string, lines int) {
	records := strings.Split(listing, "\x00")
	for len(records) > 2 && strings.HasPrefix(records[0], ":") {
		// A record is ":mode mode id id status", and then one path, or two for a rename.
		fields := append(strings.Fields(records[0]), "", "", "", "", "")
		before, after, status := records[1], records[1], fields[4]
		records = records[2:]
		switch {
		case strings.HasPrefix(status, "R"):
			after, records = records[0], records[1:]
		case status == "A":
			before = ""
		case status == "D":
			after = ""
		}
		files = append(files, testdiff.File{Before: testdiff.Version{Path: before}, After: testdiff.Version{Path: after}})
		blobs = append(blobs, [2]string{fields[2], fields[3]})
	}
	for _, record := range records {
		if counts := strings.SplitN(record, "\t", 3); len(counts) == 3 {
			added, _ := strconv.Atoi(counts[0]) // A binary file has "-", and counts as no lines.
			removed, _ := strconv.Atoi(counts[1])
			lines += added + removed
		}
	}
	return files, blobs, lines
}

// readWorkingFile takes a link or a folder for an empty file, since git would store none of the tests behind it.
func readWorkingFile(root string, version *testdiff.Version) error {
	path := filepath.Join(root, version.Path)
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() {
		return err
	}
	if version.Unreadable = info.Size() > testdiff.MaxFileBytes; version.Unreadable {
		return nil
	}
	text, err := os.ReadFile(path)
	version.Text = string(text)
	return err
}

// readBlobs fills in versions from their blob ids, with one git process.
func readBlobs(ctx context.Context, root string, ids map[*testdiff.Version]string) error {
	if len(ids) == 0 {
		return nil
	}
	var versions []*testdiff.Version
	var request strings.Builder
	for version, id := range ids {
		versions = append(versions, version)
		request.WriteString(id + "\n")
	}
	command := exec.CommandContext(ctx, "git", "cat-file", "--batch")
	command.Dir, command.Stdin = root, strings.NewReader(request.String())
	output, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	answers := bufio.NewReader(output)
	for i := 0; i < len(versions) && err == nil; i++ {
		err = readBlob(answers, versions[i])
	}
	_ = output.Close()
	if err = cmp.Or(command.Wait(), err); err != nil {
		return fmt.Errorf("git cat-file: %w", cmp.Or(ctx.Err(), err))
	}
	return nil
}

// readBlob reads one answer: "id type size" and the content, or "id missing".
func readBlob(answers *bufio.Reader, version *testdiff.Version) error {
	header, err := answers.ReadString('\n')
	if err != nil {
		return err
	}
	fields := strings.Fields(header)
	if len(fields) != 3 {
		version.Unreadable = true
		return nil
	}
	size, err := strconv.Atoi(fields[2])
	if err != nil {
		return err
	}
	if version.Unreadable = size > testdiff.MaxFileBytes; version.Unreadable {
		_, err = answers.Discard(size + 1)
		return err
	}
	content := make([]byte, size+1)
	_, err = io.ReadFull(answers, content)
	version.Text = string(content[:size])
	return err
}

// commits lists who wrote the change. Git knows their addresses, and not their accounts.
func (l *localChange) commits(ctx context.Context) []gate.Commit {
	const format = "--format=%H%x00%ae%x00%ce%x00%(trailers:key=Co-authored-by,valueonly,unfold,separator=%x00)"
	var commits []gate.Commit
	for line := range strings.Lines(git(ctx, "log", "--no-show-signature", format, l.base+".."+cmp.Or(l.head, "HEAD"), "--")) {
		fields := strings.Split(strings.TrimSpace(line), "\x00")
		if len(fields) < 3 {
			continue
		}
		commit := gate.Commit{
			SHA: gate.SHA(fields[0]), Author: gate.Identity{Email: fields[1]}, Committer: gate.Identity{Email: fields[2]},
		}
		for _, trailer := range fields[3:] {
			if _, address, found := strings.Cut(trailer, "<"); found {
				commit.CoAuthors = append(commit.CoAuthors, gate.Identity{Email: strings.TrimSuffix(address, ">")})
			}
		}
		commits = append(commits, commit)
	}
	return commits
}
