package store

import (
	"context"
	"strings"

	"github.com/lib/pq"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// WithDisposition keeps the items with one disposition, or with "" all of them.
func WithDisposition(disposition gate.Disposition) QueueFilter {
	return func(session) (string, []any) { return `? IN ('', disposition)`, []any{disposition} }
}

// ReadyToShip keeps the items that only wait for a merge.
func ReadyToShip() QueueFilter {
	return func(session) (string, []any) { return `attention = ?`, []any{gate.ReadyForShip} }
}

// ToMendBy keeps a person's own pull requests that have failed, and in the repositories that they can write to, the
// items that need somebody to intervene.
func ToMendBy(login string, writable []fact.RepoID) QueueFilter {
	return func(s session) (string, []any) {
		within, set := s.inRepos(writable)
		return `(disposition = ? AND repo_id + 0 ` + within + `) OR (outcome = ? AND LOWER(author) = ?)`,
			[]any{gate.Intervene, set, gate.Failure, text(strings.ToLower(login))}
	}
}

// Reviewer is one person, as far as the queue needs to know them.
type Reviewer struct {
	Login string
	// Among holds the lists of those asked that include them, and AmongAsAdmin those that do where they are an admin.
	Among, AmongAsAdmin []fact.NameList
	AdminOf             []fact.RepoID
	// Alone holds the repositories where nobody else can write, so that they can sign their own change.
	Alone []fact.RepoID
}

const (
	awaitsReview = `disposition = 'review' AND attention <> 'ready_to_ship'`
	// notExcluded takes a NameList of one login. REPLACE is an exact search on both databases, and LIKE is not.
	notExcluded = `REPLACE(excluded, ?, '') = excluded`
)

// ToReviewBy keeps the items that wait for a review which the person can give.
func ToReviewBy(person Reviewer) QueueFilter {
	return func(s session) (string, []any) {
		inLists, among := s.inLists(person.Among)
		_, amongAsAdmin := s.inLists(person.AmongAsAdmin)
		inRepos, adminOf := s.inRepos(person.AdminOf)
		_, alone := s.inRepos(person.Alone)
		login, _ := fact.NewNameList(text(person.Login))
		return awaitsReview + ` AND (asked ` + inLists + ` OR (asked ` + inLists + ` AND repo_id + 0 ` + inRepos + `))
			AND (` + notExcluded + ` OR repo_id + 0 ` + inRepos + `)`, []any{among, amongAsAdmin, adminOf, login, alone}
	}
}

func (s session) inLists(lists []fact.NameList) (string, any) {
	if s.postgres {
		return `= ANY(CAST(? AS TEXT[]))`, pq.Array(lists)
	}
	return `IN (SELECT value FROM json_each(?))`, encode(lists)
}

// ReviewRequest stands for all the items of one repository that ask the same people for a review.
type ReviewRequest struct {
	Repo  fact.RepoID   `db:"repo_id"`
	Asked fact.NameList `db:"asked"`
	// Excluded is 1 if any of them excludes the person.
	Excluded int `db:"excluded"`
}

// ReviewRequests lists those that name people, or exclude this one. The rest are for anyone with write access.
func (s *Store) ReviewRequests(ctx context.Context, repos []fact.RepoID, login string) ([]ReviewRequest, error) {
	read := s.read(ctx)
	within, set := read.queueOf(repos)
	person, _ := fact.NewNameList(text(login))
	var requests []ReviewRequest
	err := read.list(&requests, `SELECT repo_id, asked, MAX(CASE WHEN `+notExcluded+` THEN 0 ELSE 1 END) AS excluded
		FROM missions WHERE `+awaitsReview+` AND (asked <> '' OR NOT (`+notExcluded+`)) AND `+within+`
		GROUP BY asked, repo_id ORDER BY asked, repo_id`, person, person, set)
	return requests, err
}
