package main

import (
	"fmt"
	"io"
	"os"

	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/pipeline"
)

// analyseCheckout reads a checkout's CI definitions, and warns of each workflow that it cannot.
func analyseCheckout(root string, warnings io.Writer) (*pipeline.Analysis, error) {
	// A link in the checkout must not lead a read out of it.
	checkout, err := os.OpenRoot(root)
	if err != nil {
		return nil, err
	}
	defer checkout.Close()
	analysis := pipeline.Analyse(pipeline.FromFS(checkout.FS()))
	for _, workflow := range analysis.Workflows {
		if workflow.Problem != "" {
			_, _ = fmt.Fprintf(warnings, "Skipped %s: %s\n", report.Plain(workflow.Path), workflow.Problem)
		}
	}
	return analysis, nil
}

// definitionsRoot is the folder itself if it has workflows, and otherwise the top of the checkout around it.
func definitionsRoot(folder string) string {
	if len(existingFiles(folder, []string{pipeline.WorkflowFolder})) > 0 {
		return folder
	}
	return checkoutRoot(folder)
}
