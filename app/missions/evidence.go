package missions

import (
	"cmp"
	"context"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/gate/completion"
)

// evidenceCursor is a position in a mission's evidence, which is listed commit by commit.
type evidenceCursor struct {
	Commit gate.SHA `json:"c"`
	Offset int      `json:"o"`
}

// Evidence pages through a mission's current records. With all it adds the superseded
// and revoked ones, and then those of its other commits, newest commit first.
func (s *Service) Evidence(ctx context.Context, view *View, all bool, request paging.Request) (paging.Page[gate.Evidence], error) {
	page := paging.Page[gate.Evidence]{Items: []gate.Evidence{}}
	position := evidenceCursor{Commit: view.Mission.Commit}
	limit, err := paging.Decode(request, &position)
	if err != nil {
		return page, err
	}
	commits := []gate.SHA{view.Mission.Commit}
	var history []store.PastHead
	if all {
		if commits, history, err = s.commitsOf(ctx, view.Mission); err != nil {
			return page, err
		}
	}
	from := slices.Index(commits, position.Commit)
	if from < 0 || position.Offset < 0 {
		return page, paging.ErrCursor
	}
	for _, sha := range commits[from:] {
		records, err := s.evidenceOn(ctx, view, sha, history)
		if err != nil {
			return page, err
		}
		if !all {
			records = slices.DeleteFunc(records, func(record gate.Evidence) bool { return record.Standing != gate.Current })
		}
		records = records[min(position.Offset, len(records)):]
		if room := limit - len(page.Items); len(records) > room {
			page.Items = append(page.Items, records[:room]...)
			page.Next = paging.Cursor(evidenceCursor{sha, position.Offset + room})
			break
		}
		page.Items = append(page.Items, records...)
		position.Offset = 0
	}
	return page, nil
}

// commitsOf lists each commit once: the mission's own, those that it has left, and any others that were reported on.
func (s *Service) commitsOf(ctx context.Context, mission fact.Mission) ([]gate.SHA, []store.PastHead, error) {
	history, err := s.store.HeadHistory(ctx, mission.ID)
	if err != nil {
		return nil, nil, err
	}
	reported, err := s.store.EntryCommits(ctx, mission.ID)
	commits := []gate.SHA{mission.Commit}
	for _, head := range history {
		commits = append(commits, head.Commit)
	}
	listed := map[gate.SHA]bool{}
	return slices.DeleteFunc(append(commits, reported...), func(sha gate.SHA) bool {
		repeat := listed[sha]
		listed[sha] = true
		return repeat
	}), history, err
}

// evidenceOn lists one commit's records. Reviews belong to the pull request, so they all come with its head.
func (s *Service) evidenceOn(ctx context.Context, view *View, sha gate.SHA, history []store.PastHead) ([]gate.Evidence, error) {
	if sha == view.Mission.Commit {
		return view.headEvidence(), nil
	}
	entries, err := s.store.Entries(ctx, view.Mission.ID, sha)
	if err != nil {
		return nil, err
	}
	records := view.reported(entries)
	// A token can name any commit, and that makes no CI result the mission's.
	left := wasHead(history, sha)
	if left {
		commit, err := s.reader.Commit(ctx, view.Repo, sha)
		if err != nil {
			return nil, err
		}
		past := pastAttestations(view.Case.Facts.Repo, view.Mission.Number, entries)
		records = slices.Concat(view.observed(commit), records, past)
	}
	for i := range records {
		markOtherCommit(&records[i], left)
	}
	return records, nil
}

// headEvidence lists the records on the mission's own commit.
func (v *View) headEvidence() []gate.Evidence {
	facts := v.Case.Facts
	if v.Basis == Live {
		return slices.Concat(v.Verdict.Evidence, replacedStages(facts.Repo, v.Mission.Number, facts.Entries))
	}
	records := slices.Concat(v.observed(facts.Commit), v.reported(facts.Entries))
	// A merged pull request is no longer read, so only its record says whose signatures counted.
	for _, record := range v.Verdict.Evidence {
		if record.Source == gate.Attested {
			records = append(records, record)
		}
	}
	return records
}

// observed lists what CI left on a commit. Until the policy has been read, nobody knows what that proves.
func (v *View) observed(commit *decide.Commit) []gate.Evidence {
	if commit.Policy == nil {
		return nil
	}
	return decide.CIEvidence(commit, v.Mission.Number, v.Case.Facts.Pull.Author)
}

// reported lists all that tokens sent among one commit's entries.
func (v *View) reported(entries []fact.Entry) []gate.Evidence {
	repo := v.Case.Facts.Repo
	reports, _ := decide.Reports(repo, v.Mission.Number, entries)
	return append(reports, replacedStages(repo, v.Mission.Number, entries)...)
}

// wasHead reports whether a commit was once the mission's head. The empty commit stands for the time before the first push.
func wasHead(history []store.PastHead, sha gate.SHA) bool {
	return sha == "" || slices.ContainsFunc(history, func(head store.PastHead) bool { return head.Commit == sha })
}

// markOtherCommit marks a record on a commit that is not the mission's.
func markOtherCommit(record *gate.Evidence, left bool) {
	switch {
	case !left:
		record.NotCounted = cmp.Or(record.NotCounted, &gate.Reason{Code: gate.CommitNotPushed, Commit: record.Commit})
	case record.Standing == gate.Current:
		record.Standing = gate.Superseded
	}
}

// replacedStages lists the completion events that a decision leaves out: all but the one that counts for each stage.
func replacedStages(repo fact.Repo, number int, entries []fact.Entry) []gate.Evidence {
	counted := latestEvents(entries)
	var records []gate.Evidence
	for _, entry := range slices.Backward(entries) {
		if entry.Completion == nil {
			continue
		}
		if at := slices.Index(counted, *entry.Completion); at >= 0 {
			counted = slices.Delete(counted, at, at+1)
			continue
		}
		record := decide.Report(repo, number, entry)
		record.Standing = gate.Superseded
		records = append(records, record)
	}
	return records
}

func latestEvents(entries []fact.Entry) []completion.Event {
	var events []completion.Event
	for _, entry := range entries {
		if entry.Completion != nil {
			events = append(events, *entry.Completion)
		}
	}
	return completion.Latest(events)
}

// pastAttestations lists what people signed on a commit that the mission has left.
func pastAttestations(repo fact.Repo, number int, entries []fact.Entry) []gate.Evidence {
	var records []gate.Evidence
	for _, entry := range entries {
		signed := entry.Attestation
		switch {
		case signed == nil:
		case signed.Withdrawn:
			for i := range records {
				if records[i].Issuer == entry.By.Login && records[i].Kind == signed.Kind {
					records[i].Standing = gate.Revoked
				}
			}
		default:
			records = append(records, gate.Evidence{
				Kind:     signed.Kind,
				Label:    entry.By.Login,
				Source:   gate.Attested,
				Status:   gate.Passed,
				Standing: gate.Superseded,
				Detail:   gate.Quote(signed.Note),
				At:       entry.At,
				Provenance: gate.Provenance{
					Repository:  repo.FullName(),
					PullRequest: number,
					Commit:      entry.Commit,
					Issuer:      entry.By.Login,
				},
			})
		}
	}
	return records
}
