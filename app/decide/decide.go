// Package decide turns raw facts and a policy into evidence, and that into a
// verdict. It is pure, and the check, the API, the MCP tools, the pages and the
// command line all go through it.
package decide

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// listedCommits is how many commits GitHub lists for a pull request.
const listedCommits = 250

// teamsAskedAhead bounds the teams that a first read asks about before it is known which policies fire.
const teamsAskedAhead = 10

// Commit is what is known about one commit, whichever pull requests have it as their head.
type Commit struct {
	Repo fact.Repo
	SHA  gate.SHA
	// Policy is nil until it has been read.
	Policy *Policy
	CI     fact.CI
	// Reading is nil until the commit has been read.
	Reading *fact.Reading
	// Revocations are those that Reading may lag.
	Revocations []fact.AccessRevocation
	Now         time.Time
}

// Diff is a stored diff with its files ready for matching.
type Diff struct {
	fact.Diff
	Files *gate.Files
}

// Facts is everything that the verdict on one pull request rests on. A mission
// that has none yet stands in with a Pull whose Number is 0.
type Facts struct {
	*Commit
	Pull    fact.Pull
	Reviews []fact.Review
	// Diff is nil until it has been read.
	Diff *Diff
	// Seen holds the diffs that reviews on other heads and bases were given on.
	Seen       map[fact.DiffKey]*Diff
	CodeOwners *gate.CodeOwners
	// Drafts are the policy files that the change edits, as it leaves them.
	Drafts  []*PolicyFile
	Mission fact.Mission
	Clauses []gate.Clause
	// Entries are the mission's entries on this commit, oldest first.
	Entries []fact.Entry
	// Past are the mission's earlier commits that may hold a false claim, newest first.
	Past []PastCommit
	// Queued is nil unless this head has been in the merge queue.
	Queued *Queued
	// Impact is what its change to a policy would do; nil until that is worked out. It is shown, and decides nothing.
	Impact *fact.Impact
}

// Decision is a verdict with what it needs to be trusted.
type Decision struct {
	Verdict  gate.Verdict
	Contract gate.Contract
	// Rules are those that were applied; nil if NotLoaded.
	Rules *gate.Rules
	// Preview, when set, says why the gate is not enforced.
	Preview string
	// NotLoaded is set when too little is known for any verdict. Incomplete is set when a
	// read could improve it: until then, what is unknown counts against the change.
	NotLoaded, Incomplete bool
	// Unconfirmable is set while a signature counts whose author may just have lost the right to give it.
	Unconfirmable bool
	// Questions are what a read must ask to complete or confirm the verdict.
	Questions fact.Questions
}

// notLoaded keeps the gate shut until a read has answered the questions.
func (d Decision) notLoaded() Decision {
	d.NotLoaded, d.Incomplete, d.Verdict.Outcome = true, true, gate.InProgress
	return d
}

// Pull decides the gate of one pull request, or of a mission that has none yet.
func Pull(facts *Facts) Decision {
	pull := facts.Pull
	asks := fact.PullQuestions{Number: pull.Number, Target: pull.BaseRef}
	decision := Decision{Questions: fact.Questions{People: facts.people(), Statuses: len(facts.CI.Statuses) > 0}}
	reading, read := facts.reading()
	if read {
		asks.Target = reading.Target
	}
	if facts.Policy != nil {
		asks.Patches, asks.CodeOwners = facts.Policy.Rules.Reviews.KeepIfUnchanged, facts.Policy.codeOwners
		decision.Preview = preview(facts, reading, read)
	}
	opened := pull.Number != 0
	resized := opened && read && facts.Diff != nil && facts.Diff.Size != reading.Size
	asks.Diff = facts.Diff == nil || resized
	ownersUnread := opened && asks.CodeOwners && reading.CodeOwners == nil
	if facts.Policy == nil || !read || asks.Diff || ownersUnread {
		if facts.Policy != nil {
			decision.Questions.Teams = facts.Policy.teams[:min(len(facts.Policy.teams), teamsAskedAhead)]
		}
		decision.Questions.Pulls = []fact.PullQuestions{asks}
		return decision.notLoaded()
	}

	rules := facts.Policy.Rules
	people := newReviewers(facts, rules, reading)
	ci := readCI(facts.Commit, rules, pull.Number, pull.Author)
	reviews, objections := people.reviews()
	reports, stages := Reports(facts.Repo, pull.Number, facts.Entries)
	decision.Rules, decision.Contract = rules, people.contract()
	decision.Verdict = gate.Evaluate(&gate.Case{
		Rules: rules, Change: facts.change(rules, people.roster, reading.Target), Contract: decision.Contract, CodeOwners: facts.CodeOwners,
		Blockers: slices.Concat(facts.Policy.blockers(facts), facts.denied(pull.Body.Closes), secretContracts(reading.Issues), objections, stages),
		Waiver:   people.waiver(), OwnersAbsent: people.ownersAbsent,
		Record: gate.Record{Evidence: slices.Concat(ci.evidence, reviews, reports), Workflows: ci.workflows, PushedAt: pull.HeadSince.Time(), Now: facts.Now},
	})
	people.explain(&decision.Verdict)
	facts.addAgentTrail(&decision.Verdict)

	decision.Unconfirmable = people.mayLag(reviews)
	patchesUnread := asks.Patches && !facts.Diff.PatchesAsked
	// The next read tries again for what GitHub did not show, but none is made just for that.
	partial := !facts.Diff.PushesKnown || facts.Diff.LacksHead()
	asks.Diff = patchesUnread || partial
	decision.Questions.Add(fact.Questions{Pulls: []fact.PullQuestions{asks}, Teams: people.roster.Asked(), Access: people.access, Writers: people.writers})
	unread := patchesUnread || people.incomplete || people.roster.Incomplete()
	decision.Incomplete = opened && unread
	ci.steps.addTo(&decision)
	if people.objectorUnknown && decision.Verdict.Outcome != gate.Failure && decision.Verdict.Waiver == nil {
		decision.NotLoaded, decision.Verdict.Outcome = true, gate.InProgress
	}
	return decision
}

// reading is the last read of the pull request, if it was of this head and base.
func (f *Facts) reading() (fact.PullReading, bool) {
	if f.Pull.Number == 0 {
		return fact.PullReading{Target: f.Repo.DefaultBranch}, true
	}
	if f.Reading == nil {
		return fact.PullReading{}, false
	}
	reading, found := f.Reading.Pulls[f.Pull.Number]
	return reading, found && reading.BaseRef == f.Pull.BaseRef
}

const previewMode = "The policy is in preview for this repository."

func preview(facts *Facts, reading fact.PullReading, read bool) string {
	switch {
	case facts.Policy.Rules.Preview:
		return previewMode
	case read && !reading.Protected && reading.Target != facts.Repo.DefaultBranch:
		return fmt.Sprintf("The base branch %s is neither the default branch nor protected.", reading.Target)
	default:
		return ""
	}
}

func (f *Facts) change(rules *gate.Rules, roster *gate.Roster, target string) *gate.Change {
	change := &gate.Change{
		Repository: f.Repo.FullName(), Title: f.Pull.Title, Base: target, Head: f.Pull.HeadRef, Fork: f.Pull.Fork,
		Labels: f.Pull.Labels, Author: f.Pull.Author,
		Files: f.Diff.Files, FilesCapped: f.Diff.PathsCapped, ChangedLines: f.Diff.Size.Lines,
		Commits: f.Diff.Commits, CommitsCapped: f.Diff.Size.Commits > listedCommits || !f.Diff.ListsEveryCommit(),
		Agent: classify.IsAgentAccount(f.Pull.Author, rules), AgentReported: f.Mission.Reported, Roster: roster,
	}
	if f.Diff.PathsCapped && f.Diff.Size.Files == 0 {
		// GitHub gave up counting, which it does for a very large change.
		change.ChangedLines = math.MaxInt32
	}
	for _, commit := range f.Diff.Commits {
		change.Agent = change.Agent || slices.ContainsFunc(identities(commit), func(who gate.Identity) bool { return classify.IsAgentIdentity(who, rules) })
	}
	isAgent := func(pusher gate.Account) bool { return classify.IsAgentAccount(pusher, rules) }
	change.Agent = change.Agent || f.pushedBy(isAgent) != ""
	return change
}

func identities(commit gate.Commit) []gate.Identity {
	return append([]gate.Identity{commit.Author, commit.Committer}, commit.CoAuthors...)
}

// people lists everyone whose teams or access could change the verdict.
func (f *Facts) people() []string {
	accounts := []gate.Account{f.Pull.Author}
	for _, review := range f.Reviews {
		accounts = append(accounts, review.Author)
	}
	for _, entry := range f.Entries {
		accounts = append(accounts, entry.By)
	}
	for _, clause := range f.Clauses {
		accounts = append(accounts, clause.By)
	}
	if f.Diff != nil {
		for _, commit := range f.Diff.Commits {
			for _, who := range identities(commit) {
				accounts = append(accounts, who.Account)
			}
		}
	}
	var logins []string
	for _, account := range accounts {
		if account.Login != "" {
			logins = append(logins, strings.ToLower(account.Login))
		}
	}
	slices.Sort(logins)
	return slices.Compact(logins)
}

// denied turns what GitHub withheld into blockers. Teams answer for themselves, in the requirements that name them.
func (c *Commit) denied(closesIssues bool) []gate.Blocker {
	if c.Reading == nil {
		return nil
	}
	var blockers []gate.Blocker
	for _, permission := range c.Reading.Denied {
		if permission != "issues" || closesIssues {
			blockers = append(blockers, gate.Blocker{
				Type: gate.MissingPermission, Reason: &gate.Reason{Code: gate.PermissionDenied, Name: permission},
			})
		}
	}
	return blockers
}

// State is how far a mission has come, given whether the check on its commit passes.
func State(mission fact.Mission, pull fact.Pull, passes bool) gate.MissionState {
	proposed := pull.Number != 0 && !pull.Draft
	switch {
	case pull.State == fact.Merged:
		return gate.Shipped
	case pull.State == fact.Closed:
		return gate.Abandoned
	case !mission.Claimed && !proposed:
		return gate.Implementing
	case passes && pull.Number != 0:
		return gate.ReadyToShip
	default:
		return gate.Verifying
	}
}
