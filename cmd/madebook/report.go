package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/classify/junit"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/wire"
)

type reportCommand struct {
	Kind   gate.Kind   `placeholder:"KIND" help:"What the evidence is about: unit_test, integration_test, browser, lint, type_check, security_scan or build. The default is what the command says that it runs, or else unit_test with --junit and build without."`
	Label  string      `placeholder:"TEXT" help:"What was run. A later report with the same label replaces this one. The default is the kind."`
	Status gate.Status `help:"How it ended: passed, failed, partial, not_run or unavailable. It follows from a command, or with --junit from the counts."`

	JUnit []string `name:"junit" sep:"none" placeholder:"FILE" help:"JUnit XML reports to read the counts from: files, patterns such as reports/*.xml, or - for standard input or the command's output."`
	More  []string `arg:"" optional:"" name:"file" help:"Further reports, so that --junit can be followed by a shell pattern. Whatever follows -- is a command to run, whose exit status decides."`

	Passed *int `placeholder:"N" help:"How many tests passed."`
	Failed *int `placeholder:"N" help:"How many tests failed."`
	Total  *int `placeholder:"N" help:"How many tests there are, skipped ones included."`

	ArtifactURL       string `placeholder:"URL" help:"A link to a log, report or screenshot."`
	Detail            string `placeholder:"TEXT" help:"Anything else that a reviewer should know."`
	UnavailableReason string `placeholder:"TEXT" help:"Why it could not be run."`
	Commit            string `placeholder:"COMMIT" help:"The commit that it ran on. The default is the one checked out."`

	agentFlags `embed:""`

	// command is what follows "--".
	command []string
}

func (c *reportCommand) Run(ctx context.Context, term *terminal, line *kong.Context) error {
	// The parser gives the command to More, after any reports.
	if at := slices.Index(line.Args, "--"); at >= 0 {
		c.command = line.Args[at+1:]
		c.More = c.More[:max(0, len(c.More)-len(c.command))]
	}
	sent, err := c.report(term.in)
	if err != nil {
		return err
	}
	// A wrong token or address shows before a long run, not after it.
	mission, err := c.mission(ctx)
	if err != nil {
		return err
	}
	head := commitOf(ctx, "HEAD")
	sent.Commit = workedOnCommit(ctx, string(mission.Commit))
	if c.Commit != "" {
		// Only the checkout can expand a name or an abbreviation of a commit that is not pushed.
		sent.Commit = cmp.Or(commitOf(ctx, c.Commit), c.Commit)
	}
	ranHere := c.Commit == "" || sent.Commit == head || len(c.command) > 0
	sent.Dirty = ranHere && c.isDirty(ctx, true)
	if len(c.command) > 0 {
		if err := c.runCommand(ctx, term, &sent); err != nil {
			return err
		}
		// New files are the run's own output. A changed one, as after a linter's --fix, is not what was committed.
		sent.Dirty = sent.Dirty || c.isDirty(ctx, false) || commitOf(ctx, "HEAD") != head
	}
	record, err := callServer[wire.Evidence](ctx, &c.agentFlags, http.MethodPost, "/missions/"+string(mission.ID)+"/evidence", sent)
	if err != nil {
		return err
	}
	if err := printResult(term, c.JSON, record, report.Plain(describeRecord(record))+"\n"+report.Plain(mission.URL)+"\n"); err != nil {
		return err
	}
	// A CI step that wraps its tests in this command must still fail with them.
	return holdsIf(len(c.command) == 0 || record.Status == gate.Passed)
}

func (c *reportCommand) kind() gate.Kind {
	kind := c.Kind
	if kind == "" && len(c.command) > 0 {
		kind = kindOfCommand(c.command)
	}
	unrecognised := kind == "" || kind == gate.Build
	if c.Kind == "" && unrecognised && len(c.JUnit) > 0 {
		return gate.UnitTest
	}
	return kind
}

// report checks the flags, and fills in as much as is known before any command has run.
func (c *reportCommand) report(stdin io.Reader) (wire.Report, error) {
	kind := c.kind()
	sent := wire.Report{
		Kind: kind, Label: cmp.Or(c.Label, kind.Phrase()), Status: c.Status,
		Counts:      wire.Tally{Passed: c.Passed, Failed: c.Failed, Total: c.Total},
		ArtifactURL: c.ArtifactURL, Detail: c.Detail, UnavailableReason: c.UnavailableReason,
	}
	hasJUnit, hasCommand := len(c.JUnit) > 0, len(c.command) > 0
	switch {
	case !hasJUnit && len(c.More) > 0:
		return sent, fmt.Errorf("unexpected argument %q: put --junit before the reports, or -- before a command", c.More[0])
	case !hasJUnit && !hasCommand && c.Status == "":
		return sent, errors.New("give a command after --, or --junit FILE, or say how it ended with --status")
	case hasCommand && c.Status != "":
		return sent, errors.New("the command's exit status decides: leave out --status")
	case c.Status != "" && !slices.Contains(gate.Statuses(), c.Status):
		return sent, fmt.Errorf("--status must be passed, failed, partial, not_run or unavailable, not %q", c.Status)
	case !kind.Valid():
		return sent, errors.New("say what was run with --kind: " +
			"unit_test, integration_test, browser, lint, type_check, security_scan or build")
	case hasJUnit && sent.Counts != wire.Tally{}:
		return sent, errors.New("give the counts with --junit or with --passed, --failed and --total, not both")
	case hasCommand || !hasJUnit:
		return sent, nil
	}
	if err := addCounts(&sent, reportFiles(slices.Concat(c.JUnit, c.More)), stdin); err != nil {
		return sent, err
	}
	if sent.Status == "" {
		// The server fails a pass in which no test ran, and says why.
		sent.Status = gate.Passed
		if *sent.Counts.Failed > 0 {
			sent.Status = gate.Failed
		}
	}
	return sent, nil
}

func readJUnitFiles(paths []string, stdin io.Reader) (sum gate.Counts, err error) {
	for _, path := range paths {
		counts, err := readJUnit(path, stdin)
		if err != nil {
			return sum, err
		}
		sum = junit.Sum(sum, counts)
	}
	return sum, nil
}

// reportFiles lists each file once. It expands patterns, which Windows and quotes leave to the program.
func reportFiles(names []string) []string {
	var paths []string
	for _, name := range names {
		matches, _ := filepath.Glob(name) // What is no pattern, or matches nothing, is opened as a name.
		if _, err := os.Stat(name); err == nil || len(matches) == 0 {
			matches = []string{filepath.Clean(name)}
		}
		paths = append(paths, matches...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func readJUnit(path string, stdin io.Reader) (gate.Counts, error) {
	if found, err := os.Stat(path); err == nil && found.IsDir() {
		return gate.Counts{}, fmt.Errorf("%s is a folder: name the reports in it, as in --junit %s", path, filepath.Join(path, "*.xml"))
	}
	file, err := openInput(path, stdin)
	if err != nil {
		return gate.Counts{}, err
	}
	defer file.Close()
	counts, err := junit.Read(file)
	if err != nil {
		return counts, fmt.Errorf("%s: %w", path, err)
	}
	return counts, nil
}

func describeRecord(record wire.Evidence) string {
	line := fmt.Sprintf("Reported %s as %s", record.Label, record.Status)
	if record.Reason != "" {
		line += " (" + record.Reason + ")"
	}
	if counts := record.Counts; counts != nil {
		line += fmt.Sprintf(", %d of %d passed,", counts.Passed, counts.Total)
	}
	line += " on " + cmp.Or(record.Commit.Short(), "the unpushed branch") + ". "
	if record.Dirty {
		line += "It is marked as run with uncommitted changes: commit them, and run it again. "
	}
	if record.Standing != gate.Current {
		line += "The mission has moved on from that commit. "
	}
	return strings.TrimSpace(line + record.NotCounted)
}
