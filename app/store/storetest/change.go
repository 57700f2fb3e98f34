package storetest

import (
	"fmt"
	"time"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/gate/completion"
)

var (
	author   = gate.Account{ID: 1, Login: "alice"}
	reviewer = gate.Account{ID: 2, Login: "bob"}
	jobs     = []string{"test", "lint", "typecheck", "e2e", "build", "codeql"}
)

// change is one made-up pull request. Its first commit was superseded by its head.
type change struct {
	decide.Facts
	serial int64
	at     time.Time
	first  gate.SHA
}

// newChange makes a pull request that shipped or, if open, one that is ready, lacks its review, failed a test that was reported to pass, or is still testing.
func newChange(repo fact.Repo, serial, number int, at time.Time, open bool) *change {
	c := &change{serial: int64(serial) * 100, at: at, first: hash("first", serial)}
	head, second := hash("head", serial), fact.At(at)
	c.Pull = fact.Pull{
		Number: number, State: fact.Open, Title: fmt.Sprint("Handle refunds in region ", serial), Author: author,
		Head: head, HeadRef: fmt.Sprint("change-", number), BaseRef: repo.DefaultBranch, UpdatedAt: second, HeadSince: second,
	}
	c.Mission = fact.Mission{
		ID: fact.MissionID(hash("mission", serial)[:16]), Repo: repo.ID, Number: number, Branch: c.Pull.HeadRef, Title: c.Pull.Title, Commit: head,
		Claimed: true, Reported: true, CreatedAt: at, ChangedAt: at,
	}
	tests, reviewed := fact.Success, head
	switch plight := serial / 7 % 4; {
	case !open:
		c.Pull.State, c.Pull.MergedAt, c.Pull.MergedBy, c.Pull.MergeCommit = fact.Merged, second+1800, reviewer, hash("merge", serial)
	case plight == 1:
		reviewed = c.first
	case plight == 2:
		tests = fact.Failure
	case plight == 3:
		tests = fact.Unfinished
	}
	c.Reviews = []fact.Review{{ID: c.serial, Author: reviewer, State: fact.Approved, Commit: reviewed, Base: c.Pull.BaseRef, SubmittedAt: second + 900, Witnessed: true}}
	diff := fact.Diff{
		DiffKey: fact.DiffKey{Number: number, Head: head, BaseRef: c.Pull.BaseRef}, Size: fact.Size{Files: 4, Lines: 120, Commits: 2}, ArrivedAt: second,
		Paths: []string{"billing/refund.go", "billing/refund_test.go", fmt.Sprintf("billing/region%d.go", serial), "docs/refunds.md"},
	}
	for _, sha := range []gate.SHA{c.first, head} {
		diff.Commits = append(diff.Commits, gate.Commit{SHA: sha, Author: gate.Identity{Account: author}, Committer: gate.Identity{Account: author}})
	}
	c.Diff = &decide.Diff{Diff: diff, Files: gate.NewFiles(diff.Paths)}
	c.Commit = &decide.Commit{
		Repo: repo, SHA: head, Now: at.Add(time.Hour), Policy: decide.NewPolicy(repo, decide.Source{}, decide.Source{}, false),
		Reading: &fact.Reading{CommittedAt: second, FirstSuiteAt: second, Pulls: map[int]fact.PullReading{number: {
			BaseRef: c.Pull.BaseRef, Target: c.Pull.BaseRef, Protected: true, Size: diff.Size, Reviewers: map[int64]fact.Permission{c.serial: fact.WriteAccess},
		}}},
	}
	c.CI = c.ci(c.serial+50, tests)
	c.Clauses = []gate.Clause{{Type: gate.ProofClause, Proof: gate.Lint, From: "the API"}, {Type: gate.ScopeClause, Scope: []string{"billing/", "docs/"}, From: "the API"}}
	c.Entries = append(c.reports(head), fact.Entry{Commit: head, At: at, Issuer: "robot", Completion: &completion.Event{
		Stage: completion.Build, Time: at, Claimed: "completed", Terminal: true, Status: gate.Passed, Detail: "Tokens used: 250000.",
	}})
	return c
}

func hash(of string, serial int) gate.SHA {
	digest := fact.Digest(of, fmt.Sprint(serial))
	return gate.SHA(digest + digest[:8])
}

func (c *change) ci(id int64, tests fact.Conclusion) fact.CI {
	second, address := fact.At(c.at), fmt.Sprintf("https://github.example/%s/actions/runs/%d", c.Repo.FullName(), id)
	ci := fact.CI{Workflows: []fact.Workflow{{ID: id, Suite: id, Definition: 1, Name: "CI", Trigger: "pull_request", Attempt: 1, Conclusion: tests, URL: address, UpdatedAt: second + 300}}}
	for i, name := range jobs {
		ci.Runs = append(ci.Runs, fact.Run{
			ID: id + int64(i), Suite: id, App: fact.ActionsApp, Name: name, Conclusion: fact.Success, URL: fmt.Sprint(address, "/job/", i), StartedAt: second, CompletedAt: second + 240,
		})
	}
	ci.Runs[0].Conclusion = tests
	return ci
}

func (c *change) reports(sha gate.SHA) []fact.Entry {
	var entries []fact.Entry
	for _, sent := range []fact.Report{
		{Kind: gate.UnitTest, Label: "go test", Status: gate.Passed, Counts: &gate.Counts{Passed: 412, Total: 415}, Detail: "Three tests need a network and were skipped."},
		{Kind: gate.Lint, Label: "golangci-lint", Status: gate.Passed},
		{Kind: gate.Browser, Label: "playwright", Status: gate.Unavailable, UnavailableReason: "There is no browser here."},
	} {
		entries = append(entries, fact.Entry{Commit: sha, At: c.at, Issuer: "robot", Report: &sent})
	}
	return entries
}

// store decides the change, and adds every row that the server would have written for it.
func (c *change) store(rows *loader) fact.Mission {
	repo, mission, pull, millis := c.Repo.ID, c.Mission, c.Pull, c.at.UnixMilli()
	decision := decide.Pull(&c.Facts)
	verdict := &decision.Verdict
	mission.Summary = fact.Summary{State: decide.State(mission, pull, verdict.Passes()), Outcome: verdict.Outcome, Headline: report.Title(verdict)}
	mission.Attention = report.Attention(mission.State, report.Progress{Opened: true, CheckPasses: verdict.Passes()}, verdict)

	mission.Reviewers = decide.WaitingFor(&c.Facts, verdict)
	rows.add("missions id repo_id number branch title sha claimed reported created_at changed_at state outcome headline attention disposition urgency body author asked excluded",
		mission.ID, repo, pull.Number, mission.Branch, mission.Title, c.SHA, 1, 1, millis, millis, mission.State, mission.Outcome, mission.Headline,
		mission.Attention.Type, mission.Attention.Disposition, mission.Attention.Urgency, mission.Attention.Body,
		pull.Author.Login, mission.Reviewers.Asked, mission.Reviewers.Excluded)
	rows.add("pulls repo_id number head state settled_at data", repo, pull.Number, c.SHA, pull.State, millis, encode(pull))
	diff := encode(c.Diff.Diff)
	rows.add("diffs repo_id number head base_ref digest seen_at data", repo, pull.Number, c.SHA, pull.BaseRef, fact.Digest(diff), millis, diff)
	for _, clause := range c.Clauses {
		rows.add("clauses mission_id digest signed data", mission.ID, fact.Digest(clause.Key(), clause.From), 0, encode(clause))
	}
	for _, entry := range append(c.reports(c.first), c.Entries...) {
		rows.add("entries mission_id sha nonce at data", mission.ID, entry.Commit, "", millis, encode(entry))
	}
	addFacts := func(subject string, items []fact.Item) {
		for _, item := range items {
			version := item.Version()
			rows.add("facts repo_id subject type id rank gist seen_at data", repo, subject, version.Type, version.ID, version.Rank, version.State, millis, encode(item))
		}
	}
	addFacts(string(c.first), c.ci(c.serial, fact.Failure).Items())
	addFacts(string(c.SHA), c.CI.Items())
	addFacts(fmt.Sprint("#", pull.Number), fact.AppendItems(nil, c.Reviews))
	for i, sha := range []gate.SHA{c.first, c.SHA} {
		shown, live := gate.Failure, 0
		if sha == c.SHA {
			shown = verdict.Outcome
		}
		if sha == c.SHA && pull.State == fact.Open {
			live = 1
		}
		rows.add("mission_commits mission_id sha at", mission.ID, sha, millis+int64(i))
		rows.add("readings repo_id sha read_at data", repo, sha, millis, encode(c.Reading))
		rows.add("work repo_id name installation_id live shown read_at finished_at state",
			repo, sha, Installation, live, shown, millis, millis, encode(fact.Checks{Enforced: fact.Published{Outcome: shown, Since: c.at}}))
	}

	decided := &fact.Decided{Commit: c.SHA, Since: c.at, Verdict: report.Freeze(verdict), Check: verdict.Outcome, Contract: decision.Contract.Clauses}
	if pull.State == fact.Open {
		green := 0
		if verdict.Passes() {
			green = 1
		}
		rows.add("decisions mission_id green data", mission.ID, green, encode(decided))
		return mission
	}
	rows.addRecord(repo, fact.MergeRecord{
		Mission: mission.ID, Repository: c.Repo.FullName(), PullRequest: pull.Number, Title: pull.Title, Author: author, Base: pull.BaseRef, Head: c.SHA,
		MergeCommit: pull.MergeCommit, MergedBy: pull.MergedBy, MergedAt: pull.MergedAt.Time(), PastShutGate: !verdict.Passes(), Decided: decided,
	})
	return mission
}
