package githost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	fastjson "github.com/segmentio/encoding/json"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// lookupsPerQuery keeps one query well inside the ten seconds that GitHub gives it.
const lookupsPerQuery = 100

const (
	blobFields   = "{... on Blob{oid text isTruncated}}"
	folderFields = "{... on Tree{entries{name type mode oid}}}"
	// symlinkMode is git's mode 120000. Such a blob holds the name of its target, not a file's content.
	symlinkMode = 0o120000
)

// objectNode is a blob or a tree. Only a blob has an OID here, and only a tree has Entries.
type objectNode struct {
	OID gate.SHA `json:"oid"`
	// Text is null for a binary file.
	Text        *string     `json:"text"`
	IsTruncated bool        `json:"isTruncated"`
	Entries     []entryNode `json:"entries"`
}

type entryNode struct {
	Name string   `json:"name"`
	Type string   `json:"type"`
	Mode int      `json:"mode"`
	OID  gate.SHA `json:"oid"`
}

func (n *objectNode) content() fact.Content {
	if n.Text == nil || n.IsTruncated {
		return fact.Content{Blob: n.OID, Unreadable: true}
	}
	return fact.Content{Blob: n.OID, Text: []byte(*n.Text)}
}

func (n *objectNode) entries() []fact.TreeEntry {
	entries := make([]fact.TreeEntry, 0, len(n.Entries))
	for _, entry := range n.Entries {
		switch {
		case entry.Type == "tree":
			entries = append(entries, fact.TreeEntry{Name: entry.Name})
		case entry.Type == "blob" && entry.Mode != symlinkMode:
			entries = append(entries, fact.TreeEntry{Name: entry.Name, Blob: entry.OID})
		}
	}
	return entries
}

// object decodes one lookup of a repository. It is the zero value where there is no such object.
func (o objects) object(alias string) (objectNode, error) {
	var node objectNode
	if raw := o[alias]; len(raw) > 0 {
		return node, fastjson.Unmarshal(raw, &node)
	}
	return node, nil
}

// lookup asks for one file's text or one folder's entries.
type lookup struct {
	fact.Location
	fields string
}

// Contents reads files and lists folders, a hundred in each call. It makes no call if none are asked for.
func (c *Client) Contents(ctx context.Context, repo fact.Repo, files, folders []fact.Location) (fact.Contents, error) {
	var all []lookup
	for _, file := range files {
		all = append(all, lookup{file, blobFields})
	}
	for _, folder := range folders {
		all = append(all, lookup{folder, folderFields})
	}
	found := fact.Contents{Files: map[fact.Location]fact.Content{}, Folders: map[fact.Location][]fact.TreeEntry{}}
	for batch := range slices.Chunk(all, lookupsPerQuery) {
		if err := c.lookUp(ctx, repo, batch, found); err != nil {
			return fact.Contents{}, fmt.Errorf("reading files of %s: %w", repo.FullName(), err)
		}
	}
	return found, nil
}

func (c *Client) lookUp(ctx context.Context, repo fact.Repo, batch []lookup, found fact.Contents) error {
	var q query
	var commits []gate.SHA
	fields := ""
	for i, each := range batch {
		alias := "at" + strconv.Itoa(i)
		fields += " " + alias + ":object(expression:" + q.with(alias, "String!", string(each.Commit)+":"+each.Path) + ")" + each.fields
		if !slices.Contains(commits, each.Commit) {
			commits = append(commits, each.Commit)
		}
	}
	// A commit that GitHub does not show yet answers null for every path, just as a missing file does.
	for i, commit := range commits {
		alias := "commit" + strconv.Itoa(i)
		fields += " " + alias + ":object(oid:" + q.with(alias, "GitObjectID!", commit) + "){... on Commit{oid}}"
	}
	q.askRepo("contents", repo, fields)
	result, err := c.graphQL(ctx, &q, nil)
	if err != nil {
		return err
	}
	answers := field[objects](result, "contents")
	for i := range commits {
		if commit, err := answers.object("commit" + strconv.Itoa(i)); commit.OID == "" {
			return errors.Join(result.failure, err, ErrMoved)
		}
	}
	for i, each := range batch {
		switch node, err := answers.object("at" + strconv.Itoa(i)); {
		case err != nil:
			return fmt.Errorf("decoding %s: %w", each.Path, err)
		case node.OID != "":
			found.Files[each.Location] = node.content()
		case node.Entries != nil:
			found.Folders[each.Location] = node.entries()
		}
	}
	return nil
}
