package handlers_test

import (
	"strings"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestAWorkflowThatRunsOnTwoTriggersReadsPlainly(t *testing.T) {
	files := sandbox.Files{ciFile: workflowFile("CI", "[push, pull_request]", "verify", "{run: go vet ./... && go test ./...}")}
	s := start(t, servertest.WithPolicy(everyCheck), withFiles(files))
	pull := s.Open(nil)
	passed := sandbox.Jobs{"verify": sandbox.Success}

	pull.Head().RunOn(sandbox.Trigger{Event: "push"}, "CI", passed)
	s.AwaitProgress(pull, "not started yet: CI on ")

	pull.Head().Run("CI", passed)
	summary := s.Await(pull, sandbox.Success).Summary
	table, _, _ := strings.Cut(summary, "<details>")
	if listed := strings.Count(table, "CI / verify"); listed != 1 {
		t.Errorf("the table lists the job %d times, want once:\n%s", listed, summary)
	}
}
