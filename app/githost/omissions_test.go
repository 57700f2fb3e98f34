package githost

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/fact/facttest"
)

// The tests in this file fail when a new field is left out somewhere. CONTRIBUTING.md has the whole path.

func TestEveryQuestionIsAsked(t *testing.T) {
	t.Parallel()
	askedLater := map[string]string{
		"People": "searchTeam", "Statuses": "readStatuses", "Pulls.Patches": "readDiff",
		"RecentCI": "RecentCI", "DisabledWorkflows": "DisabledWorkflows",
		"Pulls.CheckRequired": "requiresCheck",
	}
	ask := func(questions fact.Questions) string {
		q := (&read{Client: &Client{host: &Host{}}, questions: questions}).query()
		return fmt.Sprint(q.fields.String(), q.variables)
	}
	all := ask(facttest.Full[fact.Questions]())
	for path, fewer := range facttest.EachLacking[fact.Questions]() {
		if ask(fewer) == all && askedLater[path] == "" {
			t.Errorf("the query ignores Questions.%s: ask it there, or name here the function that does", path)
		}
	}
}

func TestTheSweepUsesEveryFieldThatItFetches(t *testing.T) {
	t.Parallel()
	const otherApp, ownApp = 2, 1
	full := facttest.Full[pullSummary]()
	for path, other := range facttest.EachLacking[pullSummary]() {
		paging := strings.Contains(path, ".PageInfo.") || strings.HasSuffix(path, ".TotalCount")
		if !paging && other.listed(otherApp) == full.listed(otherApp) && other.listed(ownApp) == full.listed(ownApp) {
			t.Errorf("the fingerprint ignores %s", path)
		}
	}
}

// How the sweep notices a change that no fingerprint shows.
const (
	fixed        = "it never changes under one head"
	derived      = "Madebook works it out from other facts"
	sweptPeople  = "the sweep reads the teams and access behind green gates"
	sweptInTurn  = "only the slow rereading of every gate finds it"
	viaUpdatedAt = "updatedAt"
)

// noticedBy names, for each fact of a read, the field of the fingerprint that changes with it, or one of the above.
var noticedBy = map[string]string{
	"Pull.Number": "number", "Pull.State": viaUpdatedAt, "Pull.Draft": "isDraft", "Pull.Title": "title",
	"Pull.Body": viaUpdatedAt, "Pull.Author": fixed, "Pull.Labels": "labels", "Pull.Head": "headRefOid",
	"Pull.HeadRef": viaUpdatedAt, "Pull.BaseRef": "baseRefName", "Pull.Fork": fixed, "Pull.UpdatedAt": viaUpdatedAt,
	"Pull.Tenure": derived, "Pull.Edited": derived, "Pull.HeadSince": derived, "Pull.Pushes": "headRefOid",
	"Pull.MergedAt": viaUpdatedAt, "Pull.MergedBy": viaUpdatedAt, "Pull.MergeCommit": viaUpdatedAt,
	"Pull.Reopened": viaUpdatedAt,

	"PullSnapshot.Reviews": "latestOpinionatedReviews", "PullSnapshot.Clauses": derived,
	"PullSnapshot.Diff": "headRefOid", "PullSnapshot.Pull": viaUpdatedAt, "PullSnapshot.Fingerprint": derived,

	"PullSnapshot.BaseCommit": fixed, "Reading.Pipeline": fixed, "PullReading.Manifests": fixed,

	"CI.Runs": "checkRunCountsByState", "CI.Workflows": "checkSuites", "CI.Statuses": "status",

	"Reading.CommittedAt": fixed, "Reading.FirstSuiteAt": "checkSuites", "Reading.OwnSuiteLate": derived,
	"Reading.PolicyFiles": fixed, "Reading.Pulls": "number", "Reading.Queue": "mergeQueueEntry",
	"Reading.Teams": sweptPeople, "Reading.Access": sweptPeople, "Reading.Writers": sweptPeople,
	"Reading.Denied": sweptInTurn, "Reading.Accounts": sweptInTurn,

	"PullReading.BaseRef": "baseRefName", "PullReading.Target": "stack", "PullReading.Protected": "baseRef",
	"PullReading.ForcePushedAt": viaUpdatedAt, "PullReading.Size": sweptInTurn, "PullReading.Reviewers": "writersOnly",
	"PullReading.BaseReports": sweptInTurn,
	"PullReading.CodeOwners":  sweptInTurn, "PullReading.Issues": sweptInTurn,
	"PullReading.CheckRequired": "rules{totalCount}", "PullReading.LabelledBy": viaUpdatedAt,
	"PullReading.Commands": viaUpdatedAt, "PullReading.RetargetedAt": viaUpdatedAt, "PullReading.ReopenedAt": viaUpdatedAt,
}

func TestTheSweepNoticesALostChangeToEveryFact(t *testing.T) {
	t.Parallel()
	for _, facts := range []any{fact.Pull{}, fact.PullSnapshot{}, fact.CI{}, fact.Reading{}, fact.PullReading{}} {
		kind := reflect.TypeOf(facts)
		for field := range kind.Fields() {
			switch name := kind.Name() + "." + field.Name; noticedBy[name] {
			case fixed, derived, sweptPeople, sweptInTurn:
			case "":
				t.Errorf("say in noticedBy how the sweep notices a lost change to fact.%s", name)
			default:
				if !strings.Contains(fingerprintFields+Server{}.stackField(), noticedBy[name]) {
					t.Errorf("%s rests on %s, which the fingerprint does not fetch", name, noticedBy[name])
				}
			}
		}
	}
}
