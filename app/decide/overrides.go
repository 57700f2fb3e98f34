package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// overrideRefusal says why a person may not waive the gate, or is nil if they may.
// certain is unset where that is only because GitHub has not said what they are.
func (r *reviewers) overrideRefusal(who gate.Account) (why *gate.Reason, certain bool) {
	override := r.rules.Override
	if len(override.By) == 0 {
		return gate.Because(gate.NobodyMayOverride), true
	}
	if why := r.impersonal(who); why != nil {
		return why, true
	}
	if listed := r.roster.Includes(override.By, who.Login); listed != gate.Yes {
		return &gate.Reason{Code: gate.OverrideNeedsListed, People: override.By}, listed == gate.No
	}
	if !override.AllowAuthor && who.Is(r.Pull.Author) {
		return gate.Because(gate.AuthorMayNotOverride), true
	}
	if !r.permission(who).CanWrite() {
		_, known := r.knownPermission(who.Login)
		return gate.Because(gate.NoWriteAccess), known
	}
	return nil, false
}

// Overrides lists the overrides that have not ended, and were given during the head's present stay. The newest is last.
func (f *Facts) Overrides() []fact.Entry {
	return slices.DeleteFunc(fact.StandingOverrides(f.Entries), f.stayIsOver)
}

func (f *Facts) stayIsOver(given fact.Entry) bool {
	reading, _ := f.reading()
	return given.Override.Base != f.Pull.BaseRef || !given.Override.Stay.Lasts(f.Pull, reading)
}

// CurrentStay is the stay that an override given now would be for.
func (f *Facts) CurrentStay() fact.Stay {
	reading, _ := f.reading()
	return fact.CurrentStay(f.Pull, reading)
}

// waiver is the newest override that holds. It also lists those that no longer do, and never may again.
func (r *reviewers) waiver() (waiver *gate.Waiver, lapsed []fact.Entry) {
	for _, entry := range fact.StandingOverrides(r.Entries) {
		if r.stayIsOver(entry) {
			lapsed = append(lapsed, entry)
			continue
		}
		switch refusal, certain := r.overrideRefusal(entry.By); {
		case refusal == nil:
			waiver = &gate.Waiver{By: entry.By, Reason: entry.Override.Reason, Commit: entry.Commit, At: entry.At}
		case certain:
			lapsed = append(lapsed, entry)
		}
	}
	return waiver, lapsed
}
