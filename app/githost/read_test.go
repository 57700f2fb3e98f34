package githost_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// These tests cover answers that the sandbox never gives, by writing them out.

const head = gate.SHA("1111111111111111111111111111111111111111")

var updated = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// answers are the parts of GitHub's answers that a test varies.
type answers struct {
	// pull holds fields of the pull request; with none, GitHub does not have it.
	pull, suites, errors string
	// rest maps the end of a path to its answer.
	rest map[string]string
	// age is how long ago the pull request last changed.
	age time.Duration
	// patches asks for them.
	patches bool
}

func (a answers) read(t *testing.T) (*fact.Snapshot, error) {
	t.Helper()
	pull := "null"
	if a.pull != "" {
		pull = fmt.Sprintf(`{"pullRequest":{"number":7,"state":"OPEN","headRefOid":%q,"baseRefName":"main","updatedAt":%q,%s}}`, head, updated.Format(time.RFC3339), a.pull)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for end, answer := range a.rest {
			if strings.HasSuffix(r.URL.Path, end) {
				_, _ = io.WriteString(w, answer)
				return
			}
		}
		if strings.HasSuffix(r.URL.Path, "/activity") {
			_, _ = io.WriteString(w, "[]")
			return
		}
		if r.URL.Path != "/graphql" {
			t.Errorf("unexpected call to %s", r.URL)
		}
		_, _ = fmt.Fprintf(w, `{"errors":[%s],"data":{"policies":{"databaseId":1,"nameWithOwner":"acme/shop","defaultBranchRef":{"name":"main"}},
			"commit":{"commit":{"checkSuites":{"nodes":[%s]}}},"pull0":%s,"pull":%[3]s}}`, a.errors, a.suites, pull)
	}))
	defer server.Close()
	host, err := githost.New(githost.Options{RESTURL: server.URL, GraphQLURL: server.URL + "/graphql", Now: func() time.Time { return updated.Add(a.age) }})
	if err != nil {
		t.Fatal(err)
	}
	return host.WithToken("token").Read(t.Context(), fact.Repo{ID: 1, Owner: "acme", Name: "shop"}, head, fact.Questions{Pulls: []fact.PullQuestions{{Number: 7, Diff: true, Patches: a.patches}}})
}

func (a answers) mustRead(t *testing.T) *fact.Snapshot {
	t.Helper()
	snapshot, err := a.read(t)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot
}

const (
	oneFile     = `"changedFiles":1,"files":{"nodes":[{"path":"a.go","changeType":"ADDED"}]}`
	renamedFile = `"changedFiles":1,"files":{"nodes":[{"path":"src/card.go","changeType":"RENAMED"}]}`
)

func listed(name string, from gate.SHA) map[string]string {
	return map[string]string{"/files": fmt.Sprintf(`[{"filename":%q,"previous_filename":"payments/card.go","status":"renamed","contents_url":"contents?ref=%s"}]`, name, from)}
}

func TestARenamedFileHasBothNames(t *testing.T) {
	t.Parallel()
	diff := answers{pull: renamedFile, rest: listed("src/card.go", head)}.mustRead(t).Pulls[0].Diff
	if want := []string{"src/card.go", "payments/card.go"}; !slices.Equal(diff.Paths, want) || diff.PathsCapped {
		t.Errorf("paths are %q, capped %t; want %q", diff.Paths, diff.PathsCapped, want)
	}
}

func TestAFileListThatMayLagIsNotKept(t *testing.T) {
	t.Parallel()
	for name, each := range map[string]struct {
		answers
		cappedLater bool
	}{
		"of an earlier head":   {answers{pull: renamedFile, rest: listed("src/card.go", "2222")}, false},
		"of other files":       {answers{pull: renamedFile, rest: listed("src/other.go", head)}, true},
		"that was not counted": {answers{pull: `"changedFiles":0`, rest: listed("src/card.go", head)}, true},
	} {
		if _, err := each.read(t); !errors.Is(err, githost.ErrMoved) {
			t.Errorf("a list %s, just after a change: %v", name, err)
		}
		each.age = timing.MaxLag
		if diff := each.mustRead(t).Pulls[0].Diff; diff.PathsCapped != each.cappedLater {
			t.Errorf("a list %s, later: capped is %t", name, diff.PathsCapped)
		}
	}
}

func TestThePatchesOfAnEarlierHeadNeverPassForThisOnes(t *testing.T) {
	t.Parallel()
	for from, known := range map[gate.SHA]bool{head: true, "2222": false} {
		diff := answers{pull: renamedFile, rest: listed("src/card.go", from), age: time.Hour, patches: true}.mustRead(t).Pulls[0].Diff
		if (diff.Patches != "") != known {
			t.Errorf("listed from %s, the digest is %q", from, diff.Patches)
		}
	}
}

func TestCommitsNameEveryoneBehindThem(t *testing.T) {
	t.Parallel()
	const merge = `"messageHeadline":"Merge branch 'main' into change","parents":{"totalCount":2}`
	got := answers{pull: oneFile + `,"commits":{"nodes":[
		{"commit":{"oid":"a","signature":{"isValid":true},` + merge + `,"authors":{"nodes":[
			{"email":"bot@example.test","user":{"login":"renovate[bot]","databaseId":1}},{"email":"noreply@anthropic.com","user":null}]}}},
		{"commit":{"oid":"b","signature":{"isValid":true,"wasSignedByGitHub":true},` + merge + `}}]}`}.mustRead(t).Pulls[0].Diff.Commits
	want := []gate.Commit{
		{
			SHA: "a", Verified: true, CoAuthors: []gate.Identity{{Email: "noreply@anthropic.com"}},
			Author: gate.Identity{Account: gate.Account{ID: 1, Login: "renovate[bot]", Bot: true}, Email: "bot@example.test"},
		},
		{SHA: "b", Verified: true, ByGitHub: true, BranchUpdate: true},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("commits are %+v\nwant %+v", got, want)
	}
}

func TestAStackIsHeldToItsBase(t *testing.T) {
	t.Parallel()
	reading := answers{
		pull: oneFile + `,"stack":{"baseRefName":"release/1"}`, rest: map[string]string{"/branches/release/1": `{"protected":true}`},
	}.mustRead(t).Reading.Pulls[7]
	if reading.Target != "release/1" || !reading.Protected {
		t.Errorf("the target is %s, protected %t", reading.Target, reading.Protected)
	}
}

func TestAPrivateAppIsNamedByREST(t *testing.T) {
	t.Parallel()
	runs := answers{
		pull:   oneFile,
		suites: `{"databaseId":5,"app":null,"checkRuns":{"nodes":[{"databaseId":6,"name":"test","status":"COMPLETED","conclusion":"FAILURE"}]}}`,
		errors: `{"type":"FORBIDDEN","path":["commit","commit","checkSuites","nodes",0,"app"]}`,
		rest:   map[string]string{"/check-suites": `{"check_suites":[{"id":5,"app":{"id":9,"slug":"in-house-ci"}}]}`},
	}.mustRead(t).CI.Runs
	if want := []fact.Run{{ID: 6, Suite: 5, App: "in-house-ci", Name: "test", Conclusion: fact.Failure}}; !slices.Equal(runs, want) {
		t.Errorf("runs are %+v, want %+v", runs, want)
	}
}

func TestErrorsUnderHTTP200(t *testing.T) {
	t.Parallel()
	if _, err := (answers{pull: oneFile, errors: `{"message":"Something went wrong","path":["pull0","pullRequest","reviews"]}`}).read(t); err == nil {
		t.Error("partial data was taken for an answer")
	}
	// Only a repository that does not exist means that the organisation has no policy.
	if _, err := (answers{pull: oneFile, errors: `{"type":"FORBIDDEN","path":["organisation"]}`}).read(t); !errors.Is(err, githost.ErrRefused) {
		t.Errorf("a withheld policy: %v", err)
	}
	deleted := answers{errors: `{"type":"NOT_FOUND","path":["pull0","pullRequest"]}`}.mustRead(t)
	if !slices.Equal(deleted.Missing, []int{7}) || len(deleted.Pulls) != 0 {
		t.Errorf("a deleted pull request gave %+v", deleted)
	}
}
