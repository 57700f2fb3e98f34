package fact

import "github.com/madebook/madebook/gate"

// Location is a path at a commit. The repository's root is the empty path.
type Location struct {
	Commit gate.SHA
	Path   string
}

// TreeEntry is a file or a folder in a folder. Symbolic links and submodules are left out.
type TreeEntry struct {
	Name string
	// Blob is empty for a folder.
	Blob gate.SHA
}

// Content is a file as GitHub's GraphQL API shows it.
type Content struct {
	Blob gate.SHA
	Text []byte
	// Unreadable is set, and Text empty, for a file that is binary or too large for GitHub to show whole.
	Unreadable bool
}

// Contents are files and folders that were looked up together. One that does not exist has no key.
type Contents struct {
	Files   map[Location]Content
	Folders map[Location][]TreeEntry
}

// Listing is the folders that a read of a commit listed. One that does not exist has no entries.
type Listing struct {
	Folders map[Location][]TreeEntry
	// Tips has the commit that each revision stood for, such as "refs/heads/main".
	Tips map[string]gate.SHA
}
