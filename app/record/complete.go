package record

import (
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// Known is what is stored about a pull request when its merge is recorded. The merge's webhook can arrive after
// later ones, so some of it may date from afterwards.
type Known struct {
	// Published are the last green and the last shut verdict.
	Published []*fact.Decided
	// Latest is the verdict on all that is stored; nil if too little is.
	Latest *gate.Verdict
	// TookBack are the logins of those who withdrew a signature or lost an approval before the merge.
	TookBack []string
}

// Deadline is the first moment that is surely after a merge. GitHub gives its time in whole seconds.
func Deadline(mergedAt time.Time) time.Time { return mergedAt.Add(time.Second) }

// Complete fills in the verdict that stood at the merge, and what GitHub's check had yet to show.
func Complete(record *fact.MergeRecord, known Known) {
	deadline := Deadline(record.MergedAt)
	for _, decided := range known.Published {
		stood := decided.Commit == record.Head && decided.Since.Before(deadline)
		latest := record.Decided == nil || decided.Since.After(record.Decided.Since)
		if stood && latest {
			record.Decided = decided
		}
	}
	if known.Latest != nil {
		record.Withdrawn = withdrawn(record.Evidence(), known)
		if len(record.Withdrawn) > 0 {
			record.Decided.Verdict = *known.Latest
		}
		record.Unpublished = unpublished(record.Evidence(), known.Latest.Evidence, deadline)
	}
	decided := record.Decided
	headPassed := decided != nil && decided.Check == gate.Success && decided.Verdict.Passes()
	groupShut := record.Group != nil && record.Group.Shut
	record.PastShutGate = !headPassed || groupShut
}

// sameEvent reports whether two records tell of one run or one signature, however each now stands.
func sameEvent(a, b *gate.Evidence) bool {
	return a.Source == b.Source && a.Kind == b.Kind && a.Label == b.Label && a.Status == b.Status && a.At.Equal(b.At)
}

// withdrawn names those whose signature the check counted, though they had taken it back.
func withdrawn(published []gate.Evidence, known Known) []string {
	var logins []string
	for _, now := range known.Latest.Evidence {
		if now.Standing != gate.Revoked || !slices.Contains(known.TookBack, now.Issuer) {
			continue
		}
		if slices.ContainsFunc(published, func(was gate.Evidence) bool { return was.Counted() && sameEvent(&was, &now) }) {
			logins = append(logins, now.Issuer)
		}
	}
	slices.Sort(logins)
	return slices.Compact(logins)
}

// unpublished picks what counts, dates from before the deadline, and is not in the published evidence.
func unpublished(published, latest []gate.Evidence, deadline time.Time) []gate.Evidence {
	byLabel := map[string][]*gate.Evidence{}
	for i := range published {
		byLabel[published[i].Label] = append(byLabel[published[i].Label], &published[i])
	}
	var found []gate.Evidence
	for _, now := range latest {
		shown := slices.ContainsFunc(byLabel[now.Label], func(was *gate.Evidence) bool { return sameEvent(was, &now) })
		if now.Counted() && !now.At.IsZero() && now.At.Before(deadline) && !shown {
			found = append(found, now)
		}
	}
	return found
}
