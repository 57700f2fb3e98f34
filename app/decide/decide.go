// Package decide turns raw facts and a policy into evidence, and that into a
// verdict. It is pure, and the check, the API, the MCP tools, the pages and the
// command line all go through it.
package decide

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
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
	// OwnDefinitions are the CI definitions in the commit itself; nil until they have been read.
	OwnDefinitions *pipeline.Analysis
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
	Seen        map[fact.DiffKey]*Diff
	CodeOwners  *gate.CodeOwners
	Definitions Definitions
	// Drafts are the policy files that the change edits, as it leaves them.
	Drafts  []*PolicyFile
	Mission fact.Mission
	Clauses []gate.Clause
	// Entries are the mission's entries on this commit, oldest first.
	Entries []fact.Entry

	// hypothetical is set while a change is judged by the policy that it would leave.
	hypothetical bool
	// Past are the mission's earlier commits that may hold a false claim, newest first.
	Past []PastCommit
	// EarlierReports are the check runs that may count tests, on the base and on earlier pushes.
	EarlierReports []fact.TestReport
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
	Preview *gate.Reason
	// NotLoaded is set when too little is known for any verdict. Incomplete is set when a
	// read could improve it: until then, what is unknown counts against the change.
	NotLoaded, Incomplete bool
	// Unconfirmable is set while a signature counts whose author may just have lost the right to give it.
	Unconfirmable bool
	// LapsedOverrides no longer hold, and have yet to be recorded as ended.
	LapsedOverrides []fact.Entry
	// Unwatched names the jobs whose start or pass cannot change the verdict.
	Unwatched []string
	// Rulings answer the reviews that ask for an override.
	Rulings []Ruling
	// Questions are what a read must ask to complete or confirm the verdict.
	Questions fact.Questions
}

// notLoaded keeps the gate shut until a read has answered the questions.
func (d Decision) notLoaded() Decision {
	d.NotLoaded, d.Incomplete, d.Verdict.Outcome = true, true, gate.InProgress
	return d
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

func preview(facts *Facts, reading fact.PullReading, read bool) *gate.Reason {
	switch {
	case facts.Policy == nil:
		return nil
	case facts.Policy.Rules.Preview:
		return gate.Because(gate.PolicyInPreview)
	case read && !reading.Protected && reading.Target != facts.Repo.DefaultBranch:
		return &gate.Reason{Code: gate.BaseUnprotected, Name: reading.Target}
	default:
		return nil
	}
}

func (f *Facts) change(rules *gate.Rules, roster *gate.Roster, reading fact.PullReading) *gate.Change {
	change := &gate.Change{
		Repository: f.Repo.FullName(), Title: f.Pull.Title, Base: reading.Target, Head: f.Pull.HeadRef, Fork: f.Pull.Fork,
		Labels: f.Pull.Labels, LabelledBy: reading.LabelledBy, Draft: f.Pull.Draft, Author: f.Pull.Author,
		Files: f.Diff.Files, FilesCapped: f.Diff.PathsCapped, ChangedLines: f.Diff.Size.Lines,
		Commits: f.Diff.Commits, CommitsCapped: f.Diff.Size.Commits > listedCommits || !f.Diff.ListsEveryCommit(),
		Agent: f.byAgent(rules), AgentReported: f.Mission.Reported, Roster: roster,
	}
	if f.Diff.PathsCapped && f.Diff.Size.Files == 0 {
		// GitHub gave up counting, which it does for a very large change.
		change.ChangedLines = math.MaxInt32
	}
	if f.Policy.usesDeleted && f.Diff.DeletedKnown {
		change.Deleted = gate.NewFiles(f.Diff.Deleted, f.Diff.Submodules...)
	}
	change.AgentByOrganisation = change.Agent && rules.ForRepository != nil && !f.byAgent(rules.ForRepository)
	return change
}

// byAgent reports whether a coding agent opened the change, or had a hand in a listed commit.
func (f *Facts) byAgent(rules *gate.Rules) bool {
	isAgent := func(account gate.Account) bool { return classify.IsAgentAccount(account, rules) }
	return isAgent(f.Pull.Author) || f.pushedBy(isAgent) != "" || slices.ContainsFunc(f.Diff.Commits, func(commit gate.Commit) bool {
		return slices.ContainsFunc(identities(commit), func(who gate.Identity) bool { return classify.IsAgentIdentity(who, rules) })
	})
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
