package missions

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/safe"
	"github.com/madebook/madebook/gate"
)

// Bounds on what an answer says of failures. An agent's context is small, and others choose these words.
const (
	maxFailures = 20
	// maxExplained is how many requests for changes, and how many checks, come with their text.
	maxExplained   = 5
	maxAnnotations = 10
	maxFailedSteps = 5
	// These are in bytes.
	maxFailureText    = 3000
	maxAnnotationText = 600
	maxFailureName    = 200
)

// How long an answer from GitHub is kept. A run that has ended stays as it is, but a review can be edited.
const (
	cachedFeedback = 1024
	keepRunFor     = time.Hour
	keepReviewFor  = time.Minute
	// retryReadAfter keeps every call from waiting on a GitHub that does not answer.
	retryReadAfter = 10 * time.Second
)

// FailureType says where a failure comes from.
type FailureType string

// The types of failure.
const (
	CheckFailed      FailureType = "check"
	QueueFailed      FailureType = "merge_queue"
	ChangesRequested FailureType = "changes_requested"
)

// Failure is a check that failed, or a request for changes.
type Failure struct {
	Type FailureType
	// Name is the check's label, or the reviewer's login.
	Name   string
	Commit gate.SHA
	URL    string
	// Feedback is what was written about it, cut to size. Unread is set where some of that was not, or could not be, read.
	Feedback fact.Feedback
	Unread   bool

	source *feedbackSource
}

// feedbackSource is how to read a failure's feedback.
type feedbackSource struct {
	key     string
	keepFor time.Duration
	read    func(context.Context, *githost.Client) (fact.Feedback, error)
}

type keptFeedback struct {
	fact.Feedback
	unread  bool
	keepFor time.Duration
}

// addFailures lists what has failed, with what GitHub has to say of it. It never fails: the names alone are still of use.
func (s *Service) addFailures(ctx context.Context, view *View) {
	if view.Basis != Live || view.Summary.State.Ended() {
		return
	}
	facts := view.Case.Facts
	objections := requestsForChanges(facts, view.Verdict)
	checks := failedChecks(CheckFailed, facts.Commit, view.Verdict)
	if group := decide.InQueue(facts, view.Case.Decision).Failure; group != nil {
		checks = append(failedChecks(QueueFailed, facts.Queued.Commit, group), checks...)
	}
	reads, ctx := safe.NewGroup(ctx)
	for _, list := range [][]Failure{objections, checks} {
		for i := range list {
			failure := &list[i]
			failure.Unread = failure.source != nil
			if failure.source != nil && i < maxExplained {
				reads.Go(func() error { return s.explain(ctx, view, failure) })
			}
		}
	}
	if err := reads.Wait(); err != nil {
		zerolog.Ctx(ctx).Error().Err(err).Msg("failures could not be explained")
	}
	all := slices.Concat(objections, checks)
	view.Failures = all[:min(len(all), maxFailures)]
	view.MoreFailures = len(all) - len(view.Failures)
}

func (s *Service) explain(ctx context.Context, view *View, failure *Failure) error {
	source := failure.source
	kept, err := s.feedback.Get(ctx, fmt.Sprint(view.Repo.ID, " ", source.key), func(ctx context.Context) (keptFeedback, error) {
		// Gates come first: this leaves them their share of the quota.
		ctx, cancel := context.WithTimeout(githost.WithPriority(ctx, queue.Cosmetic), gitHubTimeout)
		defer cancel()
		feedback, err := source.read(ctx, s.reader.Client(view.Repo))
		if err != nil {
			zerolog.Ctx(ctx).Warn().Err(err).Str("mission", string(view.Mission.ID)).Msg("a failure's text could not be read")
			return keptFeedback{cutToSize(feedback), true, retryReadAfter}, nil
		}
		return keptFeedback{cutToSize(feedback), false, source.keepFor}, nil
	})
	failure.Feedback, failure.Unread = kept.Feedback, kept.unread
	return err
}

func requestsForChanges(facts *decide.Facts, verdict *gate.Verdict) []Failure {
	var failures []Failure
	for _, review := range decide.Objections(facts, verdict) {
		repo, number := facts.Repo, facts.Pull.Number
		failures = append(failures, Failure{
			Type:   ChangesRequested,
			Name:   review.Author.Login,
			Commit: review.Commit,
			URL:    review.URL,
			source: &feedbackSource{
				fmt.Sprint("review ", review.ID),
				keepReviewFor,
				func(ctx context.Context, client *githost.Client) (fact.Feedback, error) {
					return client.ReviewFeedback(ctx, repo, number, review.ID)
				},
			},
		})
	}
	return failures
}

// failedChecks lists those that fail a requirement first. The rest may be the cause, as when they made a job be skipped.
func failedChecks(kind FailureType, commit *decide.Commit, verdict *gate.Verdict) []Failure {
	var records []gate.Evidence
	for _, requirement := range verdict.Enforced(gate.StateFailed) {
		records = append(records, requirement.Evidence...)
	}
	var failures []Failure
	listed := map[[2]string]bool{}
	for _, record := range append(records, verdict.Evidence...) {
		// A check has a record for each kind that it proves.
		identity := [2]string{record.Label, record.ArtifactURL}
		wentWrong := record.Status == gate.Failed || record.Status == gate.Unavailable
		if record.Source != gate.Observed || !record.Counted() || !wentWrong || listed[identity] {
			continue
		}
		listed[identity] = true
		failures = append(failures, Failure{
			Type: kind, Name: report.Excerpt(record.Label, maxFailureName), Commit: commit.SHA, URL: record.ArtifactURL,
			source: sourceOf(commit, &record),
		})
	}
	return failures
}

// sourceOf finds the check run or status behind a record. It is nil for a workflow run that had no jobs.
func sourceOf(commit *decide.Commit, record *gate.Evidence) *feedbackSource {
	repo, sha := commit.Repo, commit.SHA
	for _, run := range slices.Backward(commit.CI.Runs) {
		if run.Name == record.Job && run.URL == record.ArtifactURL && run.App == record.Issuer &&
			run.MovedAt() == fact.At(record.At) {
			key := fmt.Sprint("run ", run.ID, " ", run.CompletedAt, " ", run.Title)
			return &feedbackSource{key, keepRunFor, func(ctx context.Context, client *githost.Client) (fact.Feedback, error) {
				return client.RunFeedback(ctx, repo, run)
			}}
		}
	}
	for _, status := range slices.Backward(commit.CI.Statuses) {
		if status.Context == record.Job && status.Creator.Login == record.Issuer {
			return &feedbackSource{
				fmt.Sprint("status ", status.ID),
				keepRunFor,
				func(ctx context.Context, client *githost.Client) (fact.Feedback, error) {
					return client.StatusFeedback(ctx, repo, sha, status.ID)
				},
			}
		}
	}
	return nil
}

// cutToSize copies what it keeps, so that the cache does not hold on to GitHub's whole answer.
func cutToSize(whole fact.Feedback) fact.Feedback {
	excerpt := func(text string, limit int) string { return strings.Clone(report.Excerpt(text, limit)) }
	kept := fact.Feedback{
		Title: excerpt(whole.Title, maxFailureName), Text: excerpt(whole.Text, maxFailureText),
		MoreAnnotations: whole.MoreAnnotations + max(0, len(whole.Annotations)-maxAnnotations),
	}
	for _, step := range whole.FailedSteps[:min(len(whole.FailedSteps), maxFailedSteps)] {
		kept.FailedSteps = append(kept.FailedSteps, excerpt(step, maxFailureName))
	}
	for _, each := range whole.Annotations[:min(len(whole.Annotations), maxAnnotations)] {
		kept.Annotations = append(kept.Annotations, fact.Annotation{
			Path: excerpt(each.Path, maxFailureName), Line: each.Line, Level: excerpt(each.Level, maxFailureName),
			Title: excerpt(each.Title, maxFailureName), Message: excerpt(each.Message, maxAnnotationText),
		})
	}
	return kept
}
