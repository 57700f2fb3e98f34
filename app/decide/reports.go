package decide

import (
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/gate/completion"
)

// Reports turns what tokens sent about one commit into evidence, oldest first,
// and lists the stages that failed or are unproven.
func Reports(repo fact.Repo, number int, entries []fact.Entry) ([]gate.Evidence, []gate.Blocker) {
	type slot struct{ issuer, label string }
	var evidence []gate.Evidence
	var events []completion.Event
	senders := map[completion.Event]fact.Entry{}
	current := map[slot]int{}
	for _, entry := range entries {
		switch {
		case entry.Report != nil:
			key := slot{entry.Issuer, entry.Report.Label}
			if replaced, found := current[key]; found {
				evidence[replaced].Standing = gate.Superseded
			}
			current[key] = len(evidence)
			evidence = append(evidence, Report(repo, number, entry))
		case entry.Completion != nil:
			events = append(events, *entry.Completion)
			senders[*entry.Completion] = entry
		}
	}
	var blockers []gate.Blocker
	for _, event := range completion.Latest(events) {
		evidence = append(evidence, Report(repo, number, senders[event]))
		if blocker, blocks := event.Blocker(); blocks {
			blockers = append(blockers, blocker)
		}
	}
	return evidence, blockers
}

// Report is the record of one report or completion event. Whatever it claimed, its source is Reported.
func Report(repo fact.Repo, number int, entry fact.Entry) gate.Evidence {
	var record gate.Evidence
	if report := entry.Report; report != nil {
		record = gate.Evidence{
			Kind: report.Kind, Label: report.Label, Status: report.Status, Counts: report.Counts,
			ArtifactURL: report.ArtifactURL, Detail: gate.Quote(report.Detail),
			UnavailableReason: gate.Quote(report.UnavailableReason), Dirty: report.Dirty,
		}
	} else {
		record = entry.Completion.Evidence()
	}
	record.Source, record.Standing, record.Provisional, record.At = gate.Reported, gate.Current, entry.CodeBook, entry.At
	record.Provenance = gate.Provenance{Repository: repo.FullName(), PullRequest: number, Commit: entry.Commit, Issuer: entry.Issuer}
	if record.Kind.IsReview() {
		record.NotCounted = gate.Because(gate.ReviewReported)
	}
	record.Settle()
	return record
}
