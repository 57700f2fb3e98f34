package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/madebook/madebook/app/sandbox"
)

const (
	protectedBranch   = "release"
	unprotectedBranch = "feature"
)

// history is one random story, and what the oracle needs to know about it.
type history struct {
	t       *testing.T
	random  *rand.Rand
	journal *journal
	github  *sandbox.GitHub
	cluster *cluster
	weather

	installation *sandbox.Installation
	// floorRepo holds the organisation's policy.
	repo, floorRepo *sandbox.Repo
	team            *sandbox.Team
	// The policy may list issuer as CI, and never lists stranger.
	author, issuer, stranger *sandbox.Account
	reviewers                []*sandbox.Account
	// roots are the commits that changes start from. Only the protected branch has the second.
	roots []*sandbox.Commit

	policy policy
	owner  *sandbox.Account
	pulls  []*sandbox.Pull
	// heads and groups are the commits that have ever been a pull request's and a merge group's.
	heads     []*sandbox.Commit
	groups    []sandbox.QueueEntry
	workflows map[*sandbox.Commit]*sandbox.Workflow
	statuses  map[*sandbox.Commit]statuses
	movedAt   map[*sandbox.Pull]time.Time
	mergedAt  map[*sandbox.Pull]time.Time
	saw       map[int64][]*sandbox.Commit

	// passedEarlier is whether a job passed before the newest run, and lastResults how it last passed or failed in that one.
	passedEarlier        map[jobOn]bool
	lastResults, reports map[jobOn]sandbox.Conclusion
	liveTwin             *sandbox.Commit
	// pushers holds whoever pushed a commit under another's name.
	pushers map[*sandbox.Commit]*sandbox.Account

	// stays holds the step at which each pull request last opened, or changed its head or base.
	stays     map[*sandbox.Pull]int
	overrides []*override
	// justReopened holds those reopened in this storm, whose webhooks may still be on their way.
	justReopened map[*sandbox.Pull]bool

	// worlds is GitHub's state after each step.
	worlds map[int]world
	alarms []alarm
}

func newHistory(t *testing.T, seed uint64) *history {
	h := &history{
		t: t, random: rand.New(rand.NewPCG(seed, 0)), journal: &journal{}, worlds: map[int]world{},
		workflows: map[*sandbox.Commit]*sandbox.Workflow{}, statuses: map[*sandbox.Commit]statuses{},
		passedEarlier: map[jobOn]bool{}, lastResults: map[jobOn]sandbox.Conclusion{}, reports: map[jobOn]sandbox.Conclusion{},
		pushers: map[*sandbox.Commit]*sandbox.Account{}, stays: map[*sandbox.Pull]int{}, justReopened: map[*sandbox.Pull]bool{},
		movedAt: map[*sandbox.Pull]time.Time{}, mergedAt: map[*sandbox.Pull]time.Time{}, saw: map[int64][]*sandbox.Commit{},
	}
	h.weather = weather{lossy: h.chance(0.5), trouble: pick(h, 0.03, 0.1, 0.25), replicas: pick(h, 1, 2, 3, 3)}
	h.journal.printf("lossy: %t, trouble: %g", h.lossy, h.trouble)
	h.cluster = newCluster(t, h.journal, h.sweepInterval())
	h.github = h.cluster.github
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("\n" + h.journal.with(callsTo(h.github)))
		}
	})

	acme, person := h.github.Organisation("acme"), h.github.Person
	h.author, h.issuer, h.stranger, h.reviewers = person("author"), person("issuer"), person("stranger"), []*sandbox.Account{person("first"), person("second")}
	h.repo, h.team = acme.Repo("shop"), acme.Team("core", h.reviewers[0])
	h.repo.Grant(sandbox.Write, append(h.reviewers, h.author, h.issuer, h.stranger)...)
	h.roots = []*sandbox.Commit{h.repo.Commit(sandbox.Files{"VERSION": "1\n"}), h.repo.Push(protectedBranch, nil, sandbox.Files{"VERSION": "2\n"})}
	h.repo.Protect(protectedBranch)
	h.repo.Push(unprotectedBranch, nil, sandbox.Files{"VERSION": "3\n"})
	// GitHub dates pushes in whole seconds, and these come before the record begins.
	time.Sleep(time.Second)
	h.installation = acme.Install()
	h.floorRepo = acme.Repo(".github")
	h.changeFloor()
	h.changeOwner()
	h.changePolicy()
	for range h.replicas {
		h.cluster.start()
	}
	h.open()
	return h
}

func (h *history) chance(of float64) bool { return h.random.Float64() < of }

func pick[T any](h *history, items ...T) T { return items[h.random.IntN(len(items))] }

// advance lets some time pass, and one thing happen.
func (h *history) advance() {
	time.Sleep(pick(h, 0, 0, 20*time.Millisecond, 100*time.Millisecond, 250*time.Millisecond, time.Second, 2*time.Second, 4*time.Second))
	h.drift()
	switch roll := h.random.IntN(100); {
	case roll < 8:
		h.mishap()
	case roll < 17:
		h.administer()
	case roll < 22 && len(h.now().pulls) < mostOpen:
		h.open()
	case roll < 37 && len(h.now().queue) > 0:
		h.workQueue()
	case roll < 75:
		h.help(pick(h, h.pulls...))
	default:
		h.meddle(pick(h, h.pulls...))
	}
	h.startGroups()
}

// partingShot ends a storm with news that nothing will follow, and lets the replicas begin to deal with it.
func (h *history) partingShot() {
	time.Sleep(pick(h, 0, 5*time.Second, 5*time.Second))
	if h.chance(0.5) {
		h.administer()
	} else {
		h.meddle(pick(h, h.pulls...))
	}
	h.startGroups()
	time.Sleep(time.Second)
}

// startGroups starts CI on the merge groups that the last step made.
func (h *history) startGroups() {
	for _, entry := range h.now().queue {
		if !slices.Contains(h.groups, entry) {
			h.groups = append(h.groups, entry)
			h.startCI(entry.Group)
		}
	}
}

// note follows every single step of the story, so that the oracle knows whatever a read can see.
func (h *history) note(format string, args ...any) {
	w := world{
		policy: h.policy, owner: h.owner, pulls: map[*sandbox.Pull]pull{}, queue: h.repo.Queue(sandbox.DefaultBranch), statuses: maps.Clone(h.statuses),
		writers: map[*sandbox.Account]bool{}, core: map[*sandbox.Account]bool{}, jobs: map[*sandbox.Commit]sandbox.Jobs{},
	}
	for _, person := range h.reviewers {
		w.writers[person], w.core[person] = h.repo.Access(person) >= sandbox.Write, h.team.Has(person)
	}
	for commit := range h.workflows {
		w.jobs[commit] = h.standingJobs(commit)
	}
	for report, conclusion := range h.reports {
		w.jobs[report.commit][report.name] = conclusion
	}
	if h.liveTwin != nil {
		w.jobs[h.liveTwin]["twin"] = sandbox.InProgress
	}
	w.pushers = h.pushers
	for _, each := range h.pulls {
		if !each.IsOpen() {
			continue
		}
		p := pull{
			head: each.Head(), base: each.Base(), frozen: len(each.Labels()) > 0 || each.Title() == heldTitle, commits: each.Commits(),
			movedAt: h.movedAt[each], stay: h.stays[each],
		}
		for _, given := range each.Reviews() {
			p.reviews = append(p.reviews, review{given, h.saw[given.ID]})
		}
		w.pulls[each] = p
	}
	h.worlds[h.github.Step()] = w
	h.doubtOverrides()
	h.journal.printf("STEP %d: %s", h.github.Step(), fmt.Sprintf(format, args...))
}

func (h *history) now() world { return h.worlds[h.github.Step()] }

// alarm is bad news that a replica has stored: of a pull request's reviews, or of a commit's jobs or statuses.
type alarm struct {
	reviews        *sandbox.Pull
	jobs, statuses *sandbox.Commit
	step           int
	at             time.Time
}

// raise takes a step, and records the alarm if its webhook of that event was accepted.
func (h *history) raise(news alarm, event string, step func()) {
	before := h.cluster.accepted(event)
	if step(); h.cluster.accepted(event) > before {
		news.step, news.at = h.github.Step(), time.Now()
		h.alarms = append(h.alarms, news)
	}
}
