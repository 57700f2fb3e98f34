package githost

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// read is one read of a commit under way.
type read struct {
	*Client
	server    Server
	repo      fact.Repo
	sha       gate.SHA
	questions fact.Questions
	snapshot  *fact.Snapshot
}

// Read finds out everything that a commit's verdict rests on, in one GraphQL query where
// no list runs over. Pull requests at the commit that the questions leave out are read too.
func (c *Client) Read(ctx context.Context, repo fact.Repo, sha gate.SHA, questions fact.Questions) (*fact.Snapshot, error) {
	for range 3 {
		r := &read{Client: c, repo: repo, sha: sha, questions: questions}
		siblings, err := forServer(c, func(server Server) ([]int, error) {
			r.server, r.snapshot = server, &fact.Snapshot{ReadAt: c.host.options.Now(), Repo: repo}
			return r.run(ctx)
		})
		if err != nil {
			return nil, fmt.Errorf("reading %s at %s: %w", repo.FullName(), sha.Short(), err)
		}
		if len(siblings) == 0 {
			return r.snapshot, nil
		}
		questions.Pulls = slices.Clone(questions.Pulls)
		for _, number := range siblings {
			questions.Pulls = append(questions.Pulls, fact.PullQuestions{Number: number, Diff: true})
		}
	}
	return nil, ErrMoved
}

// bearable accepts the errors that leave a read of a commit usable.
func bearable(failure *queryError) bool {
	return bearWithheld(failure) || noOrganisationPolicy(failure) || isAbsent(failure) ||
		stepsUnavailable(failure) || reopeningUnavailable(failure)
}

// isAbsent accepts an account or a team's organisation that does not exist, and a pull request that GitHub has deleted as spam.
func isAbsent(failure *queryError) bool {
	mayBeAbsent := namesPeople(failure) || failure.at(-1) == "pullRequest"
	return failure.Type == "NOT_FOUND" && mayBeAbsent
}

func (r *read) draftPaths() []string {
	if r.host.HoldsOrganisationPolicy(r.repo) {
		return slices.Concat(config.RepositoryPaths, config.OrganisationPaths)
	}
	return config.RepositoryPaths
}

func (r *read) query() *query {
	var q query
	r.askPolicies(&q, r.repo)
	// GitHub does not associate a fork's pull request with its commit, so the newest are looked through as well.
	q.askRepo("commit", r.repo, "commit:object(oid:"+q.with("sha", "GitObjectID!", r.sha)+"){... on Commit{"+commitFields(r.server)+
		" associatedPullRequests(first:20){nodes{number state headRefOid}}}}"+
		" recent:pullRequests(states:OPEN,first:30,orderBy:{field:UPDATED_AT,direction:DESC}){nodes{number state headRefOid}}")
	q.askRepo("drafts", r.repo, lookups(&q, "draft", string(r.sha), r.draftPaths()))
	for i, asked := range r.questions.Pulls {
		r.askPull(&q, strconv.Itoa(i), asked)
	}
	if r.questions.Queue != "" {
		q.askRepo("queue", r.repo, "mergeQueue(branch:"+q.with("queue", "String!", r.questions.Queue)+
			"){entries(first:100){nodes{position headCommit{oid} pullRequest{number state headRefOid}}}}")
	}
	r.askFiles(&q)
	askSteps(&q, r.questions.Steps)
	askStepResults(&q, r.questions.StepResults)
	r.askFolders(&q)
	askPeople(&q, r.repo, r.questions)
	return &q
}

type pullRef struct {
	Number     int      `json:"number"`
	State      string   `json:"state"`
	HeadRefOID gate.SHA `json:"headRefOid"`
}

// run fills the snapshot, unless it finds open pull requests at the commit that were not asked about.
func (r *read) run(ctx context.Context) (siblings []int, err error) {
	ctx, cancel := context.WithCancel(ctx)
	group, ctx := safe.NewGroup(ctx)
	defer func() {
		cancel()
		_ = group.Wait()
	}()
	if r.questions.Statuses {
		group.Go(func() error { return r.readStatuses(ctx) })
	}
	result, err := r.graphQL(ctx, r.query(), bearable)
	if err != nil {
		if errors.Is(err, context.Canceled) {
			err = errors.Join(group.Wait(), err)
		}
		return nil, err
	}
	snapshot := r.snapshot
	if snapshot.Policies, snapshot.Repo.DefaultBranch, err = r.policies(result, r.repo, snapshot.ReadAt); err != nil {
		return nil, err
	}
	found := field[struct {
		Commit *commitNode         `json:"commit"`
		Recent connection[pullRef] `json:"recent"`
	}](result, "commit")
	if found.Commit == nil {
		return nil, errors.Join(result.failure, errors.New("GitHub does not show the commit yet"))
	}
	for _, pull := range slices.Concat(found.Commit.Associated.Nodes, found.Recent.Nodes) {
		asked := slices.ContainsFunc(r.questions.Pulls, func(q fact.PullQuestions) bool { return q.Number == pull.Number })
		if pull.State == "OPEN" && pull.HeadRefOID == r.sha && !asked && !slices.Contains(siblings, pull.Number) {
			siblings = append(siblings, pull.Number)
		}
	}
	if len(siblings) > 0 {
		return siblings, nil
	}

	reading := &snapshot.Reading
	snapshot.Withheld, reading.Denied = result.withheld(), result.denied()
	reading.CommittedAt = fact.At(found.Commit.CommittedDate)
	reading.PolicyFiles = field[objects](result, "drafts").files("draft", r.draftPaths())
	reading.Queue = r.queue(result)
	if err := r.readFiles(result); err != nil {
		return nil, err
	}
	if err := r.readFolders(result); err != nil {
		return nil, err
	}

	if !r.questions.Statuses && found.Commit.Status != nil {
		group.Go(func() error { return r.readStatuses(ctx) })
	}
	steps := r.stepsShown(result)
	group.Go(func() error {
		if err := r.readSuites(ctx, found.Commit, result); err != nil {
			return err
		}
		return r.readSteps(ctx, steps)
	})
	readings := make([]fact.PullReading, len(r.questions.Pulls))
	snapshot.Pulls = make([]fact.PullSnapshot, len(r.questions.Pulls))
	for i, asked := range r.questions.Pulls {
		node, owners, err := r.pullOf(ctx, result, strconv.Itoa(i), asked)
		if err := errors.Join(err, result.failure); err != nil {
			return nil, err
		}
		if node == nil {
			snapshot.Missing = append(snapshot.Missing, asked.Number)
			continue
		}
		baseReports := baseReportsOf(result, strconv.Itoa(i), asked)
		group.Go(func() (err error) {
			snapshot.Pulls[i], readings[i], err = r.readPull(ctx, node, owners, asked)
			readings[i].BaseReports = baseReports
			return err
		})
	}
	if err := r.readPeople(ctx, result, reading); err != nil {
		return nil, err
	}
	if err := errors.Join(group.Wait(), result.failure); err != nil {
		return nil, err
	}
	reading.Denied = slices.Compact(slices.Sorted(slices.Values(reading.Denied)))
	reading.Pulls = map[int]fact.PullReading{}
	for i, pull := range snapshot.Pulls {
		readings[i].ReopenedAt = reopenedAt(result, strconv.Itoa(i))
		if pull.Diff != nil {
			pull.Diff.Submodules = submodulesAmong(pull.Diff.Paths, result, "modules"+strconv.Itoa(i))
		}
		if pull.Pull.Head == r.sha {
			reading.Pulls[pull.Pull.Number] = readings[i]
		}
	}
	snapshot.Pulls = slices.DeleteFunc(snapshot.Pulls, func(pull fact.PullSnapshot) bool { return pull.Pull.Number == 0 })
	return nil, result.failure
}

// queue lists the entries of the merge queue up to the one whose commit this is; nothing if there is none.
func (r *read) queue(result *answer) []fact.Queued {
	type entry struct {
		Position    int       `json:"position"`
		HeadCommit  gitObject `json:"headCommit"`
		PullRequest pullRef   `json:"pullRequest"`
	}
	entries := field[struct {
		MergeQueue struct {
			Entries connection[entry] `json:"entries"`
		} `json:"mergeQueue"`
	}](result, "queue").MergeQueue.Entries.Nodes
	slices.SortFunc(entries, func(a, b entry) int { return a.Position - b.Position })
	var queued []fact.Queued
	for _, each := range entries {
		// An entry without a commit could not be merged, and those behind it are built without it.
		if each.HeadCommit.OID != "" {
			queued = append(queued, fact.Queued{Number: each.PullRequest.Number, Head: each.PullRequest.HeadRefOID})
		}
		if each.HeadCommit.OID == r.sha {
			return queued
		}
	}
	return nil
}
