package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/wire"
)

// strayOutputFor is how long a process that the command left running may hold its output open.
const strayOutputFor = 2 * time.Second

// kindOfCommand is what a command line says that it runs. Like a check, one that says nothing is a build.
func kindOfCommand(command []string) gate.Kind {
	return classify.Name("", strings.Join(command, " "), nil).Kinds[0]
}

// runCommand runs the command, and completes the report with how it ended.
func (c *reportCommand) runCommand(ctx context.Context, term *terminal, sent *wire.Report) error {
	names := slices.Concat(c.JUnit, c.More)
	writtenBefore := modifiedAt(reportFiles(names))

	// It gets no standard input, which would put some test runners into watch mode.
	process := exec.CommandContext(ctx, c.command[0], c.command[1:]...) //nolint:gosec // running the user's command is the point
	process.Stdout, process.Stderr, process.WaitDelay = term.out, term.err, strayOutputFor
	var printed bytes.Buffer
	if slices.Contains(names, "-") {
		process.Stdout = &printed
	} else if c.JSON {
		process.Stdout = term.err
	}
	err := process.Run()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if process.ProcessState == nil {
		return fmt.Errorf("could not run the command, so nothing was reported: %w", err)
	}

	// The arguments are left out: they may hold a secret.
	remarks := []string{fmt.Sprintf("%s ended with %s.", filepath.Base(c.command[0]), process.ProcessState)}
	paths := reportFiles(names)
	sent.Status = gate.Passed
	if !process.ProcessState.Success() {
		sent.Status = gate.Failed
		// A run that broke off leaves the reports of an earlier one. One that passed may have reused them, as Gradle does.
		written := modifiedAt(paths)
		paths = slices.DeleteFunc(paths, func(path string) bool { return path != "-" && written[path].Equal(writtenBefore[path]) })
	}
	if len(names) > 0 {
		err := addCounts(sent, paths, &printed)
		if err != nil && sent.Status == gate.Passed {
			return fmt.Errorf("the command passed, but nothing was reported: %w", err)
		}
		if err != nil {
			remarks = append(remarks, "It left no report that could be read.")
		}
	}
	sent.Detail = strings.TrimSpace(strings.Join(append(remarks, sent.Detail), " "))
	return nil
}

// modifiedAt leaves out the files that do not exist.
func modifiedAt(paths []string) map[string]time.Time {
	times := map[string]time.Time{}
	for _, path := range paths {
		if found, err := os.Stat(path); err == nil {
			times[path] = found.ModTime()
		}
	}
	return times
}

// addCounts completes a report with the sum of JUnit files.
func addCounts(sent *wire.Report, paths []string, stdin io.Reader) error {
	if len(paths) == 0 {
		return errors.New("there is no report")
	}
	sum, err := readJUnitFiles(paths, stdin)
	if err == nil {
		sent.Counts = wire.Tally{Passed: &sum.Passed, Failed: &sum.Failed, Total: &sum.Total}
	}
	return err
}

// isDirty reports whether the checkout differs from HEAD in anything but the reports that are being read.
func (c *reportCommand) isDirty(ctx context.Context, withUntracked bool) bool {
	reports := map[string]bool{}
	for _, path := range reportFiles(slices.Concat(c.JUnit, c.More)) {
		absolute, _ := filepath.Abs(path)
		resolved, _ := filepath.EvalSymlinks(absolute) // git's paths are resolved. What does not exist is not among them.
		reports[resolved] = true
	}
	return slices.ContainsFunc(changedFiles(ctx, withUntracked), func(path string) bool { return !reports[path] })
}
