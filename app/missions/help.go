package missions

import (
	"context"
	"strings"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// AskForHelp puts a mission at the top of the attention queue, and makes it a person's turn. It never changes the gate.
func (s *Service) AskForHelp(ctx context.Context, token fact.Token, ref Ref, reason string) (*View, error) {
	help := &fact.Help{Reason: strings.TrimSpace(reason)}
	if help.Reason == "" {
		return nil, apperr.InvalidField("reason", "must say what stands in the way, and what you have tried")
	}
	if err := apperr.CheckLength("reason", help.Reason, maxReason); err != nil {
		return nil, err
	}
	mission, repo, err := s.locateFor(ctx, token, ref)
	if err != nil {
		return nil, err
	}
	commits, err := s.commitsForHelp(ctx, mission, repo)
	if err != nil {
		return nil, err
	}
	reviews, err := s.store.Reviews(ctx, repo.ID, mission.Number)
	if err != nil {
		return nil, err
	}
	for _, review := range reviews {
		help.LastReview = max(help.LastReview, review.ID)
	}
	for _, commit := range commits {
		entry := fact.Entry{Commit: commit, At: s.store.Now().UTC(), Issuer: token.Name, Help: help}
		if _, err := s.store.SaveEntry(ctx, repo.Repo, mission.ID, entry, ""); err != nil {
			return nil, explainRefusal(err)
		}
	}
	return s.Get(ctx, token, Ref{ID: mission.ID}, Wait{})
}

// commitsForHelp lists where a request is filed: on the mission's commit, which is the empty one here, and on a newer
// head if GitHub has one. An agent often pushes what it has and then gives up, and that push must not end the request.
func (s *Service) commitsForHelp(ctx context.Context, mission fact.Mission, repo store.RepoState) ([]gate.SHA, error) {
	commits := []gate.SHA{""}
	if mission.State.Ended() {
		return commits, nil
	}
	if mission.Number == 0 {
		_, err := s.readBranch(ctx, mission, repo)
		return commits, err
	}
	limited, cancel := context.WithTimeout(githost.WithPriority(ctx, queue.Backfill), gitHubTimeout)
	defer cancel()
	switch pull, err := s.reader.Client(repo).Pull(limited, repo.Repo, mission.Number); {
	case err != nil:
		zerolog.Ctx(ctx).Warn().Err(err).Str("mission", string(mission.ID)).Msg("the head could not be read before asking for help")
	case pull.Head != mission.Commit:
		commits = append(commits, pull.Head)
	}
	return commits, nil
}
