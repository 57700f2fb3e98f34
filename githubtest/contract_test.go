package githubtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
)

func everyReadWorks(t *testing.T, app installed) {
	t.Helper()
	for _, probe := range app.TryReads(t.Context(), app.repo) {
		if probe.Err != nil || probe.Needs != "" {
			t.Errorf("reading %s: error %v, needs %q", probe.Name, probe.Err, probe.Needs)
		}
		if len(probe.Withheld) > 0 {
			t.Logf("reading %s did without %v", probe.Name, probe.Withheld)
		}
	}
}

func TestEveryReadWorksWithTheManifestsPermissions(t *testing.T) {
	everyReadWorks(t, newTarget(t).install(t, nil))
}

// narrowing asks for installation tokens that have only these permissions.
func narrowing(next http.RoundTripper, permissions map[string]string) http.RoundTripper {
	return roundTripper(func(r *http.Request) (*http.Response, error) {
		if strings.HasSuffix(r.URL.Path, "/access_tokens") {
			body, err := json.Marshal(map[string]map[string]string{"permissions": permissions})
			if err != nil {
				return nil, err
			}
			r = r.Clone(r.Context())
			r.Body, r.ContentLength, r.GetBody = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		}
		return next.RoundTrip(r)
	})
}

func TestEachPermissionIsNeededAndItsLackIsNoticed(t *testing.T) {
	github := newTarget(t)
	manifest, _ := github.manifest(t)
	for permission := range manifest.Permissions {
		// GitHub gives metadata to every token.
		if permission == "metadata" {
			continue
		}
		fewer := maps.Clone(manifest.Permissions)
		delete(fewer, permission)
		app := github.install(t, narrowing(github.transport, fewer))
		if !slices.ContainsFunc(app.TryReads(t.Context(), app.repo), func(probe githost.Probe) bool { return probe.Err != nil }) {
			t.Errorf("no read fails without %s: either it is not needed, or its lack looks like an empty answer", permission)
		}
	}
}

func TestAnAppMadeFromTheManifestHasWhatItAsksFor(t *testing.T) {
	github := newTarget(t)
	manifest, _ := github.manifest(t)
	grant := github.install(t, nil).grant
	if !maps.Equal(grant.Permissions, manifest.Permissions) {
		t.Errorf("the permissions are %v, want %v", grant.Permissions, manifest.Permissions)
	}
	if got, want := slices.Sorted(slices.Values(grant.Events)), slices.Sorted(slices.Values(manifest.Events)); !slices.Equal(got, want) {
		t.Errorf("the events are %v, want %v", got, want)
	}
	if _, err := github.host(t, github.transport).ConvertManifest(t.Context(), "not-a-code"); !errors.Is(err, githost.ErrRefused) {
		t.Errorf("a wrong code gave %v", err)
	}
}

func TestCheckRuns(t *testing.T) {
	app := newTarget(t).install(t, nil)
	pulls, err := app.NewestPulls(t.Context(), app.repo, 1)
	if err != nil || len(pulls) == 0 {
		t.Fatalf("the scratch repository shows no pull request: %v", err)
	}
	pull := pulls[0]
	write := func(id int64, conclusion fact.Conclusion, stamp, summary string) (int64, error) {
		written, err := app.Publish(t.Context(), app.repo, id, &githost.CheckRun{
			Name: checkName, Commit: pull.Head, Conclusion: conclusion, Stamp: stamp, Title: "A test of GitHub", Summary: summary,
		})
		return written.ID, err
	}
	var snapshot *fact.Snapshot
	shows := func(id int64, conclusion fact.Conclusion, stamp string) {
		t.Helper()
		eventually(t, fmt.Sprintf("run %d as %q, with the external id %q", id, conclusion, stamp), func() bool {
			questions := fact.Questions{Pulls: []fact.PullQuestions{{Number: pull.Number, Diff: true}}}
			snapshot, err = app.Read(t.Context(), app.repo, pull.Head, questions)
			must(t, err)
			own := snapshot.Own[checkName]
			return own.ID == id && own.Conclusion == conclusion && own.Stamp == stamp
		})
	}

	first, err := write(0, fact.Unfinished, "created", "It runs.")
	must(t, err)
	shows(first, fact.Unfinished, "created")
	if diff := snapshot.Pulls[0].Diff; !diff.PushesKnown || !slices.ContainsFunc(diff.Pushes, func(p fact.Push) bool { return p.After == pull.Head }) {
		t.Errorf("nothing says who pushed the head: %+v", diff.Pushes)
	}
	_, err = write(first, fact.Failure, "completed", "It failed.")
	must(t, err)
	shows(first, fact.Failure, "completed")

	// A completed run takes the update and stays completed, so a new verdict needs a new run.
	_, err = write(first, fact.Unfinished, "reopened", "It runs again.")
	must(t, err)
	shows(first, fact.Failure, "reopened")
	const mostBytes = 65535
	second, err := write(0, fact.Neutral, "replaced", strings.Repeat("x", mostBytes))
	must(t, err)
	shows(second, fact.Neutral, "replaced")

	if _, err := write(0, fact.Neutral, "too long", strings.Repeat("é", mostBytes/2+1)); !errors.Is(err, githost.ErrRefused) {
		t.Errorf("a summary of too many bytes, though few enough characters, gave %v", err)
	}
}

func TestTheRulesetImportsAndPinsTheCheck(t *testing.T) {
	github := newTarget(t)
	app := github.install(t, nil)
	asAdmin := roundTripper(func(r *http.Request) (*http.Response, error) {
		r.Header.Set("Authorization", "Bearer "+github.adminToken)
		return github.transport.RoundTrip(r)
	})
	var created struct{ ID int64 }
	rulesets := "/repos/" + github.repository + "/rulesets"
	if status := github.call(t, asAdmin, http.MethodPost, rulesets, admin.Ruleset(checkName, github.AppID), &created); status != http.StatusCreated {
		t.Fatalf("importing it gave %d; pinning may need statuses: write", status)
	}
	defer github.call(t, asAdmin, http.MethodDelete, fmt.Sprint(rulesets, "/", created.ID), "", nil)
	eventually(t, "the check as required of this App", func() bool {
		protection, err := app.Protection(t.Context(), app.repo)
		must(t, err)
		return slices.Contains(protection.Checks, githost.RequiredCheck{Name: checkName, App: github.AppID})
	})
}

func TestSigningIn(t *testing.T) {
	github := newTarget(t)
	repo, host := github.install(t, nil).repo, github.host(t, github.transport)
	// GitHub refuses a code under HTTP 200.
	if _, err := github.oauth(t).Exchange(t.Context(), "not-a-code", "not-a-verifier"); !errors.Is(err, githost.ErrRefused) {
		t.Errorf("a wrong code gave %v", err)
	}
	if _, err := host.WithToken("ghu_not_a_token").Self(t.Context()); !errors.Is(err, githost.ErrTokenRejected) {
		t.Errorf("a wrong token gave %v", err)
	}
	person := host.WithToken(github.userToken)
	if self, err := person.Self(t.Context()); err != nil || self.Login == "" || self.Bot {
		t.Errorf("the token is of %+v: %v", self, err)
	}
	access, err := person.RepoAccess(t.Context(), repo)
	must(t, err)
	all, err := person.AllRepoAccess(t.Context())
	must(t, err)
	if listed := all.Repos[repo.ID]; !access.Permission.CanWrite() || listed.Permission != access.Permission {
		t.Errorf("the repository gives %q, and the list %q; want the person's own access in both", access.Permission, listed.Permission)
	}
}
