package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Limits on what tokens can store. Those per commit and per contract bound the time that a decision takes.
const (
	MaxEntriesPerCommit  = 500
	MaxBytesPerCommit    = 512 << 10
	MaxEntriesPerMission = 10_000
	MaxClauses           = 32
	// MaxScopeCost is for matching all of those clauses' paths.
	MaxScopeCost = 5000
	// MaxWaitingMissions is for a repository's missions that have no pull request and were started within WaitingWindow.
	MaxWaitingMissions = 1000
	WaitingWindow      = 30 * 24 * time.Hour
)

// Why a token's write was refused. Nothing of it is stored.
var (
	ErrEnded           = errors.New("the mission has ended")
	ErrCommitFull      = errors.New("too many records on the commit")
	ErrMissionFull     = errors.New("too many records on the mission")
	ErrContractFull    = errors.New("the contract is too large")
	ErrTooManyMissions = errors.New("too many missions without a pull request")
)

// openMission goes by the pull request's own state, which a mission's trails.
func (s session) openMission(repo fact.RepoID, branch string) (fact.Mission, error) {
	return only(s.missions(` WHERE m.repo_id = ? AND m.branch = ? AND (m.number = 0 AND m.state <> 'abandoned'
		OR (SELECT p.state FROM pulls p WHERE p.repo_id = m.repo_id AND p.number = m.number) = 'open')
		ORDER BY m.number + 0 DESC`, repo, text(branch)))
}

// BranchMission finds the mission that is under way on a branch or, failing that, the one of its latest pull request.
// A fork's branch is "AUTHOR:BRANCH".
func (s *Store) BranchMission(ctx context.Context, repo fact.RepoID, branch string) (fact.Mission, error) {
	read := s.read(ctx)
	mission, err := read.openMission(repo, branch)
	if !errors.Is(err, ErrNotFound) {
		return mission, err
	}
	if author, name, forked := strings.Cut(branch, ":"); forked {
		// Logins have no letter case, and a remote's address is typed in any.
		mission, err = only(read.missions(` JOIN pulls p ON p.repo_id = m.repo_id AND p.number = m.number
			WHERE p.repo_id = ? AND p.state = 'open' AND LOWER(m.branch) = LOWER(?)
			AND SUBSTR(m.branch, CAST(? AS INTEGER)) = ? ORDER BY p.number DESC LIMIT 1`,
			repo, text(branch), len(author)+2, text(name)))
		if !errors.Is(err, ErrNotFound) {
			return mission, err
		}
	}
	return only(read.missions(` WHERE m.repo_id = ? AND m.branch = ? AND m.number + 0 > 0
		ORDER BY m.number + 0 DESC LIMIT 1`, repo, text(branch)))
}

// CommitMission finds the mission of the one open pull request whose head is that commit.
func (s *Store) CommitMission(ctx context.Context, repo fact.RepoID, sha gate.SHA) (fact.Mission, error) {
	pulls, err := s.PullsAt(ctx, repo, gate.SHA(text(string(sha))))
	if err != nil {
		return fact.Mission{}, err
	}
	open := slices.DeleteFunc(pulls, func(pull fact.Pull) bool { return pull.State != fact.Open })
	if len(open) != 1 {
		return fact.Mission{}, ErrNotFound
	}
	return s.PullMission(ctx, repo, open[0].Number)
}

// completeHashes moves the entries that were filed under a commit's abbreviation to the commit.
func (t *tx) completeHashes(mission fact.MissionID, sha gate.SHA) error {
	return t.do(`UPDATE entries SET sha = ?, data = REPLACE(data, ?, ?) WHERE mission_id = ? AND sha = ?`,
		sha, `{"commit":"`+sha.Short()+`"`, `{"commit":"`+string(sha)+`"`, mission, sha.Short())
}

// StartMission starts a mission for a branch unless one is under way there, and tightens its contract.
func (s *Store) StartMission(
	ctx context.Context, repo fact.Repo, branch, title string, clauses []gate.Clause,
) (mission fact.Mission, created bool, err error) {
	err = s.write(ctx, repo.ID, func(t *tx) (err error) {
		mission, err = t.openMission(repo.ID, branch)
		if created = errors.Is(err, ErrNotFound); created {
			if err = t.fewerThan(MaxWaitingMissions, ErrTooManyMissions,
				`SELECT COUNT(*) FROM missions WHERE repo_id = ? AND number = 0 AND created_at > ?`,
				repo.ID, t.now.Add(-WaitingWindow).UnixMilli()); err == nil {
				mission, err = t.createMission(repo.ID, branch, title)
			}
		}
		if err != nil {
			return err
		}
		added, err := t.addClauses(mission.ID, clauses)
		changed := added || created
		if err != nil || !changed {
			return err
		}
		if err := t.checkContract(mission.ID); err != nil {
			return err
		}
		return t.markMission(mission, repo.Installation)
	})
	return mission, created, err
}

// checkContract returns ErrContractFull when the clauses that no person wrote are past their limits.
func (s session) checkContract(mission fact.MissionID) error {
	clauses, err := listJSON[gate.Clause](s, `SELECT data FROM clauses WHERE mission_id = ? AND signed = 0`, mission)
	if err != nil {
		return err
	}
	cost := 0
	for _, clause := range clauses {
		if scope, err := gate.NewPathSet(clause.Scope); err == nil {
			cost += scope.Cost()
		}
	}
	if len(clauses) > MaxClauses || cost > MaxScopeCost {
		return ErrContractFull
	}
	return nil
}

func (s session) fewerThan(limit int, full error, query string, args ...any) error {
	var count int
	if err := s.get(&count, query, args...); err != nil || count < limit {
		return err
	}
	return full
}

// liveMission loads a mission, or returns ErrEnded.
func (s session) liveMission(id fact.MissionID) (fact.Mission, error) {
	mission, err := s.mission(id)
	if err != nil {
		return mission, err
	}
	ended := mission.State.Ended()
	if mission.Number > 0 {
		var state fact.PullState
		const query = `SELECT state FROM pulls WHERE repo_id = ? AND number = ?`
		if err := s.get(&state, query, mission.Repo, mission.Number); err != nil && !errors.Is(err, ErrNotFound) {
			return mission, err
		}
		ended = state != fact.Open
	}
	if ended {
		return mission, ErrEnded
	}
	return mission, nil
}

// SavedEntry is a token's entry as it is stored, with its mission at that moment.
type SavedEntry struct {
	Mission fact.Mission
	Entry   fact.Entry
	// Repeat is set when the nonce had been seen, and Entry is then the first one.
	Repeat bool
}

// SaveEntry stores a token's report, completion event or request for help, on the mission's commit unless it names one.
func (s *Store) SaveEntry(ctx context.Context, repo fact.Repo, id fact.MissionID, entry fact.Entry, nonce string) (filed SavedEntry, err error) {
	err = s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.liveMission(id)
		if err != nil {
			return err
		}
		filed = SavedEntry{Mission: mission, Entry: entry}
		if nonce != "" {
			first, err := listJSON[fact.Entry](t.session, `SELECT data FROM entries
				WHERE mission_id = ? AND nonce = ? AND nonce <> ''`, id, text(nonce))
			if err != nil {
				return err
			}
			if filed.Repeat = len(first) > 0; filed.Repeat {
				filed.Entry = first[0]
				return nil
			}
		}
		if strings.HasPrefix(string(mission.Commit), string(entry.Commit)) {
			filed.Entry.Commit = mission.Commit
		}
		if err := t.fewerThan(MaxEntriesPerMission, ErrMissionFull, `SELECT COUNT(*) FROM entries WHERE mission_id = ?`, id); err != nil {
			return err
		}
		const countEntries = `SELECT COUNT(*) FROM entries WHERE mission_id = ? AND sha = ?`
		if err := t.fewerThan(MaxEntriesPerCommit, ErrCommitFull, countEntries, id, filed.Entry.Commit); err != nil {
			return err
		}
		const countBytes = `SELECT COALESCE(SUM(OCTET_LENGTH(data)), 0) FROM entries WHERE mission_id = ? AND sha = ?`
		if err := t.fewerThan(MaxBytesPerCommit, ErrCommitFull, countBytes, id, filed.Entry.Commit); err != nil {
			return err
		}
		if !mission.Reported && entry.Help == nil {
			if err := t.do(`UPDATE missions SET reported = 1 WHERE id = ?`, id); err != nil {
				return err
			}
		}
		_, err = t.addEntry(mission, repo.Installation, filed.Entry, nonce)
		return err
	})
	return filed, err
}

// ClaimMission records an agent's word that the implementation is complete.
func (s *Store) ClaimMission(ctx context.Context, repo fact.Repo, id fact.MissionID) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		mission, err := t.liveMission(id)
		if err != nil || mission.Claimed {
			return err
		}
		if err := t.do(`UPDATE missions SET claimed = 1 WHERE id = ?`, id); err != nil {
			return err
		}
		return t.markMission(mission, repo.Installation)
	})
}

// EntryCommits lists the commits that a mission has entries on. The empty one is its branch before the first push.
func (s *Store) EntryCommits(ctx context.Context, mission fact.MissionID) ([]gate.SHA, error) {
	var commits []gate.SHA
	err := s.read(ctx).list(&commits, `SELECT DISTINCT sha FROM entries WHERE mission_id = ? ORDER BY sha`, mission)
	return commits, err
}
