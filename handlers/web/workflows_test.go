package web_test

import (
	"fmt"
	"testing"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestTheRepositorySaysWhatItsWorkflowsRun(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.Repo.Commit(sandbox.Files{".github/workflows/ci.yml": `name: CI
on: pull_request
jobs:
  build: {steps: [{if: steps.changed.outputs.any, run: "./mvnw verify"}]}
  style: {steps: [{run: npx eslint ., continue-on-error: true}]}
`})
	s.SetPolicy("policies: [{name: All, require_unit_test: true, require_lint: true}]")
	s.Settle()
	c := signedIn(t, s, s.Reader)
	c.get("/repos/acme/shop").says("What the workflows run", "CI / style build", "its step has continue-on-error", "“All” requires lint").
		omits("“All” requires unit tests")

	s.Open(nil).Head().Run("CI", sandbox.Jobs{"build": sandbox.Success, "style": sandbox.Success})
	s.Settle()
	c.get("/repos/acme/shop").says("CI / build unit_test", "if its step's condition holds", "“All” requires lint").omits("“All” requires unit tests")
}

func TestAMendedWorkflowShowsThoughThePolicyStays(t *testing.T) {
	t.Parallel()
	const path, workflow = ".github/workflows/ci.yml", "name: CI\non: pull_request\njobs:\n  style: {steps: [{run: %s}]}\n"
	s := servertest.Start(t)
	s.Repo.Commit(sandbox.Files{path: fmt.Sprintf(workflow, "npx eslint . || true")})
	s.SetPolicy("policies: [{name: All, require_lint: true}]")
	s.Settle()
	c := signedIn(t, s, s.Reader)
	c.get("/repos/acme/shop").says("CI / style build", "“All” requires lint")

	s.Repo.Commit(sandbox.Files{path: fmt.Sprintf(workflow, "npx eslint .")})
	c.get("/repos/acme/shop").says("CI / style lint").omits("“All” requires lint")
}
