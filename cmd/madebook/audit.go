package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/config"
)

type auditCommand struct {
	Scope string `arg:"" help:"OWNER or OWNER/REPO."`
	periodFlags
	JSON   bool     `xor:"form" help:"Give every exception, as JSON."`
	HTML   bool     `xor:"form" help:"Give every exception, as one page for the auditor."`
	Key    []string `sep:"none" placeholder:"FILE" help:"A public key to check signatures with, beside the server's own. It may be repeated."`
	Output string   `short:"o" placeholder:"FILE" help:"The file to write. A name that ends in .html or .json chooses that form."`
	Force  bool     `help:"Replace that file if it exists."`

	config.Database `embed:""`
}

func (c *auditCommand) Run(ctx context.Context, term *terminal) error {
	selection, err := c.selection(c.Scope)
	if err != nil {
		return err
	}
	if selection.Scope == "" {
		return errors.New("give the OWNER or OWNER/REPO to audit")
	}
	facts, err := openServersStore(ctx, &c.Database)
	if err != nil {
		return err
	}
	defer func() { _ = facts.Close() }()
	keys, err := readPublicKeys(c.Key)
	if err != nil {
		return err
	}
	if own, err := serversKey(&c.Database); err != nil {
		return err
	} else if own != nil {
		keys[own.ID] = own.Public()
	}

	var result audit.Report
	layout := c.layout()
	gather := func(w io.Writer) (err error) {
		gathered := bufio.NewWriter(w)
		result, err = audit.Audit(ctx, facts, selection, keys, func(found []audit.Exception) error {
			return layout.Change(gathered, found)
		})
		return errors.Join(err, gathered.Flush())
	}
	write := func(w io.Writer) error {
		return throughSpool(gather, func(gathered io.Reader) error { return layout.Write(w, &result, gathered) })
	}
	if c.Output == "" || c.Output == "-" {
		err = write(term.out)
	} else if err = writeWhole(c.Output, c.Force, write); err == nil {
		_, err = fmt.Fprintln(term.err, result.Answer())
	}
	switch {
	case err != nil:
		return err
	case len(result.Gaps) > 0:
		return fmt.Errorf("the record has %s, so the audit is not complete", counted(len(result.Gaps), "gap", "gaps"))
	default:
		return holdsIf(result.WithExceptions == 0)
	}
}

func (c *auditCommand) layout() audit.Layout {
	switch extension := strings.ToLower(filepath.Ext(c.Output)); {
	case c.JSON:
		return audit.ReportJSON()
	case c.HTML, extension == ".html", extension == ".htm":
		return audit.HTML()
	case extension == ".json":
		return audit.ReportJSON()
	default:
		return audit.Text()
	}
}
