package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
)

// periodFlags choose records by the time of their change.
type periodFlags struct {
	Since string `placeholder:"DATE" help:"The first day to include, in UTC, as 2026-01-31; or an RFC 3339 time."`
	Until string `placeholder:"DATE" help:"The last day to include; or an RFC 3339 time, which is left out."`
}

type exportCommand struct {
	Scope string `arg:"" optional:"" help:"OWNER or OWNER/REPO. The default is every repository."`
	periodFlags
	Format string `enum:"auto,csv,json,dsse" default:"auto" help:"csv, json, or dsse for signed in-toto statements. With auto, it is dsse where --key is given or the file is named .jsonl."`
	Key    string `placeholder:"FILE" help:"The private key to sign with. The default is the server's."`
	Output string `short:"o" placeholder:"FILE" help:"The file to write, which appears only once it is whole. The default is standard output."`
	Force  bool   `help:"Replace that file if it exists."`
	JSON   bool   `help:"Print JSON: the records, or with --output what was exported."`

	config.Database `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, term *terminal) error {
	selection, err := c.selection(c.Scope)
	if err != nil {
		return err
	}
	key, err := c.key()
	if err != nil {
		return err
	}
	format, err := c.format(key)
	if err != nil {
		return err
	}
	facts, err := openServersStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()

	keys := audit.Keys{}
	if key != nil {
		keys = audit.NewKeys(key.Public())
	}
	var summary audit.Summary
	write := func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, 64<<10)
		if summary, err = audit.Export(ctx, facts, selection, keys, format(buffered)); err != nil {
			return err
		}
		return buffered.Flush()
	}
	if c.toStdout() {
		err = spooled(term.out, write)
	} else {
		err = writeWhole(c.Output, c.Force, write)
	}
	if err != nil {
		return err
	}
	for _, gap := range summary.Gaps {
		_, _ = fmt.Fprintf(term.err, "GAP in %s: %s\n", report.Plain(gap.Repository), gap.Reason)
	}
	if c.JSON && !c.toStdout() {
		return printJSON(term, summary)
	}
	_, err = fmt.Fprintf(term.err, "Exported %s.\n", describeExport(summary))
	return err
}

func (c *exportCommand) toStdout() bool { return c.Output == "" || c.Output == "-" }

func (c *periodFlags) selection(scope string) (selection audit.Selection, err error) {
	selection.Scope = strings.Trim(scope, "@/ ")
	if selection.Since, err = parseMoment("--since", c.Since, 0); err != nil {
		return selection, err
	}
	if selection.Before, err = parseMoment("--until", c.Until, 1); err != nil {
		return selection, err
	}
	if c.Until != "" && !selection.Since.Before(selection.Before) {
		return selection, errors.New("--until must not come before --since")
	}
	return selection, nil
}

// parseMoment reads a time, or a day, which stands for the midnight so many days on.
func parseMoment(flag, text string, daysOn int) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.Parse(time.DateOnly, text); err == nil {
		return day.AddDate(0, 0, daysOn), nil
	}
	moment, err := time.Parse(time.RFC3339, text)
	if err != nil {
		return moment, fmt.Errorf("%s must be a day such as 2026-01-31 or a time such as 2026-01-31T09:00:00Z, not %q", flag, text)
	}
	return moment.UTC(), nil
}

// key is the one to sign with; nil if there is none.
func (c *exportCommand) key() (*record.Key, error) {
	if c.Key != "" {
		return readKey(c.Key, record.ParsePrivateKey)
	}
	if err := c.Resolve(); err != nil {
		return nil, err
	}
	return serversKey(&c.Database)
}

func (c *exportCommand) format(key *record.Key) (func(io.Writer) audit.Format, error) {
	extension, printsRecords := strings.ToLower(filepath.Ext(c.Output)), c.JSON && c.toStdout()
	name := c.Format
	switch {
	case name == "csv" && printsRecords:
		return nil, errors.New("--json and --format csv cannot share standard output: add --output")
	case name != "auto":
	case c.Key != "" && extension == ".csv":
		return nil, errors.New("a key is given, but CSV is never signed: add --format csv, or name the file .jsonl")
	case c.Key != "", extension == ".jsonl":
		name = "dsse"
	case printsRecords || extension == ".json":
		name = "json"
	case extension != ".csv" && os.Getenv(config.SigningKeyVariable) != "":
		name = "dsse"
	}
	switch {
	case name == "json":
		return audit.JSON, nil
	case name != "dsse":
		return audit.CSV, nil
	case key == nil:
		return nil, errors.New("a signed export needs --key or " + config.SigningKeyVariable + "; madebook keygen makes a key")
	default:
		return func(w io.Writer) audit.Format { return audit.Signed(w, key) }, nil
	}
}

func describeExport(summary audit.Summary) string {
	text := counted(summary.Records, "merge record", "merge records") + " of " + cmp.Or(summary.Scope, "every repository")
	if !summary.Since.IsZero() {
		text += ", from " + summary.Since.Format(time.RFC3339)
	}
	if !summary.Before.IsZero() {
		text += ", before " + summary.Before.Format(time.RFC3339)
	}
	return fmt.Sprintf("%s: %d past a shut gate, %d overridden", text, summary.PastShutGate, summary.Overridden)
}
