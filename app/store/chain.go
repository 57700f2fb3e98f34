package store

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
)

// SignWith has every new record signed by key. Call it before the store is shared.
func (s *Store) SignWith(key *record.Key) { s.key = key }

// Chain is the two ends of a repository's chain of records.
type Chain struct {
	// First is the sequence number of the oldest record that retention has left, and Last that of the newest ever made.
	First    int64  `db:"first_sequence"`
	Last     int64  `db:"last_sequence"`
	LastHash string `db:"last_hash"`
	LastAt   int64  `db:"last_at"`
}

func (s session) chain(repo fact.RepoID) (Chain, error) {
	chain := Chain{First: 1}
	err := s.get(&chain, `SELECT first_sequence, last_sequence, last_hash, last_at FROM chains WHERE repo_id = ?`, repo)
	if errors.Is(err, ErrNotFound) {
		// Records without their row have been tampered with. Carrying on after them leaves a break that shows it.
		err = s.get(&chain.Last, `SELECT COALESCE(MAX(sequence), 0) FROM merge_records WHERE repo_id = ?`, repo)
	}
	return chain, err
}

// Chain loads the ends of a repository's chain.
func (s *Store) Chain(ctx context.Context, repo fact.RepoID) (Chain, error) {
	return s.read(ctx).chain(repo)
}

// next is the place of the record that joins the chain now.
func (c Chain) next(repo fact.RepoID, now, mergedAt time.Time) fact.Link {
	at := max(now.UnixMilli(), mergedAt.UnixMilli(), c.LastAt)
	return fact.Link{Repository: repo, Sequence: c.Last + 1, Previous: c.LastHash, At: fromMillis(at)}
}

func (c *Chain) extend(link fact.Link, text []byte) {
	c.Last, c.LastHash, c.LastAt = link.Sequence, record.Hash(text), link.At.UnixMilli()
}

func (t *tx) saveChain(repo fact.RepoID, chain Chain) error {
	return t.do(`INSERT INTO chains (repo_id, first_sequence, last_sequence, last_hash, last_at) VALUES (?, ?, ?, ?, ?)
		ON CONFLICT (repo_id) DO UPDATE SET first_sequence = excluded.first_sequence,
			last_sequence = excluded.last_sequence, last_hash = excluded.last_hash, last_at = excluded.last_at`,
		repo, chain.First, chain.Last, chain.LastHash, chain.LastAt)
}

// endIntact reports whether the chain's newest record is as it was written. A new signature vouches for the record
// before it, so it must never be put after one that has been edited.
func (t *tx) endIntact(repo fact.RepoID, chain Chain) (bool, error) {
	if chain.Last < chain.First {
		return true, nil
	}
	last, err := t.record(repo, chain.Last)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	ours := t.key != nil && last.Link.Key == t.key.ID
	forged := ours && !last.SignedBy(t.key.Public())
	return record.Hash(last.JSON) == chain.LastHash && !forged, err
}

// appendRecord seals a record as the newest of its repository's chain, and returns its sequence number.
func (t *tx) appendRecord(repo fact.RepoID, draft fact.MergeRecord) (int64, error) {
	chain, err := t.chain(repo)
	if err != nil {
		return 0, err
	}
	draft.Link = chain.next(repo, t.now, draft.MergedAt)
	if intact, err := t.endIntact(repo, chain); err != nil {
		return 0, err
	} else if !intact {
		draft.Link.Previous = ""
	}
	sealed, err := record.Seal(draft, t.key)
	if err != nil {
		return 0, err
	}
	id := string(draft.Mission)
	if id == "" || draft.Continues != 0 {
		id = fmt.Sprintf("%d/%d", repo, draft.Link.Sequence)
	}
	if err := t.do(`INSERT INTO merge_records (mission_id, repo_id, merged_at, data, sequence, commit_sha, signature)
		VALUES (?, ?, ?, ?, ?, ?, ?)`, id, repo, draft.MergedAt.UnixMilli(), string(sealed.JSON), draft.Link.Sequence,
		draft.MergeCommit, base64.StdEncoding.EncodeToString(sealed.Signature)); err != nil {
		return 0, err
	}
	tally, err := t.tally(repo, &draft)
	if err == nil && tally.Bypasses+tally.Pushes > 0 {
		err = t.noticeBypass(repo, &draft)
	}
	if err != nil {
		return 0, err
	}
	chain.extend(draft.Link, sealed.JSON)
	return chain.Last, t.saveChain(repo, chain)
}

// adoptPage is how many old records one transaction adds to a chain.
const adoptPage = 500

// AdoptRecords chains the records that the first release wrote: before an upgrade, or beside it while that rolls out.
func (s *Store) AdoptRecords(ctx context.Context) error {
	var repos []fact.RepoID
	if err := s.read(ctx).list(&repos, `SELECT DISTINCT repo_id FROM merge_records WHERE sequence = 0`); err != nil {
		return err
	}
	for _, repo := range repos {
		var missions []fact.MissionID
		if err := s.read(ctx).list(&missions, `SELECT mission_id FROM merge_records WHERE repo_id = ? AND sequence = 0
			ORDER BY merged_at, mission_id`, repo); err != nil {
			return err
		}
		for page := range slices.Chunk(missions, adoptPage) {
			if err := s.write(ctx, repo, func(t *tx) error { return t.adopt(repo, page) }); err != nil {
				return fmt.Errorf("chaining the merge records of repository %d: %w", repo, err)
			}
		}
	}
	return nil
}

func (t *tx) adopt(repo fact.RepoID, missions []fact.MissionID) error {
	chain, err := t.chain(repo)
	if err != nil {
		return err
	}
	for _, mission := range missions {
		old, err := only(t.records(` WHERE mission_id = ? AND sequence + 0 = 0`, mission))
		if errors.Is(err, ErrNotFound) {
			continue // Another replica was first.
		} else if err != nil {
			return err
		}
		// It takes the time of its merge, so that an audit of a later period need not read it.
		link := chain.next(repo, old.MergedAt, old.MergedAt)
		text, err := record.Adopt(old.JSON, link)
		if err != nil {
			return err
		}
		if err := t.do(`UPDATE merge_records SET data = ?, sequence = ?, commit_sha = ? WHERE mission_id = ?`,
			string(text), link.Sequence, old.MergeCommit, mission); err != nil {
			return err
		}
		old.Type = fact.MergeType
		if _, err := t.tally(repo, &old.MergeRecord); err != nil {
			return err
		}
		chain.extend(link, text)
	}
	return t.saveChain(repo, chain)
}
