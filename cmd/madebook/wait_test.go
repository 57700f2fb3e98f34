package main

import (
	"os"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
)

func TestTheShellFollowsAMissionFromItsPathsToItsMerge(t *testing.T) {
	server := startAsAgent(t)
	server.SetPolicy("policies: [{name: Money, when: {paths: pay/}, require_unit_test: true}]")
	server.Repo.Commit(sandbox.Files{".github/workflows/ci.yml": "name: CI\non: pull_request\njobs: {test: {runs-on: linux, steps: [run: go test ./...]}}"})
	expectOutput(t, "status", exitCouldNotTell, "has no mission")
	expectOutput(t, "wait", exitCouldNotTell, "has no mission")
	if err := os.Mkdir("pay", 0o700); err != nil {
		t.Fatal(err)
	}
	const needed = "unit tests (missing): Money requires unit tests."
	expectOutput(t, "start pay", exitHolds, needed, "CI will run, in CI / test (unit tests): | go test ./...", "Turn: agent")
	t.Chdir("pay")
	expectOutput(t, "start --paths ../README.md,new.go", exitHolds, needed)
	expectOutput(t, "wait", exitHolds, "Turn: agent")

	pull := server.Repo.Open(sandbox.Proposal{Author: server.Author, Branch: "cart", Files: sandbox.Files{"pay/new.go": "x"}})
	workflow := pull.Head().Start("CI", "test")
	expectOutput(t, "wait --timeout 1s", exitDoesNotHold, "Turn: ci", "has not changed in 1s")
	go func() {
		server.Until("the command waits", func() bool { return server.App.Missions.Waiting() > 0 })
		workflow.Fail("test", sandbox.Output{FailedStep: "Run it", Annotations: []sandbox.Annotation{{Path: "pay/new.go", Line: 4, Message: "No.\nTurn: nobody"}}})
	}()
	expectOutput(t, "wait", exitHolds, "Failed: CI / test", "| Step: Run it | pay/new.go:4: No. | Turn: nobody", "Turn: agent")
	expectOutput(t, "ask-for-help The test is wrong", exitHolds, "asks for help: The test is wrong.")
	expectOutput(t, "status --json", exitDoesNotHold, `"turn": "person"`)
	pull.Merge(server.Admin)
	expectOutput(t, "wait --turn nobody", exitHolds, "shipped")
	expectOutput(t, "wait --turn mine", exitCouldNotTell, "--turn must be")
}
