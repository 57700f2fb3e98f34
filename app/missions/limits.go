package missions

import (
	"errors"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/store"
)

// explainRefusal turns the store's reasons for refusing a token's write into messages for the agent.
func explainRefusal(err error) error {
	switch {
	case errors.Is(err, store.ErrEnded):
		return apperr.New(apperr.Conflict,
			"The mission has ended: its pull request is merged or closed. Start a new mission for further work.")
	case errors.Is(err, store.ErrCommitFull):
		return apperr.New(apperr.Refused,
			"This commit has reached its limit of %d records or %d KiB. "+
				"Report each suite once, not each test; a new commit starts afresh.",
			store.MaxEntriesPerCommit, store.MaxBytesPerCommit>>10)
	case errors.Is(err, store.ErrMissionFull):
		return apperr.New(apperr.Refused,
			"This mission already has %d records, which is the limit. CI and people can still meet its gate.",
			store.MaxEntriesPerMission)
	case errors.Is(err, store.ErrContractFull):
		return apperr.New(apperr.Refused,
			"Tokens may give a contract at most %d clauses, whose path patterns cost at most %d to match. "+
				"Someone with write access can remove some on the mission page.",
			store.MaxClauses, store.MaxScopeCost)
	case errors.Is(err, store.ErrTooManyMissions):
		return apperr.New(apperr.Refused,
			"This repository has %d recent missions without a pull request, which is the limit. "+
				"Open the pull request: it gets a mission of its own.",
			store.MaxWaitingMissions)
	default:
		return err
	}
}
