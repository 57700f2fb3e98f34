package web_test

import (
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
	c := signedIn(t, s, s.Reader)
	c.get("/repos/acme/shop").says("What the workflows run", "CI / style build", "its step has continue-on-error", "“All” requires lint").
		omits("“All” requires unit tests")

	s.Open(nil).Head().Run("CI", sandbox.Jobs{"build": sandbox.Success, "style": sandbox.Success})
	s.Settle()
	c.get("/repos/acme/shop").says("CI / build unit_test", "if its step's condition holds", "“All” requires lint").omits("“All” requires unit tests")
}
