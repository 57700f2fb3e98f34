package decide

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/gate"
)

// refusalsShown is how many refused commands a check mentions.
const refusalsShown = 3

// Ruling is the answer to a review that asks for an override. It has yet to be recorded.
type Ruling struct {
	Review      int64
	By          gate.Account
	SubmittedAt fact.Second
	// Granted is nil where Refusal says why not.
	Granted *fact.Override
	Refusal *gate.Reason
}

// openCommand is a review's request, with who made it.
type openCommand struct {
	fact.Command
	by gate.Account
	// current is set if it was given during the head's present tenure, and confirmed once a read has shown it.
	current, confirmed bool
	heardAt            fact.Second
}

// openCommands lists the commands on the head that have had no answer: those that a webhook
// brought, and those that only a read has shown.
func (r *reviewers) openCommands() []openCommand {
	answered, edited := map[int64]bool{}, map[int64]bool{}
	var open []openCommand
	for _, entry := range r.Entries {
		switch given := entry.Command; {
		case entry.Override != nil:
			answered[entry.Override.Review] = true
		case given == nil:
		case given.Refused != "":
			answered[given.Review] = true
		case given.Edited:
			edited[given.Review] = true
		default:
			open = append(open, r.heardCommand(entry))
		}
	}
	for _, listed := range r.reading.Commands {
		heard := slices.ContainsFunc(open, func(other openCommand) bool { return other.Review == listed.Review })
		asSubmitted := !listed.Edited && !edited[listed.Review]
		recent := r.Now.Sub(listed.SubmittedAt.Time()) < timing.CommandLife
		if !heard && asSubmitted && recent && listed.Commit == r.SHA {
			open = append(open, openCommand{Command: listed.Command, by: listed.By, current: r.listedInThisTenure(listed), confirmed: true})
		}
	}
	return slices.DeleteFunc(open, func(each openCommand) bool { return answered[each.Review] })
}

func (r *reviewers) heardCommand(entry fact.Entry) openCommand {
	given := *entry.Command
	confirmed := slices.ContainsFunc(r.reading.Commands, func(listed fact.ListedCommand) bool {
		sameText := listed.Edited || listed.Reason == given.Reason
		return listed.Review == given.Review && listed.By.Is(entry.By) && sameText
	})
	current := given.Tenure == r.Pull.Tenure && given.SubmittedAt >= r.tenureBegan()
	return openCommand{Command: given, by: entry.By, current: current, confirmed: confirmed, heardAt: fact.At(entry.At)}
}

// listedInThisTenure has only GitHub's clock to go by, so a review from the very second that the tenure began does not count.
func (r *reviewers) listedInThisTenure(listed fact.ListedCommand) bool {
	mayHaveMoved := listed.Approves && listed.SubmittedAt <= r.Reading.Arrival(r.Pull.Number)
	return listed.SubmittedAt > r.tenureBegan() && !mayHaveMoved
}

// tenureBegan is the last time that the head, the base or the state is known to have changed; zero if none has.
func (r *reviewers) tenureBegan() fact.Second {
	began := max(r.reading.ForcePushedAt, r.reading.ReopenedAt, r.reading.RetargetedAt)
	if r.Pull.Tenure > 0 {
		return max(began, r.Pull.HeadSince)
	}
	return began
}

// rule answers the commands that can be answered, and has GitHub asked about the rest.
func (r *reviewers) rule(decision *Decision) {
	for _, given := range r.openCommands() {
		decision.Questions.Add(fact.Questions{People: []string{strings.ToLower(given.by.Login)}})
		ruling := Ruling{Review: given.Review, By: given.by, SubmittedAt: given.SubmittedAt}
		policies, refusal, certain := r.overrideScope(given.by, &decision.Verdict)
		switch {
		case refusal != nil && !certain:
			// A team that cannot be read stays unknown, so there is no waiting for it.
			if r.incomplete || r.roster.Incomplete() {
				continue
			}
			ruling.Refusal = refusal
		case refusal != nil:
			ruling.Refusal = refusal
		case !given.current:
			ruling.Refusal = gate.Because(gate.CommandOutOfDate)
		case !strings.ContainsFunc(given.Reason, func(c rune) bool { return unicode.IsGraphic(c) && !unicode.IsSpace(c) }):
			ruling.Refusal = gate.Because(gate.ReasonMissing)
		case utf8.RuneCountInString(given.Reason) > fact.MaxReasonLength:
			ruling.Refusal = &gate.Reason{Code: gate.ReasonTooLong, Count: fact.MaxReasonLength}
		case decision.Verdict.Passes():
			ruling.Refusal = gate.Because(gate.NothingToOverride)
		case !given.confirmed && r.Now.Sub(given.heardAt.Time()) < timing.MaxLag:
			r.incomplete = true
			continue
		case !given.confirmed:
			ruling.Refusal = gate.Because(gate.CommandNotConfirmed)
		default:
			ruling.Granted = &fact.Override{
				Reason: given.Reason, Base: r.Pull.BaseRef, Tenure: r.CurrentTenure(), Policies: policies, Review: given.Review,
			}
		}
		decision.Rulings = append(decision.Rulings, ruling)
	}
}

// refusedCommands tells people why their command did nothing, for as long as the gate is shut.
func (f *Facts) refusedCommands() []*gate.Reason {
	var notes []*gate.Reason
	for _, entry := range f.Entries {
		if entry.Command != nil && entry.Command.Refused != "" {
			notes = append(notes, &gate.Reason{Code: gate.CommandRefused, Name: entry.By.Login, Cause: gate.Quote(entry.Command.Refused)})
		}
	}
	return notes[max(0, len(notes)-refusalsShown):]
}
