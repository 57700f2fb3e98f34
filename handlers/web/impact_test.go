package web_test

import (
	"net/http"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestThePageShowsAPolicysEffectsOnlyWhereItsReaderCanSee(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	floor := s.NewRepo(s.Org, ".github")
	floor.Grant(sandbox.Read, s.Stranger)
	s.Sweep()
	s.Green()
	change := floor.Open(sandbox.Proposal{Author: s.Author, Files: sandbox.Files{"madebook.yml": "policies: [{name: Tidy, require_lint: true}]"}})
	s.Settle()
	mission, err := s.Store.PullMission(t.Context(), fact.RepoID(floor.ID), change.Number)
	if err != nil {
		t.Fatal(err)
	}
	page := "/missions/" + string(mission.ID)
	signedIn(t, s, s.Reader).get(page).is(http.StatusOK).says("would shut: 1 of 1.", "acme/shop#1")
	signedIn(t, s, s.Stranger).get(page).is(http.StatusOK).says("There is no other open pull request").omits("shop")
}
