package store

import (
	"context"
	"strings"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/gate"
)

// OpenPull is what the sweep compares an open pull request with.
type OpenPull struct {
	Repo   fact.RepoID `db:"repo_id"`
	Number int         `db:"number"`
	Head   gate.SHA    `db:"head"`
	// Fingerprint is as of the last read.
	fact.Fingerprint
	Checks fact.Checks `db:"-"`
}

// OpenPulls lists the pull requests of an installation that are stored as open.
func (s *Store) OpenPulls(ctx context.Context, installation fact.InstallationID) ([]OpenPull, error) {
	var rows []struct {
		OpenPull
		State string `db:"state"`
	}
	if err := s.read(ctx).list(&rows, `SELECT p.repo_id, p.number, p.head, p.fingerprint, p.own_fingerprint,
		COALESCE(w.state, '{}') AS state
		FROM repos r JOIN pulls p ON p.repo_id = r.id AND p.state = 'open' LEFT JOIN work w ON w.repo_id = p.repo_id AND w.name = p.head
		WHERE r.installation_id = ?`, installation); err != nil {
		return nil, err
	}
	pulls := make([]OpenPull, len(rows))
	for i, row := range rows {
		pulls[i] = row.OpenPull
		if err := decode(row.State, &pulls[i].Checks); err != nil {
			return nil, err
		}
	}
	return pulls, nil
}

// GreenGate is a commit whose check is green, with the teams and access that its last read showed.
type GreenGate struct {
	Repo   fact.RepoID `json:"-"`
	Commit gate.SHA    `json:"-"`
	// People are the lower-case logins whose teams matter to it.
	People  []string                     `json:"-"`
	Teams   map[gate.Principal]gate.Team `json:"teams"`
	Access  map[string]fact.Permission   `json:"access"`
	Writers *fact.Writers                `json:"writers"`
}

// GreenGates lists those of an installation that rest on a team or on someone's access.
func (s *Store) GreenGates(ctx context.Context, installation fact.InstallationID) ([]GreenGate, error) {
	var rows []struct {
		Repo    fact.RepoID `db:"repo_id"`
		Commit  gate.SHA    `db:"sha"`
		Watch   string      `db:"watch"`
		Reading string      `db:"data"`
	}
	if err := s.read(ctx).list(&rows, `SELECT r.repo_id, r.sha, w.watch, r.data
		FROM work w JOIN readings r ON r.repo_id = w.repo_id AND r.sha = w.name
		WHERE w.live = 1 AND w.installation_id = ? AND w.shown = 'success'
			AND (r.data LIKE '%"teams":%' OR r.data LIKE '%"access":%' OR r.data LIKE '%"writers":%')`, installation); err != nil {
		return nil, err
	}
	gates := make([]GreenGate, len(rows))
	for i, row := range rows {
		gates[i] = GreenGate{Repo: row.Repo, Commit: row.Commit, People: watchedPeople(row.Watch)}
		if err := decode(row.Reading, &gates[i]); err != nil {
			return nil, err
		}
	}
	return gates, nil
}

// watchedPeople picks the logins out of a row's list of what it watches.
func watchedPeople(watch string) (logins []string) {
	for each := range strings.FieldsSeq(watch) {
		if login, named := strings.CutPrefix(each, "@"); named && !strings.Contains(login, "/") {
			logins = append(logins, login)
		}
	}
	return logins
}

// Resync is a commit that the sweep wants read.
type Resync struct {
	Commit   gate.SHA
	Priority queue.Priority
	// Unknown is the number of a pull request there that is not stored; 0 if there is none.
	Unknown int
}

// SaveResyncs has commits of a repository read again.
func (s *Store) SaveResyncs(ctx context.Context, repo fact.Repo, resyncs []Resync) error {
	return s.write(ctx, repo.ID, func(t *tx) error {
		for _, resync := range resyncs {
			if resync.Unknown != 0 {
				if err := t.saveListed(repo.ID, resync.Unknown, resync.Commit); err != nil {
					return err
				}
			}
			// A green gate that looks different is in doubt until a read gets through.
			request := liveMark(repo.Installation, queue.Pending{Resync: 1, Refresh: flag(resync.Priority == queue.Urgent)})
			request.Priority = resync.Priority
			if err := t.mark(CommitKey(repo.ID, resync.Commit), request); err != nil {
				return err
			}
		}
		return nil
	})
}

// saveListed stores an outline of a pull request that only the sweep has seen. Any other account replaces it.
// One that is stored as closed is only filed under the head, so that the read of that commit asks about it.
func (t *tx) saveListed(repo fact.RepoID, number int, head gate.SHA) error {
	return t.do(`INSERT INTO pulls (repo_id, number, head, state, settled_at, data) VALUES (?, ?, ?, 'open', 0, ?)
		ON CONFLICT (repo_id, number) DO UPDATE SET head = excluded.head WHERE pulls.state = 'closed'`,
		repo, number, head, encode(fact.Pull{Number: number, State: fact.Open, Head: head}))
}

// ResyncOldest has up to most gates of an installation read again that have not been since before, green ones sooner.
func (s *Store) ResyncOldest(ctx context.Context, installation fact.InstallationID, before time.Time, most int) error {
	var keys []queue.Key
	if err := s.read(ctx).list(&keys, `SELECT w.repo_id, w.name FROM work w JOIN repos r ON r.id = w.repo_id AND r.active = 1
		WHERE w.live = 1 AND w.installation_id = ? AND w.wanted = 0 AND w.read_at < ?
		ORDER BY (? - w.read_at) * CASE WHEN w.shown = 'success' THEN 4 ELSE 1 END DESC LIMIT ?`,
		installation, before.UnixMilli(), s.now().UnixMilli(), most); err != nil {
		return err
	}
	for _, key := range keys {
		if err := s.write(ctx, key.Repo, func(t *tx) error {
			return t.mark(key, markAt(queue.Backfill, queue.Pending{Resync: 1}))
		}); err != nil {
			return err
		}
	}
	return nil
}

// RequestSweep has every installation looked for and swept now.
func (s *Store) RequestSweep(ctx context.Context) error {
	installations, err := s.Installations(ctx)
	if err != nil {
		return err
	}
	return s.write(ctx, 0, func(t *tx) error {
		if err := t.mark(DiscoverKey(), liveMark(0, queue.Pending{})); err != nil {
			return err
		}
		for _, installation := range installations {
			if err := t.mark(SweepKey(installation.ID), liveMark(installation.ID, queue.Pending{})); err != nil {
				return err
			}
		}
		return nil
	})
}
