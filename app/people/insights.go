package people

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
)

// mostFlakyJobs is how many are listed.
const mostFlakyJobs = 10

// Period is a number of spans, the last of which is the present one.
type Period struct {
	Name  string
	Span  fact.Span
	Count int
}

// Periods are those that can be chosen. DefaultPeriod names one of them.
var Periods = []Period{{"7d", fact.Day, 7}, {"30d", fact.Day, 30}, {"13w", fact.Week, 13}, {"12m", fact.Month, 12}}

// DefaultPeriod is a quarter.
const DefaultPeriod = "13w"

// InsightsRequest narrows the insights. The zero value is everything that the person has been given, for a quarter.
type InsightsRequest struct {
	// Scope is "owner" or "owner/name".
	Scope  string
	Agent  string
	Period string
}

// Insights are the tallies of what one person may read.
type Insights struct {
	Period Period
	// Repos are the repositories that they can be narrowed to.
	Repos []VisibleRepo
	// Spans are oldest first, and include those in which nothing happened.
	Spans []SpanTally
	Total fact.Tally
	// Agents are all that worked in the scope, whichever was chosen, the busiest first.
	Agents []AgentTally
	Flaky  []FlakyJob
}

// SpanTally is the tally of one span.
type SpanTally struct {
	Start time.Time
	fact.Tally
	// AgentMerges are those of Merges that an agent worked on.
	AgentMerges int64
}

// AgentTally is one agent's tally for the whole period.
type AgentTally struct {
	Name string
	fact.Tally
}

// FlakyJob is a job with the number of merges on which it failed and then passed.
type FlakyJob struct {
	Repository, Job string
	Merges          int64
}

// Insights adds up the changes to a person's repositories. A scope that they cannot read is NotFound.
func (s *Service) Insights(ctx context.Context, session Session, asked InsightsRequest) (insights Insights, err error) {
	at := slices.IndexFunc(Periods, func(period Period) bool { return period.Name == cmp.Or(asked.Period, DefaultPeriod) })
	if at < 0 {
		return insights, apperr.InvalidField("period", "must be 7d, 30d, 13w or 12m")
	}
	insights.Period = Periods[at]
	if insights.Repos, err = s.VisibleRepos(ctx, session); err != nil {
		return insights, err
	}
	chosen, err := s.inScope(ctx, session, insights.Repos, asked.Scope)
	if err != nil {
		return insights, err
	}
	if len(chosen) == 1 && !slices.Contains(idsOf(insights.Repos), chosen[0].ID) {
		// Anyone can read a public repository without having been given it.
		insights.Repos = append(insights.Repos, chosen[0])
	}
	span, now := insights.Period.Span, s.Now()
	for back := insights.Period.Count - 1; back >= 0; back-- {
		insights.Spans = append(insights.Spans, SpanTally{Start: span.Start(now, -back)})
	}
	query := store.TallyQuery{Repos: idsOf(chosen), Span: span, From: insights.Spans[0].Start}
	tallies, err := s.store.Tallies(ctx, query)
	if err != nil {
		return insights, err
	}
	insights.add(tallies, asked.Agent)
	flaky, err := s.store.FlakyJobs(ctx, query, asked.Agent, mostFlakyJobs)
	for _, job := range flaky {
		repo := chosen[slices.Index(query.Repos, job.Repo)]
		insights.Flaky = append(insights.Flaky, FlakyJob{repo.FullName(), job.Job, job.Merges})
	}
	return insights, err
}

func (s *Service) inScope(ctx context.Context, session Session, visible []VisibleRepo, scope string) ([]VisibleRepo, error) {
	if scope == "" {
		return visible, nil
	}
	if strings.Contains(scope, "/") {
		repo, err := s.VisibleRepo(ctx, session, scope)
		return []VisibleRepo{repo}, err
	}
	owned := slices.DeleteFunc(slices.Clone(visible), func(repo VisibleRepo) bool { return !strings.EqualFold(repo.Owner, scope) })
	if len(owned) == 0 {
		return nil, apperr.ErrNotFound
	}
	return owned, nil
}

// add counts in the tallies of one agent or, with "", of everyone.
func (i *Insights) add(tallies []store.AgentTally, agent string) {
	byAgent := map[string]fact.Tally{}
	for _, tally := range tallies {
		at := slices.IndexFunc(i.Spans, func(span SpanTally) bool { return span.Start.UnixMilli() == tally.StartMillis })
		if at < 0 {
			continue // GitHub's clock is ahead of ours, and its span has not begun.
		}
		if tally.Agent != "" {
			sum := byAgent[tally.Agent]
			sum.Add(tally.Tally)
			byAgent[tally.Agent] = sum
		}
		if agent != "" && tally.Agent != agent {
			continue
		}
		i.Total.Add(tally.Tally)
		i.Spans[at].Add(tally.Tally)
		if tally.Agent != "" {
			i.Spans[at].AgentMerges += tally.Merges
		}
	}
	for name, tally := range byAgent {
		i.Agents = append(i.Agents, AgentTally{name, tally})
	}
	slices.SortFunc(i.Agents, func(a, b AgentTally) int { return cmp.Or(cmp.Compare(b.Merges, a.Merges), cmp.Compare(a.Name, b.Name)) })
}
