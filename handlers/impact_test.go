package handlers_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func tested(s *servertest.Server, repo *sandbox.Repo, file string) *sandbox.Pull {
	pull := repo.Open(sandbox.Proposal{Author: s.Author, Files: sandbox.Files{file: time.Now().String()}})
	pull.Head().Run("CI", sandbox.Jobs{"test": sandbox.Success})
	return pull
}

func TestAChangeToAPolicySaysWhatItWouldDo(t *testing.T) {
	t.Parallel()
	const base = "policies:\n  - {name: Tests, require_unit_test: true}\n"
	s := servertest.Start(t, servertest.WithPolicy(base+"  - {name: Docs, when: {paths: docs/}, require_lint: true}"))
	s.Repo.Commit(sandbox.Files{"ledger/old.go": "untouched by any pull request"})
	for _, file := range []string{"pay/a.go", "web/a.go"} {
		merged := tested(s, s.Repo, file)
		s.Await(merged, sandbox.Success)
		s.Settle()
		s.Clock.Advance(time.Minute)
		merged.Merge(s.Admin)
	}
	s.Await(tested(s, s.Repo, "pay/b.go"), sandbox.Success)
	tested(s, s.Repo, "docs/guide.md")
	tested(s, s.Repo, "web/b.go")
	s.Settle()

	change := s.Open(sandbox.Files{".github/madebook.yml": base + `  - {name: Money, when: {paths: [pay/, ledger/, biling/, "!pay/vendor/"]}, require_human_review: true}`})
	s.Settle()
	s.Clock.Advance(time.Minute)
	s.Await(change, sandbox.InProgress,
		"would shut: 1 of 3.\n  - Pull request #3: ",
		"would open: 1 of 3.\n  - Pull request #4\n",
		"held: 1 of 2. Today's policy would hold 0.\n  - Pull request #1: ",
		"match no file in this repository:\n  - `!pay/vendor/`\n  - `biling/`\n\n")

	s.Await(tested(s, s.Repo, "pay/c.go"), sandbox.Success)
	change.Label("again")
	s.Settle()
	s.Clock.Advance(time.Minute)
	s.Await(change, sandbox.InProgress, "would shut: 2 of 4.")
	listings := slices.DeleteFunc(s.GitHub.Calls(), func(call sandbox.Call) bool { return !strings.Contains(call.Path, "/git/trees/") })
	if len(listings) != 1 {
		t.Errorf("the files were listed %d times", len(listings))
	}

	change.Push(s.Author, sandbox.Files{".github/madebook.yml": "polices: []"})
	if invalid := s.Await(change, sandbox.Failure); strings.Contains(invalid.Summary, "would do") {
		t.Errorf("an invalid draft shows the effects of an earlier one: %s", invalid.Summary)
	}
}

func TestTheCheckOfAnOrganisationsPolicyShowsNothingOfAPrivateRepository(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	floor, site := s.NewRepo(s.Org, ".github"), s.NewRepo(s.Org, "site")
	site.MakePublic()
	floor.Commit(sandbox.Files{"madebook.yml": "policies: [{name: Tests, require_unit_test: true}]"})
	s.Sweep()
	s.Await(tested(s, site, "index.go"), sandbox.Success)
	s.Await(tested(s, s.Repo, "takeover/plan.go"), sandbox.Success)

	draft := "policies: [{name: Tests, require_lint: true}, {name: Probe, when: {paths: [takeover/, index.go]}, require_browser: true}]"
	change := floor.Open(sandbox.Proposal{Author: s.Author, Files: sandbox.Files{"madebook.yml": draft}})
	s.Settle()
	s.Clock.Advance(time.Minute)
	check := s.Await(change, sandbox.InProgress, "would shut: 1 of 1.\n  - `acme/site#1`",
		"any of those pull requests changed:\n  - `takeover/`\n\n", "only public repositories")
	if strings.Contains(check.Summary, "shop") {
		t.Errorf("it names a private repository: %s", check.Summary)
	}
}
