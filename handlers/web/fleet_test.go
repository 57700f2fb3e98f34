package web_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/handlers/servertest"
)

// awaitPage loads a page until it says a phrase, and no longer refreshes.
func awaitPage(s *servertest.Server, c *client, path, phrase string) (page answer) {
	c.tb.Helper()
	s.Until(path+" says "+phrase, func() bool {
		page = c.get(path)
		return strings.Contains(page.text(), phrase) && page.header.Get("Refresh") == ""
	})
	return page
}

func TestTheFleetShowsAndFiltersWhatIsWrong(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	pinned := sandbox.RequiredCheck{Name: "Madebook", AppID: s.App.Settings.AppID}
	add := func(name, policy string, checks ...sandbox.RequiredCheck) *sandbox.Repo {
		repo := s.NewRepo(s.Org, name)
		repo.Commit(sandbox.Files{config.RepositoryPaths[0]: policy})
		repo.Protect("main", checks...)
		repo.Open(sandbox.Proposal{Author: s.Author}).Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
		return repo
	}
	const tests = "policies: [{name: Tests, require_unit_test: true}]"
	add("sound", tests, pinned)
	add("loose", tests, sandbox.RequiredCheck{Name: "Madebook"})
	add("short", "policies: [{name: Lint, require_lint: true}]", pinned)
	add("typo", "polices: []", pinned)
	add("trial", "mode: preview")
	add("hidden", tests).Grant(sandbox.NoAccess, s.Reader)
	s.Settle()

	c := signedIn(t, s, s.Reader)
	awaitPage(s, c, "/repos", "Anything wrong (5)").says("All (6)", "Enforced Required and pinned Meets the policy",
		"Enforced Required, not pinned", "Required and pinned Falls short", "Preview Not required").omits("acme/hidden")
	for fault, want := range map[string][]string{
		"any": {"loose", "shop", "short", "typo", "trial"}, "not_required": {"shop", "trial"}, "not_pinned": {"loose"},
		"ci": {"short"}, "invalid_policy": {"typo"}, "preview": {"trial"},
	} {
		page := c.get("/repos?fault=" + fault)
		for _, name := range []string{"sound", "loose", "shop", "short", "typo", "trial"} {
			if shown := strings.Contains(page.body, `href="/repos/acme/`+name); shown != slices.Contains(want, name) {
				t.Errorf("the filter %s shows %s: %v", fault, name, shown)
			}
		}
	}
	c.get("/repos?fault=other").is(http.StatusBadRequest)
}

func TestAnImportedRulesetShowsAtOnce(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	c, other := signedIn(t, s, s.Admin), s.Replica()
	c.get("/repos/acme/shop").says("The check is not required")
	awaitPage(s, c, other.URL+"/repos", "Not required (1)")
	s.Repo.Protect("main", sandbox.RequiredCheck{Name: "Madebook", AppID: s.App.Settings.AppID})
	c.get("/repos/acme/shop").says("pinned to this App")
	s.Clock.Advance(3 * time.Second)
	awaitPage(s, c, other.URL+"/repos", "Required and pinned")
}

func TestUnderAnInvalidPolicyNoRuleIsListed(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, servertest.WithPolicy("polices: []"))
	_, mission := tested(t, s, sandbox.Proposal{})
	c := signedIn(t, s, s.Admin)
	c.get("/repos/acme/shop").says("A policy file is invalid").omits("Comes from", "CI is wired", "Checks seen", "has not been read")
	c.get(mission).says("cannot tell what it asks").omits("Nothing is required")
}

func TestASuspendedInstallationIsCalledThat(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	_, mission := tested(t, s, sandbox.Proposal{})
	s.Installation.Suspend()
	s.Settle()
	c := signedIn(t, s, s.Admin)
	for _, path := range []string{"/", "/repos", "/repos/acme/shop", mission} {
		c.get(path).says("Madebook is suspended on acme").omits("not installed")
	}
	signedIn(t, s, s.Stranger).get(mission).omits("acme")
}

func TestARepositoryWhoseWebhookWasLostIsAnnouncedAndRead(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t)
	s.GitHub.RouteAll(sandbox.Drop)
	c := signedIn(t, s, s.Admin)
	s.Settle()
	s.NewRepo(s.Org, "new")
	c.get("/installed")
	c.get("/").says("acme/new will appear in a moment")
	awaitPage(s, c, "/repos", "acme/new Admin access").omits("in a moment")
}
