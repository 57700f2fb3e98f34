package people

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// AllowedActions are the actions that would help on a mission, as far as one person could do them.
// They are advice for a page: each action is judged again, on a fresh read, when it is done.
type AllowedActions struct {
	// Attest lists the kinds that the gate is missing and that they can sign.
	Attest []gate.Kind
	// SelfSigned is set when their attestation would be shown as self-signed.
	SelfSigned bool
	// Withdraw lists the kinds that they have signed on this commit.
	Withdraw []gate.Kind
	Override bool
	// OverridePolicies are the only ones that their override would waive. Empty is the whole gate.
	OverridePolicies []string
	// WithdrawOverride is set when they have overridden the gate.
	WithdrawOverride bool
	// RemoveClauses is set when they can change the contract.
	RemoveClauses bool
	// WhyNot explains, in sentences, what would help and is not theirs to do.
	WhyNot []string
}

// maxRounds bounds the questions in a row about one person: an answer can raise the next.
const maxRounds = 3

func (s *Service) allowedActions(
	ctx context.Context,
	account gate.Account,
	visible VisibleRepo,
	current *loader.Case,
) AllowedActions {
	var allowed AllowedActions
	facts, verdict := current.Facts, &current.Decision.Verdict
	if facts.Mission.State.Ended() || facts.Pull.State != fact.Open {
		return allowed
	}
	allowed.Withdraw = slices.Sorted(maps.Keys(signatures(facts.Entries, account)))
	allowed.WithdrawOverride = hasOverridden(facts, account)
	if current.Decision.NotLoaded {
		return allowed
	}
	missing, overridable := wantedOfPeople(current)
	if !visible.Permission.CanWrite() {
		if len(missing) > 0 {
			allowed.WhyNot = []string{"You cannot attest this. It takes write access to " + visible.FullName() + "."}
		}
		return allowed
	}

	facts = withAnswers(facts, ownAccess(account, visible))
	permissions := permissionsOver(facts, account, missing)
	if len(missing) > 0 || overridable {
		var err error
		if permissions, err = s.completePermissions(ctx, visible, facts, permissions); err != nil {
			zerolog.Ctx(ctx).Warn().Err(err).Msg("could not ask GitHub what a person may do")
			allowed.WhyNot = []string{"GitHub did not say what you may do here. Reload the page to ask again."}
			return allowed
		}
	}
	allowed.SelfSigned, allowed.RemoveClauses = permissions.SelfSigned, permissions.RemoveClause == nil
	allowed.addAttest(gate.HumanReview, permissions, verdict)
	allowed.addAttest(gate.SecurityReview, permissions, verdict)
	allowed.Override, allowed.OverridePolicies = overridable && permissions.Override == nil, permissions.OverridePolicies
	if overridable && !allowed.Override {
		allowed.WhyNot = append(allowed.WhyNot, report.SayToThem(permissions.Override))
	}
	allowed.WhyNot = slices.Compact(allowed.WhyNot)
	return allowed
}

// wantedOfPeople lists the reviews that a pull request lacks, and says whether anyone could waive its gate.
func wantedOfPeople(current *loader.Case) (missing []gate.Requirement, overridable bool) {
	if current.Facts.Pull.Number == 0 {
		return nil, false
	}
	decision := &current.Decision
	if decision.Verdict.Waiver == nil {
		notAReview := func(r gate.Requirement) bool { return !r.IsReview() }
		missing = slices.DeleteFunc(decision.Verdict.Enforced(gate.StateMissing), notAReview)
	}
	somebodyMay := len(decision.Rules.Override.By)+len(decision.Verdict.HeldByOverridable()) > 0
	return missing, !decision.Verdict.Passes() && decision.Preview == nil && somebodyMay
}

// addAttest offers a kind of review that is missing, or says why it is not offered.
func (o *AllowedActions) addAttest(kind gate.Kind, permissions reviewPermissions, verdict *gate.Verdict) {
	wanted := slices.IndexFunc(permissions.missing, func(r gate.Requirement) bool { return r.Kind == kind })
	switch {
	case wanted < 0:
	case permissions.Attest[kind] != nil:
		o.WhyNot = append(o.WhyNot, "You cannot attest a "+kind.Phrase()+". "+report.SayToThem(permissions.Attest[kind]))
	case signedAlready(verdict, permissions.account, kind) && !permissions.helps[kind]:
		o.WhyNot = append(o.WhyNot, "You have signed, but you are not "+report.AmongPeople(permissions.missing[wanted].From)+
			", so the gate is still waiting for "+permissions.missing[wanted].Phrase()+".")
	case signedAlready(verdict, permissions.account, kind):
	case permissions.helps[kind]:
		o.Attest = append(o.Attest, kind)
	default:
		o.WhyNot = append(o.WhyNot, "You are not "+report.AmongPeople(permissions.missing[wanted].From)+
			", so your attestation would not help: the gate is waiting for "+permissions.missing[wanted].Phrase()+".")
	}
}

// reviewPermissions is what one person may do about the reviews that are missing.
type reviewPermissions struct {
	decide.Permissions
	account gate.Account
	missing []gate.Requirement
	// helps holds the kinds for which they are among those asked.
	helps map[gate.Kind]bool
}

// completePermissions asks GitHub what the facts leave open.
func (s *Service) completePermissions(
	ctx context.Context,
	visible VisibleRepo,
	facts *decide.Facts,
	permissions reviewPermissions,
) (reviewPermissions, error) {
	for round := 0; permissions.Incomplete && round < maxRounds; round++ {
		answers, err := s.askAboutPeople(ctx, visible, permissions.Questions)
		if err != nil {
			return permissions, err
		}
		facts = withAnswers(facts, answers)
		permissions = permissionsOver(facts, permissions.account, permissions.missing)
	}
	return permissions, nil
}

func permissionsOver(facts *decide.Facts, account gate.Account, missing []gate.Requirement) reviewPermissions {
	permissions, roster := decide.PermissionsOf(facts, account), gate.NewRoster(facts.Reading.Teams)
	hasRole := func(login string, role gate.Role) bool { return facts.Reading.Access[strings.ToLower(login)].Has(role) }
	helps := map[gate.Kind]bool{}
	for _, requirement := range missing {
		for _, option := range requirement.Options() {
			helps[requirement.Kind] = option.Admits(account.Login, roster, hasRole) || helps[requirement.Kind]
		}
	}
	permissions.Questions.Add(fact.Questions{Teams: roster.Asked()})
	permissions.Incomplete = permissions.Incomplete || roster.Incomplete()
	return reviewPermissions{Permissions: permissions, account: account, missing: missing, helps: helps}
}

func signedAlready(verdict *gate.Verdict, account gate.Account, kind gate.Kind) bool {
	return slices.ContainsFunc(verdict.Evidence, func(record gate.Evidence) bool {
		// An approval that one requirement keeps from an earlier commit does not meet the others.
		ofThisCommit := record.Counted() && record.Since == nil
		return record.Source == gate.Attested && record.Kind == kind && ofThisCommit &&
			strings.EqualFold(record.Issuer, account.Login)
	})
}

func ownAccess(account gate.Account, visible VisibleRepo) *fact.Reading {
	return &fact.Reading{Access: map[string]fact.Permission{strings.ToLower(account.Login): visible.Permission}}
}

// withAnswers is a copy of facts that also knows what answers says about people.
func withAnswers(facts *decide.Facts, answers *fact.Reading) *decide.Facts {
	copied, commit := *facts, *facts.Commit
	var reading fact.Reading
	if commit.Reading != nil {
		reading = *commit.Reading
	}
	reading.Access, reading.Teams = merged(reading.Access, answers.Access), merged(reading.Teams, answers.Teams)
	if answers.Writers != nil {
		reading.Writers = answers.Writers
	}
	copied.Commit, commit.Reading = &commit, &reading
	return &copied
}

func merged[K comparable, V any](older, newer map[K]V) map[K]V {
	both := make(map[K]V, len(older)+len(newer))
	maps.Copy(both, older)
	maps.Copy(both, newer)
	return both
}
