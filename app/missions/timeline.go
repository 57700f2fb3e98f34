package missions

import (
	"context"
	"slices"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/paging"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// commitsPerPage is how many commits a page of the timeline holds.
const commitsPerPage = 10

// TimelineEntry is one commit on a mission's timeline.
type TimelineEntry struct {
	Commit gate.SHA
	// At is when it last became the mission's; zero for one that has only been reported on.
	At       time.Time
	Evidence []gate.Evidence
	// Actions are what people did there that is not itself evidence.
	Actions []fact.Entry
}

// Timeline pages through what happened on each of a mission's commits, newest first.
func (s *Service) Timeline(ctx context.Context, view *View, cursor string) (paging.Page[TimelineEntry], error) {
	var page paging.Page[TimelineEntry]
	from := view.Mission.Commit
	limit, err := paging.Decode(paging.Request{Cursor: cursor, Limit: commitsPerPage}, &from)
	if err != nil {
		return page, err
	}
	commits, history, err := s.commitsOf(ctx, view.Mission)
	if err != nil {
		return page, err
	}
	start := slices.Index(commits, from)
	if start < 0 {
		return page, paging.ErrCursor
	}
	withHead := view.headEvidenceByCommit(commits)
	commits = commits[start:]
	if len(commits) > limit {
		commits, page.Next = commits[:limit], paging.Cursor(commits[limit])
	}
	for _, sha := range commits {
		item, err := s.timelineEntry(ctx, view, sha, history)
		if err != nil {
			return page, err
		}
		item.Evidence = append(item.Evidence, withHead[sha]...)
		// The time before the first push is shown only if something happened in it.
		if sha != "" || len(item.Evidence)+len(item.Actions) > 0 {
			page.Items = append(page.Items, item)
		}
	}
	return page, nil
}

// headEvidenceByCommit places the reviews, which come with the head, at the commits that they were given on.
func (v *View) headEvidenceByCommit(commits []gate.SHA) map[gate.SHA][]gate.Evidence {
	byCommit := map[gate.SHA][]gate.Evidence{}
	for _, record := range v.headEvidence() {
		sha := record.Commit
		if !slices.Contains(commits, sha) {
			sha = v.Mission.Commit
		}
		byCommit[sha] = append(byCommit[sha], record)
	}
	return byCommit
}

// timelineEntry leaves out the evidence that comes with the head.
func (s *Service) timelineEntry(
	ctx context.Context,
	view *View,
	sha gate.SHA,
	history []store.PastHead,
) (item TimelineEntry, err error) {
	item.Commit = sha
	if at := slices.IndexFunc(history, func(head store.PastHead) bool { return head.Commit == sha }); at >= 0 {
		item.At = history[at].At
	}
	entries := view.Case.Facts.Entries
	if sha != view.Mission.Commit {
		if item.Evidence, err = s.evidenceOn(ctx, view, sha, history); err != nil {
			return item, err
		}
		if entries, err = s.store.Entries(ctx, view.Mission.ID, sha); err != nil {
			return item, err
		}
	}
	for _, entry := range entries {
		withdrew := entry.Attestation != nil && entry.Attestation.Withdrawn && !entry.Attestation.Restored
		if withdrew || entry.Override != nil || entry.OverrideEnded != nil || entry.Removed != nil {
			item.Actions = append(item.Actions, entry)
		}
	}
	return item, nil
}
