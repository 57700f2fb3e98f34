package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeWhole gives the file its name only once write has finished and the disk has it.
func writeWhole(path string, replace bool, write func(io.Writer) error) error {
	if found, err := os.Stat(path); err == nil && !found.Mode().IsRegular() {
		return fmt.Errorf("%s is not a plain file", path)
	} else if err == nil && !replace {
		return fmt.Errorf("%s already exists; choose another name, or replace it with --force", path)
	}
	partial, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.partial")
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write in the folder %s: %w; choose another --output", filepath.Dir(path), failed.Err)
	} else if err != nil {
		return err
	}
	defer func() { _ = os.Remove(partial.Name()) }()
	if err := errors.Join(write(partial), partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}

// spooled sends nothing until write has finished, so that a redirection never keeps the first half of an export that failed.
func spooled(out io.Writer, write func(io.Writer) error) error {
	return throughSpool(write, func(whole io.Reader) error {
		_, err := io.Copy(out, whole)
		return err
	})
}

// throughSpool has write fill a temporary file, and then has read read it.
func throughSpool(write func(io.Writer) error, read func(io.Reader) error) error {
	spool, err := os.CreateTemp("", "madebook-export-")
	if err != nil {
		return fmt.Errorf("%w; set TMPDIR to a folder that can be written", err)
	}
	// Where the system allows it, the name goes at once, so that a process that is killed leaves nothing.
	_ = os.Remove(spool.Name())
	defer func() { _, _ = spool.Close(), os.Remove(spool.Name()) }()
	if err := write(spool); err != nil {
		return err
	}
	if _, err := spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	return read(spool)
}
