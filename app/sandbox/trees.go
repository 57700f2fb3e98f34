package sandbox

import (
	"maps"
	"slices"
	"strings"
)

// mostTextBytes is where GraphQL cuts a blob's text short.
const mostTextBytes = 512 << 10

// gitObject resolves a commit, or with "revision:path" a file or a folder in one.
func (s schema) gitObject(r *Repo, expression string) object {
	revision, path, hasPath := strings.Cut(expression, ":")
	switch commit := r.revision(revision); {
	case commit == nil:
		return nil
	case !hasPath:
		return s.commit(r, commit)
	case commit.tree[path] != "":
		return blob(commit.tree[path])
	default:
		return commit.folder(path)
	}
}

func blob(content string) object {
	var text any
	if !strings.Contains(content, "\x00") {
		text = content[:min(len(content), mostTextBytes)]
	}
	return object{"__typename": "Blob", "oid": hash(content), "text": text, "isTruncated": len(content) > mostTextBytes}
}

// folder is nil where no file lies under the path.
func (c *Commit) folder(path string) object {
	prefix := strings.TrimPrefix(path+"/", "/")
	entries := map[string]object{}
	for file, content := range c.tree {
		inside, found := strings.CutPrefix(file, prefix)
		if !found {
			continue
		}
		if name, _, deeper := strings.Cut(inside, "/"); deeper {
			entries[name] = object{"name": name, "type": "tree", "mode": 0o40000, "oid": hash(c.SHA + prefix + name)}
		} else {
			entries[name] = object{"name": name, "type": "blob", "mode": 0o100644, "oid": hash(content)}
		}
	}
	if len(entries) == 0 {
		return nil
	}
	byName := func(name string) object { return entries[name] }
	return object{"__typename": "Tree", "entries": each(slices.Sorted(maps.Keys(entries)), byName)}
}

// serveTree lists a commit's files, as with recursive=1 but without the folders.
func serveTree(r request, repo *Repo) reply {
	commit := repo.revision(r.PathValue("sha"))
	if commit == nil {
		return notFound
	}
	return ok(object{"truncated": false, "tree": each(slices.Sorted(maps.Keys(commit.tree)), func(path string) object {
		return object{"path": path, "type": "blob"}
	})})
}

// entry resolves Commit.file, which unlike Repository.object fails for a path that is not there.
func (c *Commit) entry(path string) any {
	if folder := c.folder(path); folder != nil {
		return object{"object": folder}
	}
	return unresolved("a file at '" + path + "'")
}
