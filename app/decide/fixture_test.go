package decide_test

import (
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline"
)

const (
	head    = gate.SHA("1111111111111111111111111111111111111111")
	earlier = gate.SHA("2222222222222222222222222222222222222222")
	pushed  = fact.Second(1_800_000_000)
)

var (
	author   = gate.Account{ID: 1, Login: "ada"}
	reviewer = gate.Account{ID: 2, Login: "ben"}
	guard    = gate.Account{ID: 3, Login: "cy"}
	admin    = gate.Account{ID: 4, Login: "dot"}
	reader   = gate.Account{ID: 5, Login: "eli"}
	robot    = gate.Account{ID: 6, Login: "claude[bot]", Bot: true}
)

// pull is a pull request's facts, fully read, to which a test adds its own.
type pull struct {
	*decide.Facts
	lastID int64
}

func everyChange(actions string) string {
	return "policies:\n  - {name: Every change, " + actions + "}\n"
}

func newPull(tb testing.TB, policy string, paths ...string) *pull {
	tb.Helper()
	file := decide.ParsePolicy(".github/madebook.yml", []byte(policy))
	if len(file.Problems) > 0 {
		tb.Fatalf("the test's policy is invalid: %+v", file.Problems)
	}
	if len(paths) == 0 {
		paths = []string{"src/app.go"}
	}
	repo := fact.Repo{ID: 1, Owner: "acme", Name: "shop", DefaultBranch: "main"}
	size := fact.Size{Files: len(paths), Lines: 10, Commits: 1}
	commits := []gate.Commit{{SHA: head, Author: gate.Identity{Account: author}, Committer: gate.Identity{Account: author}}}
	none := pipeline.Analyse(pipeline.FromFS(fstest.MapFS{}))
	return &pull{Facts: &decide.Facts{
		Definitions: decide.Definitions{Head: none, Base: none, Merged: none},
		Commit: &decide.Commit{
			Repo: repo, SHA: head, OwnDefinitions: none, Now: pushed.Time().Add(2 * time.Minute),
			Policy: decide.NewPolicy(repo, decide.Source{}, decide.Source{Files: []*decide.PolicyFile{file}}, false),
			Reading: &fact.Reading{
				FirstSuiteAt: pushed,
				Pulls:        map[int]fact.PullReading{7: {BaseRef: "main", Target: "main", Size: size, Reviewers: map[int64]fact.Permission{}}},
				Teams:        map[gate.Principal]gate.Team{"acme/security": {Members: []string{"cy"}}},
				Access:       map[string]fact.Permission{"ada": fact.WriteAccess, "ben": fact.WriteAccess, "cy": fact.WriteAccess, "dot": fact.AdminAccess, "eli": fact.ReadAccess},
				Writers:      &fact.Writers{People: []gate.Account{author, reviewer, guard, admin}},
			},
		},
		Pull: fact.Pull{Number: 7, State: fact.Open, Author: author, Head: head, HeadRef: "change", BaseRef: "main", HeadSince: pushed},
		Diff: &decide.Diff{Diff: fact.Diff{DiffKey: fact.DiffKey{Number: 7, Head: head, BaseRef: "main"}, PushesKnown: true, Tests: &gate.TestChanges{}, Size: size, Paths: paths, Commits: commits}, Files: gate.NewFiles(paths)},
		Seen: map[fact.DiffKey]*decide.Diff{},
	}}
}

func (p *pull) id() int64 {
	p.lastID++
	return p.lastID
}

// workflow adds a run, and a job for each "name=conclusion". Runs of one name share a definition.
func (p *pull) workflow(name, trigger string, conclusion fact.Conclusion, jobs ...string) {
	id := p.id()
	p.CI.Workflows = append(p.CI.Workflows, fact.Workflow{
		ID: id, Suite: id, Definition: int64(name[0]), Name: name, Trigger: trigger, Attempt: 1, Conclusion: conclusion, UpdatedAt: pushed + 60,
	})
	for _, job := range jobs {
		name, conclusion, _ := strings.Cut(job, "=")
		p.job(id, name, fact.Conclusion(conclusion), pushed+1, pushed+30)
	}
}

func (p *pull) job(suite int64, name string, conclusion fact.Conclusion, started, completed fact.Second) {
	p.CI.Runs = append(p.CI.Runs, fact.Run{ID: p.id(), Suite: suite, App: fact.ActionsApp, Name: name, Conclusion: conclusion, StartedAt: started, CompletedAt: completed})
}

// review adds a witnessed review of the head, and returns it for changes.
func (p *pull) review(who gate.Account, state fact.ReviewState) *fact.Review {
	id := p.id()
	p.Reviews = append(p.Reviews, fact.Review{ID: id, Author: who, State: state, Commit: head, Base: "main", SubmittedAt: pushed + fact.Second(id), Witnessed: true})
	if p.Reading.Pulls[7].Reviewers[id] = fact.WriteAccess; who == reader {
		p.Reading.Pulls[7].Reviewers[id] = fact.ReadAccess
	}
	return &p.Reviews[len(p.Reviews)-1]
}

func (p *pull) enter(entry fact.Entry) {
	entry.Commit, entry.At = head, (pushed + fact.Second(p.id())).Time()
	p.Entries = append(p.Entries, entry)
}

func (p *pull) attest(who gate.Account, kind gate.Kind) {
	p.enter(fact.Entry{By: who, Attestation: &fact.Attestation{Kind: kind, Base: "main"}})
}

func (p *pull) verdict() *gate.Verdict {
	decision := decide.Pull(p.Facts)
	return &decision.Verdict
}

type story struct {
	name   string
	policy string
	tell   func(*pull)
	want   gate.Outcome
}

func tell(t *testing.T, policy string, stories []story) {
	t.Helper()
	for _, each := range stories {
		t.Run(each.name, func(t *testing.T) {
			if each.policy == "" {
				each.policy = policy
			}
			p := newPull(t, each.policy)
			each.tell(p)
			if got := p.verdict(); got.Outcome != each.want {
				t.Errorf("outcome is %s, want %s\nrequirements: %+v\nblockers: %+v", got.Outcome, each.want, got.Requirements, got.Blockers)
			}
		})
	}
}
