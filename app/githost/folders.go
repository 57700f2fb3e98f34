package githost

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// listedRevisions are where Questions.Folders are listed: the commit, and for a diff its base and the default branch.
func (r *read) listedRevisions() []string {
	if len(r.questions.Folders) == 0 {
		return nil
	}
	revisions := []string{string(r.sha)}
	for _, asked := range r.questions.Pulls {
		if asked.Diff {
			revisions = append(revisions, "refs/heads/"+cmp.Or(asked.Target, r.repo.DefaultBranch), "refs/heads/"+r.repo.DefaultBranch)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(revisions)))
}

func (r *read) askFolders(q *query) {
	for i, revision := range r.listedRevisions() {
		alias := "folders" + strconv.Itoa(i)
		fields := "commit:object(expression:" + q.with(alias, "String!", revision) + "){... on Commit{oid}}"
		for j, folder := range r.questions.Folders {
			at := "at" + strconv.Itoa(j)
			fields += " " + at + ":object(expression:" + q.with(alias+at, "String!", revision+":"+folder) + ")" + folderFields
		}
		q.askRepo(alias, r.repo, fields)
	}
}

// readFolders leaves out a revision that GitHub does not show, whose folders would all look absent.
func (r *read) readFolders(result *answer) error {
	listing := fact.Listing{Folders: map[fact.Location][]fact.TreeEntry{}, Tips: map[string]gate.SHA{}}
	for i, revision := range r.listedRevisions() {
		answers := field[objects](result, "folders"+strconv.Itoa(i))
		commit, err := answers.object("commit")
		if err != nil || commit.OID == "" {
			continue
		}
		listing.Tips[revision] = commit.OID
		for j, folder := range r.questions.Folders {
			node, err := answers.object("at" + strconv.Itoa(j))
			if err != nil {
				return fmt.Errorf("decoding the folder %q: %w", folder, err)
			}
			listing.Folders[fact.Location{Commit: commit.OID, Path: folder}] = node.entries()
		}
	}
	r.snapshot.Listing = listing
	return nil
}
