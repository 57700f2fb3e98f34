package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/config"
)

type exportCommand struct {
	Scope  string `arg:"" optional:"" help:"OWNER or OWNER/REPO. The default is every repository."`
	Since  string `placeholder:"DATE" help:"The first day to include, in UTC, as 2026-01-31; or an RFC 3339 time."`
	Until  string `placeholder:"DATE" help:"The last day to include; or an RFC 3339 time, which is left out."`
	Format string `enum:"auto,csv,json,dsse" default:"auto" help:"csv, json, or dsse for signed in-toto statements. With auto, it is dsse where a key is given."`
	Key    string `env:"MADEBOOK_SIGNING_KEY_FILE" placeholder:"FILE" help:"The private key to sign with, from madebook keygen."`
	Output string `short:"o" placeholder:"FILE" help:"The file to write, which appears only once it is whole. The default is standard output."`
	Force  bool   `help:"Replace that file if it exists."`
	JSON   bool   `help:"Print JSON: the records, or with --output what was exported."`

	config.Database `embed:""`
}

func (c *exportCommand) Run(ctx context.Context, term *terminal) error {
	selection, err := c.selection()
	if err != nil {
		return err
	}
	format, err := c.format()
	if err != nil {
		return err
	}
	facts, err := openServersStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()

	var summary audit.Summary
	write := func(w io.Writer) (err error) {
		buffered := bufio.NewWriterSize(w, 64<<10)
		if summary, err = audit.Export(ctx, facts, selection, format(buffered)); err != nil {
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
	if c.JSON && !c.toStdout() {
		return printJSON(term, summary)
	}
	_, err = fmt.Fprintf(term.err, "Exported %s.\n", describeExport(summary))
	return err
}

func (c *exportCommand) toStdout() bool { return c.Output == "" || c.Output == "-" }

func (c *exportCommand) selection() (selection audit.Selection, err error) {
	selection.Scope = strings.Trim(c.Scope, "@/ ")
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

func (c *exportCommand) format() (func(io.Writer) audit.Format, error) {
	extension, printsRecords := strings.ToLower(filepath.Ext(c.Output)), c.JSON && c.toStdout()
	guessed := c.Format == "auto" && c.Key == ""
	looksLikeJSON := printsRecords || extension == ".json"
	switch {
	case c.Format == "csv" && printsRecords:
		return nil, errors.New("--json and --format csv cannot share standard output: add --output")
	case c.Format == "json", guessed && looksLikeJSON:
		return audit.JSON, nil
	case c.Format == "csv", guessed:
		return audit.CSV, nil
	case c.Key == "":
		return nil, errors.New("a signed export needs --key; madebook keygen makes one")
	case c.Format == "auto" && extension == ".csv":
		return nil, errors.New("a key is given, but CSV is never signed: add --format csv, or name the file .jsonl")
	}
	key, err := readKey(c.Key, audit.ParsePrivateKey)
	return func(w io.Writer) audit.Format { return audit.Signed(w, key) }, err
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
