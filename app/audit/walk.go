package audit

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/app/store"
)

// Selection says which records an export or an audit covers.
type Selection struct {
	// Scope is "owner/name", "owner", or empty for every repository.
	Scope string `json:"scope,omitempty"`
	// Since is the first moment included, and Before the first left out. Zero sets no bound.
	Since  time.Time `json:"since,omitzero"`
	Before time.Time `json:"before,omitzero"`
}

func (s Selection) holds(at time.Time) bool {
	ended := !s.Before.IsZero() && !at.Before(s.Before)
	return !at.Before(s.Since) && !ended
}

func (s Selection) repos(ctx context.Context, facts *store.Store) ([]store.RecordedRepo, error) {
	repos, err := facts.RecordedRepos(ctx, s.Scope)
	if err == nil && len(repos) == 0 && s.Scope != "" {
		err = fmt.Errorf("this database knows no repository under %q: give OWNER or OWNER/REPO, by its present name", s.Scope)
	}
	return repos, err
}

// Gap is a reason to doubt that a repository's record is whole.
type Gap struct {
	Repository string `json:"repository"`
	Reason     string `json:"reason"`
}

// mostGaps bounds the list for one repository, where damage may be to every record.
const mostGaps = 20

// Keys are public keys by their fingerprints.
type Keys map[string]ed25519.PublicKey

// NewKeys indexes some keys.
func NewKeys(keys ...ed25519.PublicKey) Keys {
	indexed := Keys{}
	for _, key := range keys {
		indexed[record.Fingerprint(key)] = key
	}
	return indexed
}

// walk reads the part of a repository's chain that can hold a selected record, and checks each link.
type walk struct {
	facts *store.Store
	repo  store.RecordedRepo
	keys  Keys
	gaps  []Gap
	// unknownKeys holds the fingerprints of keys that signed records, and are not among keys.
	unknownKeys map[string]bool
	// previous is the record read last, or only the sequence number before the first.
	previous     store.StoredRecord
	previousHash string
}

func newWalk(facts *store.Store, repo store.RecordedRepo, keys Keys) *walk {
	return &walk{facts: facts, repo: repo, keys: keys, unknownKeys: map[string]bool{}}
}

func (w *walk) gap(format string, args ...any) {
	switch {
	case len(w.gaps) < mostGaps:
		w.gaps = append(w.gaps, Gap{w.repo.FullName(), fmt.Sprintf(format, args...)})
	case len(w.gaps) == mostGaps:
		w.gaps = append(w.gaps, Gap{w.repo.FullName(), "There are more gaps than are listed."})
	}
}

// run visits the selected records in the order of the chain. It reads to the chain's end, since a change of any
// date may have been recorded late.
func (w *walk) run(ctx context.Context, selection Selection, visit func(*record.Sealed) error) error {
	chain, err := w.facts.Chain(ctx, w.repo.ID)
	if err != nil {
		return err
	}
	after, err := w.start(ctx, chain, selection.Since)
	if err != nil {
		return err
	}
	for w.previous.Sequence = after; w.previous.Sequence < chain.Last; {
		page, err := w.facts.RecordsAfter(ctx, w.repo.ID, w.previous.Sequence)
		if err != nil {
			return err
		}
		if err := w.skipPurged(ctx, page); err != nil {
			return err
		}
		// What lies past the end was added after the walk began.
		if len(page) == 0 || page[0].Sequence > chain.Last {
			break
		}
		for i := 0; i < len(page) && page[i].Sequence <= chain.Last; i++ {
			if w.check(&page[i]) && selection.holds(page[i].MergedAt) {
				if err := visit(&page[i].Sealed); err != nil {
					return err
				}
			}
		}
	}
	return w.finish(ctx, chain)
}

// skipPurged passes over the records that retention has deleted since the walk began, which are not missing.
func (w *walk) skipPurged(ctx context.Context, page []store.StoredRecord) error {
	if len(page) > 0 && page[0].Sequence == w.previous.Sequence+1 {
		return nil
	}
	now, err := w.facts.Chain(ctx, w.repo.ID)
	if err == nil && now.First > w.previous.Sequence+1 {
		w.previous = store.StoredRecord{Sequence: now.First - 1}
	}
	return err
}

// start is the sequence number to read after. The record that follows it joined the chain before since, by its own
// hashed word, and so did all earlier ones.
func (w *walk) start(ctx context.Context, chain store.Chain, since time.Time) (int64, error) {
	if since.IsZero() {
		return chain.First - 1, nil
	}
	sequence, err := w.facts.LastRecordBefore(ctx, w.repo.ID, since)
	for ; err == nil && sequence > chain.First; sequence-- {
		var stored store.StoredRecord
		if stored, err = w.facts.Record(ctx, w.repo.ID, sequence); errors.Is(err, store.ErrNotFound) {
			err = nil
		} else if stored.Link.Sequence == sequence && stored.Link.At.Before(since) {
			break
		}
	}
	return max(sequence, chain.First) - 1, err
}

func (w *walk) missing(first, last int64) {
	if first == last {
		w.gap("Record %d is missing.", first)
	} else {
		w.gap("Records %d to %d are missing.", first, last)
	}
}

// check holds a record against the one before it, and reports whether it can be read at all.
func (w *walk) check(stored *store.StoredRecord) bool {
	link, before := stored.Link, &w.previous
	inPlace := link.Sequence == stored.Sequence && link.Repository == w.repo.ID
	switch {
	case stored.Sequence > before.Sequence+1:
		w.missing(before.Sequence+1, stored.Sequence-1)
	case stored.Sequence == before.Sequence:
		w.gap("There are two records numbered %d.", stored.Sequence)
	case inPlace && before.JSON != nil && link.Previous != w.previousHash:
		w.gap("Record %d is not what record %d says it was.", before.Sequence, stored.Sequence)
	}
	if !inPlace {
		w.gap("Record %d is damaged, or belongs elsewhere.", stored.Sequence)
	}
	if inPlace && link.Key != before.Link.Key {
		w.checkSignature(before)
	}
	w.previous, w.previousHash = *stored, record.Hash(stored.JSON)
	return inPlace
}

// checkSignature is for the last of a run of records by one key. The store signs nothing after a bad signature, so
// this one vouches for the whole run.
func (w *walk) checkSignature(stored *store.StoredRecord) {
	key, known := w.keys[stored.Link.Key]
	switch {
	case stored.Link.Key == "":
	case !known:
		w.unknownKeys[stored.Link.Key] = true
	case !stored.SignedBy(key):
		w.gap("The signature of record %d does not match it.", stored.Sequence)
	}
}

// finish holds the last record against the end of the chain as it stood when the walk began.
func (w *walk) finish(ctx context.Context, chain store.Chain) error {
	w.checkSignature(&w.previous)
	switch {
	case w.previous.Sequence < chain.Last:
		w.missing(w.previous.Sequence+1, chain.Last)
	case w.previous.JSON != nil && w.previousHash != chain.LastHash:
		w.gap("Record %d is not as it was written.", chain.Last)
	}
	beyond, err := w.facts.RecordsAfter(ctx, w.repo.ID, chain.Last)
	if err != nil || len(beyond) == 0 {
		return err
	}
	// A merge may have been recorded meanwhile, and has then moved the end too.
	now, err := w.facts.Chain(ctx, w.repo.ID)
	if err == nil && now.Last < beyond[len(beyond)-1].Sequence {
		w.gap("There are records after the end of the chain, which is record %d.", now.Last)
	}
	return err
}

// Signing counts records by how they were protected when they were made.
type Signing struct {
	// Unsigned were made without a key, or before there were chains.
	Unsigned int `json:"unsigned"`
	// Lapsed are those of them that follow a signed record, as a rewritten end of a chain would.
	Lapsed int `json:"unsigned_after_signed"`

	signedIn fact.RepoID
}

func (s *Signing) count(link fact.Link) {
	switch {
	case link.Signed:
		s.signedIn = link.Repository
	case link.Repository != 0 && s.signedIn == link.Repository:
		s.Unsigned, s.Lapsed = s.Unsigned+1, s.Lapsed+1
	default:
		s.Unsigned++
	}
}
