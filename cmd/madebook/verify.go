package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/audit"
	"github.com/madebook/madebook/app/report"
)

type verifyCommand struct {
	File          string   `arg:"" help:"A signed export, one envelope, or - for standard input."`
	Key           []string `required:"" sep:"none" placeholder:"FILE" help:"The public key. Repeat it for the earlier keys that records were made with."`
	AllowUnsigned bool     `help:"Accept unsigned records that follow signed ones, as when a replica ran without the key."`
	JSON          bool     `help:"Print the result as JSON."`
}

type verification struct {
	Valid  bool           `json:"valid"`
	Key    string         `json:"key"`
	Export *audit.Summary `json:"export,omitempty"`
	Single *audit.Single  `json:"single,omitempty"`
	audit.Signing
	OtherKeys int          `json:"signed_by_other_keys"`
	Fault     *audit.Fault `json:"fault,omitempty"`
}

func (c *verifyCommand) Run(ctx context.Context, term *terminal) error {
	keys, err := readPublicKeys(c.Key)
	if err != nil {
		return err
	}
	source, err := openInput(c.File, term.in)
	if err != nil {
		return err
	}
	defer source.Close()
	found, err := audit.Verify(ctx, source, keys)
	if err == nil {
		err = c.refusal(found)
	}
	result := verification{
		Valid: err == nil, Key: cmp.Or(found.Key, slices.Min(slices.Collect(maps.Keys(keys)))),
		Export: found.Export, Single: found.Single, Signing: found.Signing, OtherKeys: found.OtherKeys,
	}
	text := fmt.Sprintf("NOT VERIFIED: %v.", err)
	if err == nil {
		text = describeVerified(found)
	} else if !errors.As(err, &result.Fault) {
		return err
	}
	if err := printResult(term, c.JSON, result, report.Plain(text)+"\n"); err != nil {
		return err
	}
	return holdsIf(result.Valid)
}

// refusal is a fault in a file whose signatures all match.
func (c *verifyCommand) refusal(found audit.Verified) error {
	switch {
	case found.Single != nil && found.Single.Result == "FAILED":
		return &audit.Fault{Reason: "the summary is genuine, and says that the commit was not gated"}
	case found.Lapsed > 0 && !c.AllowUnsigned:
		return &audit.Fault{Reason: "unsigned records follow signed ones, as they would if the end of a chain had been " +
			"rewritten. If a replica ran without the key, add --allow-unsigned"}
	default:
		return nil
	}
}

func describeVerified(found audit.Verified) string {
	if found.Single != nil {
		var commits []string
		for _, subject := range found.Single.Subject {
			commits = append(commits, subject.Digest.GitCommit)
		}
		const form = "Verified one envelope, about %s, signed by %s. It is not a whole export, and says nothing of any other record."
		return fmt.Sprintf(form, strings.Join(commits, " and "), found.Key)
	}
	text := fmt.Sprintf("Verified %s. Exported at %s, and signed by %s.",
		describeExport(*found.Export), found.Export.ExportedAt.Format(time.RFC3339), found.Key)
	if found.Unsigned > 0 {
		text += fmt.Sprintf(" Signed only at the export, not when made: %d.", found.Unsigned)
	}
	if found.OtherKeys > 0 {
		text += fmt.Sprintf(" Made with a key that you did not give: %d.", found.OtherKeys)
	}
	return text
}
