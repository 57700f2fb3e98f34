package failsafe

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

const (
	shutsAtOnce = 8
	pageSize    = 25
	reason      = "Madebook's database is failing, and something has happened that may change this verdict. " +
		"Whoever runs Madebook must mend the database."
)

// takeSuspects hands over the commits that are due for a look.
func (f *Failsafe) takeSuspects() map[queue.Key]fact.Repo {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for gates := range f.selected {
		for key, green := range f.green {
			if selects(gates, green) {
				f.suspects[key] = green.Repo
			}
		}
	}
	clear(f.selected)
	due := map[queue.Key]fact.Repo{}
	for key, repo := range f.suspects {
		// A commit's CI sends dozens of events, and one look answers for them all.
		if f.store.Now().Sub(f.cleared[key]) >= timing.SecondRead {
			due[key] = repo
			delete(f.suspects, key)
		}
	}
	return due
}

func (f *Failsafe) shutSuspects(ctx context.Context) {
	group, _ := safe.NewGroup(ctx)
	group.SetLimit(shutsAtOnce)
	for key, repo := range f.takeSuspects() {
		group.Go(func() error {
			err := f.shutIfGreen(ctx, repo, key)
			if err != nil {
				f.mutex.Lock()
				defer f.mutex.Unlock()
				// It is tried again once the usual wait for an urgent retry is over.
				f.suspects[key], f.cleared[key] = repo, f.store.Now().Add(timing.UrgentRetry-timing.SecondRead)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil && ctx.Err() == nil {
		zerolog.Ctx(ctx).Error().Err(err).Msg("could not shut a gate while the database is failing; will try again")
	}
}

func (f *Failsafe) shutIfGreen(ctx context.Context, repo fact.Repo, key queue.Key) error {
	f.mutex.Lock()
	known, remembered := f.green[key]
	f.mutex.Unlock()
	client, sha := f.host.Installation(repo.Installation, fact.Pause{}), gate.SHA(key.Name)

	green, err := f.isGreen(ctx, client, repo, sha, known)
	if err != nil && !remembered {
		return ignoreRefusal(err)
	}
	if green || err != nil {
		check := report.Verifying(reason)
		run := &githost.CheckRun{
			Name: f.checkName, Commit: sha, Title: check.Title, Summary: check.Summary, Stamp: fact.Stamp{Text: "-"}.String(),
		}
		if _, err := client.Publish(githost.WithPurpose(ctx, githost.Shutting), repo, 0, run); err != nil {
			return ignoreRefusal(err)
		}
		zerolog.Ctx(ctx).Warn().Str("repository", repo.FullName()).Str("commit", key.Name).Msg("shut a gate without the database")
	}

	f.mutex.Lock()
	defer f.mutex.Unlock()
	delete(f.green, key)
	f.cleared[key] = f.store.Now()
	if green || err != nil {
		f.shut[key] = repo.Installation
		// A merge group may hold that pull request.
		for groupKey, group := range f.green {
			if group.Queue != "" && group.Repo.ID == repo.ID && known.Queue == "" {
				f.suspects[groupKey] = repo
			}
		}
	}
	return nil
}

// ignoreRefusal gives up on what GitHub will never allow, such as a commit in a repository that the App has left.
func ignoreRefusal(err error) error {
	if errors.Is(err, githost.ErrRefused) || errors.Is(err, githost.ErrNotFound) {
		return nil
	}
	return err
}

// isGreen asks GitHub, since another replica may have opened or shut the gate, and a merged commit keeps its check.
func (f *Failsafe) isGreen(
	ctx context.Context, client *githost.Client, repo fact.Repo, sha gate.SHA, known store.GreenCommit,
) (bool, error) {
	questions, priority := fact.Questions{Queue: known.Queue}, queue.Live
	for _, number := range slices.Sorted(maps.Keys(known.Pulls)) {
		questions.Pulls = append(questions.Pulls, fact.PullQuestions{Number: number})
	}
	if known.Commit != "" {
		priority = queue.Urgent
	}
	snapshot, err := client.Read(githost.WithPriority(ctx, priority), repo, sha, questions)
	if err != nil {
		return false, err
	}
	stillOpen := len(snapshot.Reading.Queue) > 0 || slices.ContainsFunc(snapshot.Pulls, func(each fact.PullSnapshot) bool {
		return each.Pull.State == fact.Open && each.Pull.Head == sha
	})
	own := snapshot.Own[f.checkName]
	lagsOurWrite := known.RunID != 0 && own.ID <= known.RunID
	green := own.Conclusion == fact.Success || lagsOurWrite
	return green && stillOpen, nil
}

// sweep suspects each green gate that looks other than at its last read. A replica that is not ready may get no webhooks.
func (f *Failsafe) sweep(ctx context.Context) {
	repos := map[fact.Repo]map[int]store.GreenCommit{}
	for _, green := range f.remembered() {
		if repos[green.Repo] == nil {
			repos[green.Repo] = map[int]store.GreenCommit{}
		}
		for number := range green.Pulls {
			repos[green.Repo][number] = green
		}
	}
	ctx = githost.WithPurpose(ctx, githost.Sweeping)
	for repo, greens := range repos {
		client := f.host.Installation(repo.Installation, fact.Pause{})
		surveys, err := client.Survey(ctx, []fact.Repo{repo}, pageSize, nil)
		for page := surveys[repo.ID].PullsPage; err == nil; page, err = client.NextPulls(ctx, repo, page.Next, pageSize) {
			for _, listed := range page.Open {
				if green, known := greens[listed.Number]; known && green.Pulls[listed.Number] != listed.Fingerprint.Others {
					f.Suspect(repo, green.Commit)
				}
			}
			if page.Next == "" {
				break
			}
		}
		if err != nil && ctx.Err() == nil {
			zerolog.Ctx(ctx).Warn().Err(err).Msg("could not sweep while the database is failing")
		}
	}
}
