package fact

import (
	"slices"
	"time"

	"github.com/madebook/madebook/gate"
)

// The functions in this file decide which of two versions of a fact wins. The store only carries that out.

// Ruling is what a read does to something stored.
type Ruling int

// The rulings.
const (
	// Keep leaves it, and holds nothing against the read.
	Keep Ruling = iota
	// Replace stores what the read showed, and Drop deletes what it did not show.
	Replace
	Drop
	// Dispute leaves it. The read may lag, so it cannot open the gate.
	Dispute
)

// overrule is ruling if the read is believed. If not, the read is disputed for as long as it may be lagging.
// Disputing it for ever would leave the gate stuck, and the stored fact still counts against the change.
func overrule(ruling Ruling, order Order, heardAt, readAt time.Time) Ruling {
	switch {
	case Believed(order, heardAt, readAt):
		return ruling
	case Believed(Missing, heardAt, readAt):
		return Keep
	default:
		return Dispute
	}
}

// MergeItem compares an item as it was read with a different, stored version. read is nil if the read lacks it.
func MergeItem(stored, read Item, heardAt, readAt time.Time) Ruling {
	was := stored.Version()
	if read == nil && was.Adverse {
		return overrule(Drop, Outranked, heardAt, readAt)
	} else if read == nil {
		return overrule(Drop, Missing, heardAt, readAt)
	}
	now := read.Version()
	// A review keeps the commit first recorded, which GitHub moves forward after a rebase.
	correctable := now.Type != ReviewType
	switch {
	case now.Rank > was.Rank, correctable && now.Rank == was.Rank:
		return Replace
	case now.State == was.State:
		return Keep
	case !correctable, was.Adverse && !endedTogether(was, now):
		return overrule(Replace, Outranked, heardAt, readAt)
	case now.Type == RunType && was.State == string(Unfinished):
		// An app whose clock is behind GitHub's can end a run before it began.
		return overrule(Replace, Unordered, heardAt, readAt)
	default:
		return overrule(Replace, Missing, heardAt, readAt)
	}
}

// endedTogether reports whether two accounts of a run both ended, at one time. An app may change a conclusion and
// leave the time alone, and then only a read can say which came last.
func endedTogether(a, b Version) bool {
	const progress = 1<<progressBits - 1
	return a.Rank>>progressBits == b.Rank>>progressBits && a.Rank&progress != 0 && b.Rank&progress != 0
}

// StoredPull is a pull request with what later accounts of it are judged by. The zero value is one not yet seen.
type StoredPull struct {
	Pull
	// SettledAt is when a read must begin to win a tie on UpdatedAt.
	SettledAt time.Time
	// Deliveries are the webhooks that announced an edit in the second of UpdatedAt.
	Deliveries []string
}

// EventRuling is what a webhook does to a stored pull request.
type EventRuling struct {
	// Repeat is set for a webhook that has been seen: a repeat of one second's earlier edit would pass for its later one.
	Repeat bool
	// Tie is set when GitHub's clock cannot order the two, so that a read must.
	Tie bool
	// Replace is set when the webhook wins, and SettledAt is then the new one.
	Replace   bool
	SettledAt time.Time
}

// MergeEvent sets a webhook's account against the stored one. before is the head that a push replaced.
func (s StoredPull) MergeEvent(pull Pull, before gate.SHA, delivery string, now time.Time) EventRuling {
	sameSecond := pull.UpdatedAt == s.UpdatedAt
	if sameSecond && slices.Contains(s.Deliveries, delivery) {
		return EventRuling{Repeat: true}
	}
	ruling := EventRuling{Tie: sameSecond && !pull.Same(s.Pull), SettledAt: BelievedFrom(Unordered, now)}
	if before == "" {
		before = pull.Head
	}
	winsTie := ruling.Tie && pull.Edited && before == s.Head
	if winsTie && !s.Edited {
		// Two edits of one second may have crossed, but an edit after anything else is the later.
		ruling.SettledAt = BelievedFrom(Missing, now)
	}
	firstEdit := pull.Edited && !s.Edited
	announcesEdit := sameSecond && !ruling.Tie && (firstEdit || pull.Reopened)
	wins := pull.UpdatedAt > s.UpdatedAt || winsTie || announcesEdit || pull.State == Merged
	ruling.Replace = wins && s.State != Merged
	return ruling
}

// DeliveriesAfter is what Deliveries becomes after a webhook; nil if that leaves it alone.
func (s StoredPull) DeliveriesAfter(pull Pull, delivery string) []string {
	switch {
	case !pull.Edited || pull.UpdatedAt < s.UpdatedAt:
		return nil
	case pull.UpdatedAt == s.UpdatedAt:
		return append([]string{delivery}, s.Deliveries...)
	default:
		return []string{delivery}
	}
}

// MergeRead sets a read's account against the stored one.
func (s StoredPull) MergeRead(pull Pull, readAt time.Time) Ruling {
	switch same := pull.Same(s.Pull); {
	case same && pull.UpdatedAt <= s.UpdatedAt:
		return Keep
	case s.State == Merged && pull.State != Merged:
		return Dispute
	case pull.UpdatedAt > s.UpdatedAt, pull.UpdatedAt == s.UpdatedAt && !readAt.Before(s.SettledAt):
		return Replace
	default:
		// By GitHub's own clock the read is the older, so it must not take a blocking label off, however late it is.
		return Dispute
	}
}

// MergeMissing rules on a read that says that GitHub has no such pull request. Drop closes it.
func (s StoredPull) MergeMissing(readAt time.Time) Ruling {
	switch s.State {
	case "":
		return Dispute
	case Open:
		return overrule(Drop, Missing, s.SettledAt, readAt)
	default:
		return Keep
	}
}

// mostPushesKept is as many commits as GitHub lists for a pull request.
const mostPushesKept = 250

// After is the pull request as it is stored in place of old.
func (p Pull) After(old Pull) Pull {
	p.HeadSince = p.UpdatedAt
	if old.Head == p.Head && old.State == p.State && old.HeadSince != 0 {
		p.HeadSince = old.HeadSince
	}
	p.Tenure = old.Tenure
	reopened := old.State == Closed && p.State != Closed
	moved := old.Head != p.Head || old.BaseRef != p.BaseRef || reopened || p.Reopened
	p.Reopened = false
	if moved && old.Head != "" {
		p.Tenure++
	}
	announced := p.Pushes
	p.Pushes = slices.Clone(old.Pushes)
	for _, push := range announced {
		if !slices.Contains(p.Pushes, push) {
			p.Pushes = append(p.Pushes, push)
		}
	}
	// The author is never independent, so their push matters only for showing that the head came after the opening.
	p.Pushes = slices.DeleteFunc(p.Pushes, func(push Push) bool { return push.By.Is(p.Author) && push.After != p.Head })
	p.Pushes = p.Pushes[max(0, len(p.Pushes)-mostPushesKept):]
	return p
}

// NeedsReadAfter reports whether what was read about its head may no longer hold: it may date from an earlier
// time on that commit, or miss an issue that the body now closes.
func (p Pull) NeedsReadAfter(old Pull) bool {
	if p.State != Open {
		return false
	}
	arrived := old.Head != p.Head || old.State != Open || old.BaseRef != p.BaseRef
	closesIssues := old.Body.Closes || p.Body.Closes
	relinked := closesIssues && old.Body.Digest != p.Body.Digest
	return arrived || relinked
}

// ReadingAfter is the snapshot's reading as it is stored in place of an earlier one, which is nil if there is none.
// It reports false if the earlier one must stay.
func (s *Snapshot) ReadingAfter(earlier *Reading) (Reading, bool) {
	reading := s.Reading
	if earlier == nil {
		earlier = &Reading{OwnSuiteLate: s.OwnSuiteAt == 0}
	}
	reading.OwnSuiteLate = earlier.OwnSuiteLate
	ownDatesThePush := s.OwnSuiteAt != 0 && !reading.OwnSuiteLate
	ownIsFirst := reading.FirstSuiteAt == 0 || s.OwnSuiteAt < reading.FirstSuiteAt
	if ownDatesThePush && ownIsFirst {
		reading.FirstSuiteAt = s.OwnSuiteAt
	}
	if len(earlier.Queue) > 0 {
		// A group's commit holds what it held when it was made.
		reading.Queue = earlier.Queue
	}
	// Once nothing is open here, the record of a merge may yet need what the last verdict rested on.
	nothingOpen := len(s.Pulls)+len(reading.Queue) == 0
	return reading, !nothingOpen || len(earlier.Pulls) == 0
}
