package missions

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/gate/completion"
)

// Limits on a report's fields, in characters, and on its counts.
const (
	maxLabel  = 256
	maxDetail = 4000
	maxReason = 1000
	maxURL    = 2048
	maxCount  = 1_000_000_000
)

var shortHash = regexp.MustCompile(`^[0-9a-f]{7,39}$`)

// ReportRequest is a token's account of one piece of its work. It has no source: that is always reported.
type ReportRequest struct {
	Kind              gate.Kind
	Label             string
	Status            gate.Status
	Counts            Tally
	ArtifactURL       string
	Detail            string
	UnavailableReason string
	// Commit is the mission's where empty. It may be abbreviated if the mission has had it.
	Commit string
	// Dirty is set where it ran with uncommitted changes.
	Dirty bool
}

// Tally is counts as they were sent: any of them may be absent.
type Tally struct{ Passed, Failed, Skipped, Total *int }

// complete fills in the counts that follow from the others. It is nil where they do not say how many tests ran.
func (t Tally) complete(status gate.Status) (*gate.Counts, error) {
	var passed, failed, skipped, total int
	for _, count := range []struct {
		field       string
		given, into *int
	}{{"passed", t.Passed, &passed}, {"failed", t.Failed, &failed}, {"skipped", t.Skipped, &skipped}, {"total", t.Total, &total}} {
		if count.given == nil {
			continue
		}
		if *count.given < 0 || *count.given > maxCount {
			return nil, apperr.InvalidField("counts."+count.field, "must be between 0 and %d", maxCount)
		}
		*count.into = *count.given
	}
	restPassed := t.Failed != nil || status == gate.Passed
	switch sum := passed + failed + skipped; {
	case t.Total == nil && t.Passed == nil && sum == 0:
		return nil, nil //nolint:nilnil // counts are optional
	case t.Total == nil:
		total = sum
	case sum > total:
		return nil, apperr.InvalidField("counts.total", "is %d, but the other counts add up to %d", total, sum)
	case t.Passed == nil && restPassed:
		passed = total - sum
	case t.Passed == nil && total > skipped:
		// Nothing says how the tests that ran divide, and zeros would read as none having run.
		return nil, nil //nolint:nilnil // counts are optional
	}
	return &gate.Counts{Passed: passed, Failed: failed, Total: total}, nil
}

func (n ReportRequest) report() (*fact.Report, error) {
	report := &fact.Report{
		Kind: n.Kind, Label: strings.TrimSpace(n.Label), Status: n.Status, Dirty: n.Dirty,
		ArtifactURL: strings.TrimSpace(n.ArtifactURL), Detail: n.Detail, UnavailableReason: strings.TrimSpace(n.UnavailableReason),
	}
	switch {
	case !report.Kind.Valid():
		return nil, apperr.InvalidField("kind", "must be one of %v", gate.Kinds())
	case !slices.Contains(gate.Statuses(), report.Status):
		return nil, apperr.InvalidField("status", "must be one of %v", gate.Statuses())
	case report.Label == "":
		return nil, apperr.InvalidField("label", `must name what was run, such as "go test"`)
	case report.ArtifactURL != "" && !isWebAddress(report.ArtifactURL):
		return nil, apperr.InvalidField("artifact_url", "must be an http or https URL with no user name or password in it")
	}
	var err error
	report.Counts, err = n.Counts.complete(n.Status)
	if err != nil {
		return nil, err
	}
	if report.Counts == nil && n.Counts.Total != nil {
		report.Detail = strings.TrimSpace(fmt.Sprintf("Tests in all: %d. %s", *n.Counts.Total, n.Detail))
	}
	return report, cmp.Or(
		apperr.CheckLength("label", report.Label, maxLabel),
		apperr.CheckLength("detail", n.Detail, maxDetail),
		apperr.CheckLength("unavailable_reason", report.UnavailableReason, maxReason),
		apperr.CheckLength("artifact_url", report.ArtifactURL, maxURL),
	)
}

func isWebAddress(text string) bool {
	address, ok := gate.ParseWebAddress(text)
	return ok && address.Hostname() != ""
}

// Report stores a token's report, and returns it as a record. It replaces the same issuer's report with that label on that commit.
func (s *Service) Report(ctx context.Context, token fact.Token, ref Ref, sent ReportRequest) (gate.Evidence, error) {
	report, err := sent.report()
	if err != nil {
		return gate.Evidence{}, err
	}
	record, _, err := s.file(ctx, token, ref, sent.Commit, fact.Entry{Report: report}, "")
	return record, err
}

// Completion is what became of a completion event.
type Completion struct {
	Record gate.Evidence
	Stage  completion.Stage
	// Repeat is set when its id, or the same progress event, had been seen. It was ignored, and Record is of the first.
	Repeat bool
}

// ReportCompletion judges and stores an RFC-0001a event, on the mission's commit unless the caller or the event names one.
func (s *Service) ReportCompletion(ctx context.Context, token fact.Token, ref Ref, commit string, raw []byte) (Completion, error) {
	event, err := completion.Parse(raw)
	if err != nil {
		return Completion{}, apperr.InvalidField("event", "%v", err)
	}
	commit = strings.ToLower(strings.TrimSpace(commit))
	if !strings.HasPrefix(commit, event.Commit) && !strings.HasPrefix(event.Commit, commit) {
		return Completion{}, apperr.InvalidField("commit", "is not the event's evidence.worktree_sha, %s", event.Commit)
	}
	if len(event.Commit) > len(commit) {
		commit = event.Commit
	}
	if event.Time.IsZero() {
		event.Time = s.store.Now().UTC()
	}
	var nonce string
	switch {
	case !event.Terminal:
		// Progress events are stored once for each stage and status. The final event may share their id, and must
		// still fit within the limits.
		nonce = fmt.Sprintf("progress %s %s", event.Stage, event.Claimed)
	case event.ID != "":
		nonce = "event " + event.ID
	}
	record, filed, err := s.file(ctx, token, ref, commit, fact.Entry{Completion: &event}, nonce)
	if err != nil {
		return Completion{}, err
	}
	entries, err := s.store.Entries(ctx, filed.Mission.ID, filed.Entry.Commit)
	stored := filed.Entry.Completion
	counts := stored.Terminal && slices.ContainsFunc(latestEvents(entries), func(counted completion.Event) bool {
		return counted.Stage == stored.Stage && counted.ID == stored.ID && counted.Time.Equal(stored.Time)
	})
	if !counts {
		record.Standing = gate.Superseded
	}
	return Completion{Record: record, Stage: stored.Stage, Repeat: filed.Repeat}, err
}

// file stores an entry under the token's name, and returns its record.
func (s *Service) file(
	ctx context.Context,
	token fact.Token,
	ref Ref,
	commit string,
	entry fact.Entry,
	nonce string,
) (record gate.Evidence, filed store.SavedEntry, err error) {
	mission, repo, err := s.locateFor(ctx, token, ref)
	if err != nil {
		return record, filed, err
	}
	commit = strings.ToLower(strings.TrimSpace(commit))
	needsHead := commit == "" || shortHash.MatchString(commit)
	if mission.Commit == "" && needsHead && !mission.State.Ended() {
		// The first push may be ahead of its webhook, and would supersede this at once.
		if _, err := s.readBranch(ctx, mission, repo); err != nil {
			return record, filed, err
		}
	}
	entry.Commit, err = s.expandHash(ctx, mission.ID, commit)
	namedByEvent := entry.Completion != nil && entry.Completion.Commit != ""
	if namedByEvent && apperr.CodeOf(err) == apperr.Invalid {
		// The RFC abbreviates, and a stage often ends before its push. The store completes the hash at the push.
		entry.Commit, err = gate.SHA(gate.SHA(commit).Short()), nil
	}
	if err != nil {
		return record, filed, err
	}
	entry.At, entry.Issuer, entry.CodeBook = s.store.Now().UTC(), token.Name, token.Kind == fact.CodeBookToken
	if filed, err = s.store.SaveEntry(ctx, repo.Repo, mission.ID, entry, nonce); err != nil {
		return record, filed, explainRefusal(err)
	}
	record = decide.Report(repo.Repo, filed.Mission.Number, filed.Entry)
	if record.Commit == filed.Mission.Commit {
		return record, filed, nil
	}
	history, err := s.store.HeadHistory(ctx, mission.ID)
	markOtherCommit(&record, wasHead(history, record.Commit))
	return record, filed, err
}

// expandHash expands an abbreviation of a commit that the mission has had.
func (s *Service) expandHash(ctx context.Context, mission fact.MissionID, commit string) (gate.SHA, error) {
	switch {
	case commit == "" || gate.SHA(commit).Valid():
		return gate.SHA(commit), nil
	case !shortHash.MatchString(commit):
		return "", apperr.InvalidField("commit", "must be a commit's hash, as git rev-parse HEAD prints it")
	}
	history, err := s.store.HeadHistory(ctx, mission)
	if err != nil {
		return "", err
	}
	history = slices.DeleteFunc(history, func(head store.PastHead) bool { return !strings.HasPrefix(string(head.Commit), commit) })
	if len(history) != 1 {
		return "", apperr.InvalidField("commit", "%s does not single out a commit that this mission has had; "+
			"send the whole hash, as git rev-parse HEAD prints it", commit)
	}
	return history[0].Commit, nil
}
