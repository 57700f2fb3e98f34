package people

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// MaxNoteLength bounds an attestation's note and an override's reason, in characters.
const MaxNoteLength = fact.MaxReasonLength

// Target is the mission as it stood on the page that a person acted on.
type Target struct {
	Mission fact.MissionID
	Commit  gate.SHA
	Base    string
	// Nonce is the same for each sending of one form by one person, so that a repeat records nothing more.
	Nonce string
}

// Attest records a person's signature on the commit that they saw.
func (s *Service) Attest(ctx context.Context, session Session, target Target, kind gate.Kind, note string) error {
	return s.record(ctx, session, target, func(facts *decide.Facts, permissions decide.Permissions, entry *fact.Entry) error {
		switch {
		case !kind.IsReview():
			return apperr.New(apperr.Refused, "A person can attest only a human review or a security review.")
		case facts.Pull.Number == 0:
			return apperr.New(apperr.Refused, "There is nothing to attest until the mission has a pull request.")
		case permissions.Attest[kind] != nil:
			return apperr.New(apperr.Forbidden, "You cannot attest this. %s", report.SayToThem(permissions.Attest[kind]))
		}
		note, err := tidyNote(note)
		entry.Attestation = &fact.Attestation{Kind: kind, Base: target.Base, Note: note}
		return err
	})
}

// Override waives the gate, or those policies that the person may waive, for the commit that they saw.
// It holds for as long as that commit stays the head.
func (s *Service) Override(ctx context.Context, session Session, target Target, reason string) error {
	return s.record(ctx, session, target, func(facts *decide.Facts, permissions decide.Permissions, entry *fact.Entry) error {
		reason, err := tidyNote(reason)
		switch {
		case facts.Pull.Number == 0:
			return apperr.New(apperr.Refused, "There is no gate to override until the mission has a pull request.")
		case permissions.Override != nil:
			return apperr.New(apperr.Forbidden, "You cannot override this gate. %s", report.SayToThem(permissions.Override))
		case decide.Pull(facts).Verdict.Outcome == gate.Success:
			return apperr.New(apperr.Conflict, "The gate is already open, so there is nothing to override.")
		case err == nil && !strings.ContainsFunc(reason, isVisible):
			return apperr.New(apperr.Refused, "An override needs a reason. It is shown on the check and kept in the merge record.")
		}
		entry.Override = &fact.Override{
			Reason: reason, Base: target.Base, Tenure: facts.CurrentTenure(), Policies: permissions.OverridePolicies,
		}
		return err
	})
}

// ClauseID names a clause in a form, the same wherever it was written.
func ClauseID(clause gate.Clause) string { return fact.Digest(clause.Key()) }

// RemoveClause takes a clause out of a mission's contract.
func (s *Service) RemoveClause(ctx context.Context, session Session, target Target, id string) error {
	return s.record(ctx, session, target, func(facts *decide.Facts, permissions decide.Permissions, entry *fact.Entry) error {
		if permissions.RemoveClause != nil {
			return apperr.New(apperr.Forbidden, "You cannot remove a clause. %s", report.SayToThem(permissions.RemoveClause))
		}
		at := slices.IndexFunc(facts.Clauses, func(clause gate.Clause) bool { return ClauseID(clause) == id })
		if at < 0 {
			return apperr.New(apperr.Conflict, "That clause is no longer in the contract.")
		}
		if where := stillWritten(facts)[id]; where != "" {
			return apperr.New(apperr.Refused, "That clause is still written in %s, so it would come straight back. "+
				"Edit it out there first, then come back and remove it here.", where)
		}
		entry.Removed = &facts.Clauses[at]
		return nil
	})
}

// stillWritten says where the text of each clause stands now, by its ClauseID.
func stillWritten(facts *decide.Facts) map[string]string {
	var issues []fact.Issue
	if facts.Reading != nil {
		issues = facts.Reading.Pulls[facts.Pull.Number].Issues
	}
	written, _ := decide.Clauses(facts.Pull, issues)
	where := map[string]string{}
	for _, clause := range slices.Backward(written) {
		where[ClauseID(clause)] = clause.From
	}
	return where
}

// fillEntry writes what an action records into the entry, or says why the action is refused.
type fillEntry func(*decide.Facts, decide.Permissions, *fact.Entry) error

// record stores an action once. A repeat succeeds too, even if the first has since changed what is allowed.
func (s *Service) record(ctx context.Context, session Session, target Target, fill fillEntry) error {
	err := s.checkAndRecord(ctx, session, target, fill)
	if err == nil {
		return nil
	}
	if repeat, _ := s.store.HasEntry(ctx, target.Mission, target.Nonce); repeat {
		return nil
	}
	return err
}

// checkAndRecord reads GitHub afresh, and stores what fill writes unless the mission has moved.
func (s *Service) checkAndRecord(ctx context.Context, session Session, target Target, fill fillEntry) error {
	mission, repo, err := s.missions.Locate(ctx, missions.Ref{ID: target.Mission})
	if err != nil {
		return err
	}
	account, visible, err := s.checkWrite(ctx, session, repo)
	if err != nil {
		return err
	}
	facts, err := s.freshFacts(ctx, visible, mission, account)
	if err != nil {
		return err
	}
	if err := moved(facts, target); err != nil {
		return err
	}
	entry := fact.Entry{Commit: target.Commit, By: account}
	if err := fill(facts, decide.PermissionsOf(facts, account), &entry); err != nil {
		return err
	}
	err = s.store.SaveAction(ctx, repo.Repo, mission.ID, target.Base, entry, target.Nonce)
	if errors.Is(err, store.ErrMoved) {
		return apperr.New(apperr.Conflict, "The change moved while this was being recorded. Look at it again.")
	}
	return err
}

// freshFacts reads everything that an action by account rests on.
func (s *Service) freshFacts(
	ctx context.Context,
	visible VisibleRepo,
	mission fact.Mission,
	account gate.Account,
) (*decide.Facts, error) {
	mission, current, err := s.readAfresh(ctx, visible.RepoState, mission, account)
	switch {
	case err != nil:
		return nil, apperr.FromGitHub(err)
	case current.Decision.NotLoaded:
		return nil, apperr.FromGitHub(errors.New("the change has not been read yet"))
	case mission.Number == 0:
		return withAnswers(current.Facts, ownAccess(account, visible)), nil
	default:
		return current.Facts, nil
	}
}

// readAfresh also returns the mission as the read leaves it.
func (s *Service) readAfresh(
	ctx context.Context,
	repo store.RepoState,
	mission fact.Mission,
	account gate.Account,
) (fact.Mission, *loader.Case, error) {
	if mission.Number > 0 {
		current, err := s.reader.Verify(ctx, s.reader.Client(repo), repo.ID, mission.Number, &account)
		return mission, current, err
	}
	if err := s.reader.ReadBranch(ctx, repo, mission); err != nil {
		return mission, nil, err
	}
	mission, repo, err := s.missions.Locate(ctx, missions.Ref{ID: mission.ID})
	if err != nil {
		return mission, nil, err
	}
	current, err := s.reader.Mission(ctx, repo, mission)
	return mission, current, err
}

func moved(facts *decide.Facts, target Target) error {
	switch pull := facts.Pull; {
	case pull.State != fact.Open:
		return apperr.New(apperr.Conflict, "The pull request has been %s.", string(pull.State))
	case pull.Head != target.Commit:
		return apperr.New(apperr.Conflict, "The head has moved to %s since you opened this page. "+
			"Look at the new commit, then try again.", pull.Head.Short())
	case pull.BaseRef != target.Base:
		return apperr.New(apperr.Conflict, "The base branch has changed to %s since you opened this page. "+
			"Look at the change again, then try again.", pull.BaseRef)
	default:
		return nil
	}
}

// Withdraw takes back a person's own attestation. That only tightens the gate, so it
// asks GitHub nothing, and holds for the commit named even if the head has left it.
func (s *Service) Withdraw(ctx context.Context, session Session, target Target, kind gate.Kind) error {
	mission, repo, err := s.missions.Locate(ctx, missions.Ref{ID: target.Mission})
	if err != nil {
		return err
	}
	entries, err := s.entriesOn(ctx, mission.ID, target.Commit)
	if err != nil {
		return err
	}
	signed, found := signatures(entries, session.Account)[kind]
	if found && mission.State != gate.Shipped {
		// The nonce is the attestation's and not the form's, so that an old form can never pass for a repeat.
		nonce := fmt.Sprint("withdraw ", signed.By.ID, " ", kind, " ", signed.At.UnixNano())
		return s.store.SaveWithdrawal(ctx, repo.Repo, mission.ID, fact.Withdrawal(signed), nonce)
	}
	if !found && hasWithdrawn(entries, session.Account, kind) {
		return nil
	}
	return s.refuseWithdrawal(ctx, session, repo, found, "such attestation")
}

// entriesOn loads what is stored for one commit of a mission; nothing if the commit is not a hash.
func (s *Service) entriesOn(ctx context.Context, mission fact.MissionID, commit gate.SHA) ([]fact.Entry, error) {
	if !commit.Valid() {
		return nil, nil
	}
	return s.store.Entries(ctx, mission, commit)
}

// refuseWithdrawal says why nothing was withdrawn: the mission has merged, or the person has no such thing on it.
func (s *Service) refuseWithdrawal(
	ctx context.Context, session Session, repo store.RepoState, merged bool, what string,
) error {
	// A refusal would show that the mission exists.
	if _, err := s.checkRead(ctx, session, repo); err != nil {
		return err
	}
	if merged {
		return apperr.New(apperr.Conflict, "The pull request has been merged, and its record cannot change.")
	}
	return apperr.New(apperr.Forbidden, "You have no %s on that commit to withdraw.", what)
}

func hasWithdrawn(entries []fact.Entry, who gate.Account, kind gate.Kind) bool {
	return slices.ContainsFunc(entries, func(entry fact.Entry) bool {
		signed := entry.Attestation
		return signed != nil && signed.Withdrawn && signed.Kind == kind && entry.By.Is(who)
	})
}

// signatures picks out one person's standing attestations.
func signatures(entries []fact.Entry, who gate.Account) map[gate.Kind]fact.Entry {
	theirs := map[gate.Kind]fact.Entry{}
	for _, entry := range fact.StandingAttestations(entries) {
		if entry.By.Is(who) {
			theirs[entry.Attestation.Kind] = entry
		}
	}
	return theirs
}

func tidyNote(note string) (string, error) {
	note = strings.TrimSpace(strings.ReplaceAll(note, "\r\n", "\n"))
	if length := utf8.RuneCountInString(note); length > MaxNoteLength {
		return "", apperr.New(apperr.Refused, "That is %d characters long, and the most is %d. "+
			"Shorten it and send it again.", length, MaxNoteLength)
	}
	return note, nil
}

func isVisible(r rune) bool { return unicode.IsGraphic(r) && !unicode.IsSpace(r) }
