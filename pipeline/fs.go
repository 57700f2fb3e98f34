package pipeline

import (
	"io"
	"io/fs"
)

// FromFS is the tree in a file system, such as a checkout.
func FromFS(files fs.FS) Tree { return fsTree{files} }

type fsTree struct{ files fs.FS }

func (t fsTree) Read(path string) ([]byte, error) {
	// Opening a pipe or a device could block.
	if info, err := fs.Stat(t.files, path); err != nil || !info.Mode().IsRegular() {
		return nil, fs.ErrNotExist
	}
	file, err := t.files.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, MaxFileBytes+1))
}

func (t fsTree) List(folder string) ([]string, error) {
	entries, err := fs.ReadDir(t.files, folder)
	var names []string
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, entry.Name())
		}
	}
	return names, err
}
