package store

import (
	"context"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Every decision loads what is in this file, so each load is one query, however many tables it covers.

// documentKind is a fact's type, or names the table that a document comes from.
type documentKind fact.Type

const (
	readingDocument documentKind = "reading"
	pullDocument    documentKind = "pull"
	clauseDocument  documentKind = "clause"
	entryDocument   documentKind = "entry"
	diffDocument    documentKind = "diff"
)

// document is a row of JSON. Name and ID order those of one kind.
type document struct {
	Kind documentKind `db:"kind"`
	Name string       `db:"name"`
	ID   int64        `db:"id"`
	Data string       `db:"data"`
}

const (
	subjectDocuments = `SELECT type AS kind, '' AS name, id, data FROM facts WHERE repo_id = ? AND subject = ?`
	inOrder          = ` ORDER BY kind, name, id`
)

// CommitFacts are the stored facts about one commit.
type CommitFacts struct {
	CI    fact.CI
	Group *fact.Group
	// Reading is nil if the commit has not been read.
	Reading *fact.Reading
	// Pulls are those whose head it is, by number.
	Pulls []fact.Pull
}

// CommitFacts loads what webhooks and reads have said about a commit.
func (s *Store) CommitFacts(ctx context.Context, repo fact.RepoID, sha gate.SHA) (CommitFacts, error) {
	var rows []document
	var facts CommitFacts
	err := s.read(ctx).list(&rows, subjectDocuments+`
		UNION ALL SELECT 'reading', '', 0, data FROM readings WHERE repo_id = ? AND sha = ?
		UNION ALL SELECT 'pull', '', number, data FROM pulls WHERE repo_id = ? AND head = ?`+inOrder,
		repo, sha, repo, sha, repo, sha)
	for i := 0; i < len(rows) && err == nil; i++ {
		switch row := rows[i]; row.Kind {
		case documentKind(fact.RunType):
			err = decodeOnto(row.Data, &facts.CI.Runs)
		case documentKind(fact.WorkflowType):
			err = decodeOnto(row.Data, &facts.CI.Workflows)
		case documentKind(fact.StatusType):
			err = decodeOnto(row.Data, &facts.CI.Statuses)
		case documentKind(fact.GroupType):
			err = decode(row.Data, &facts.Group)
		case readingDocument:
			err = decode(row.Data, &facts.Reading)
		case pullDocument:
			err = decodeOnto(row.Data, &facts.Pulls)
		default:
		}
	}
	return facts, err
}

// ChangeFacts are the stored facts about one head of a pull request, or of a mission that has none yet.
type ChangeFacts struct {
	Reviews []fact.Review
	// Clauses are the mission's contract. A demand made in two places is there twice.
	Clauses []gate.Clause
	// Entries are what was done on that head, oldest first.
	Entries []fact.Entry
	// DiffDigest is empty where no diff is stored.
	DiffDigest string
}

// ChangeFacts loads what people and agents have done about a change.
func (s *Store) ChangeFacts(ctx context.Context, repo fact.RepoID, mission fact.MissionID, key fact.DiffKey) (ChangeFacts, error) {
	var rows []document
	var facts ChangeFacts
	err := s.read(ctx).list(&rows, subjectDocuments+`
		UNION ALL SELECT 'clause', digest, 0, data FROM clauses WHERE mission_id = ?
		UNION ALL SELECT 'entry', '', id, data FROM entries WHERE mission_id = ? AND sha = ?
		UNION ALL SELECT 'diff', '', 0, digest`+whereDiff+inOrder,
		repo, reviewsOf(key.Number), mission, mission, key.Head, repo, key.Number, key.Head, key.BaseRef)
	for i := 0; i < len(rows) && err == nil; i++ {
		switch row := rows[i]; row.Kind {
		case documentKind(fact.ReviewType):
			err = decodeOnto(row.Data, &facts.Reviews)
		case clauseDocument:
			err = decodeOnto(row.Data, &facts.Clauses)
		case entryDocument:
			err = decodeOnto(row.Data, &facts.Entries)
		case diffDocument:
			facts.DiffDigest = row.Data
		default:
		}
	}
	return facts, err
}

func decodeOnto[T any](text string, list *[]T) error {
	var zero T
	*list = append(*list, zero)
	return decode(text, &(*list)[len(*list)-1])
}
