package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"text/tabwriter"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/pipeline"
)

type initCommand struct {
	Folder string `arg:"" optional:"" type:"existingdir" help:"A folder in the checkout. The default is the current one."`
	Stdout bool   `help:"Print the draft instead of writing it."`
	Force  bool   `help:"Replace an existing policy file."`
	JSON   bool   `help:"Print the jobs and the draft as JSON."`
}

type drafted struct {
	// File is empty when nothing was written.
	File   string                `json:"file,omitempty"`
	Jobs   []pipeline.JobSummary `json:"jobs"`
	Policy string                `json:"policy"`
}

func (c *initCommand) Run(_ context.Context, term *terminal) error {
	root := checkoutRoot(cmp.Or(c.Folder, "."))
	definitions, err := analyseCheckout(root, term.err)
	if err != nil {
		return err
	}
	jobs := append([]pipeline.JobSummary{}, definitions.Overview("", "", nil)...)
	result := drafted{Jobs: jobs, Policy: config.Draft(jobs, definitions.Services)}
	if !c.Stdout {
		if result.File, err = c.write(root, result.Policy); err != nil {
			return err
		}
	}
	switch {
	case c.JSON:
		return printJSON(term, result)
	case c.Stdout:
		if _, err := io.WriteString(term.out, result.Policy); err != nil {
			return err
		}
		return printJobs(term.err, jobs)
	}
	if err := printJobs(term.out, jobs); err != nil {
		return err
	}
	_, err = fmt.Fprintf(term.out, "\nWrote %s. Read it over, and merge it into the default branch.\n", report.Plain(result.File))
	return err
}

func (c *initCommand) write(root, policy string) (string, error) {
	name := config.RepositoryPaths[0]
	if found := existingFiles(root, config.RepositoryPaths); len(found) > 0 {
		if !c.Force {
			return "", fmt.Errorf("%s already exists; see the draft with --stdout, or replace the file with --force", found[0])
		}
		name = filepath.Join(filepath.Dir(name), filepath.Base(found[0]))
	}
	// A link in the checkout must not lead the write out of it.
	checkout, err := os.OpenRoot(root)
	if err != nil {
		return "", err
	}
	defer checkout.Close()
	if err := checkout.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return "", err
	}
	return filepath.Join(root, name), checkout.WriteFile(name, []byte(policy), 0o644)
}

func printJobs(out io.Writer, jobs []pipeline.JobSummary) error {
	if len(jobs) == 0 {
		_, err := fmt.Fprintln(out,
			"Found no jobs in .github/workflows. For other CI, see what its checks count as with madebook classify.")
		return err
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "JOB\tKIND\tRUNS ON\tRULE")
	for _, job := range jobs {
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", report.Plain(job.Title), joinKinds(job.Kinds), job.Runs,
			report.Plain(ruleOf(job.Rule, job.AllowedToFail)))
	}
	return table.Flush()
}
