package web

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
)

type insightsPage struct {
	people.Insights
	Asked   people.InsightsRequest
	Periods []link
	// Scopes are each owner followed by its repositories.
	Scopes    []string
	Figures   []figure
	Plots     []plot
	AgentRows []agentRow
}

type figure struct{ Value, Name string }

type agentRow struct {
	people.AgentTally
	URL, HeldShare, TimeHeld string
}

func (s *site) insights(v *request) error {
	asked := people.InsightsRequest{Scope: v.query("scope"), Agent: v.query("agent"), Period: v.query("period")}
	found, err := s.people.Insights(v.Context(), v.session, asked)
	if err != nil {
		return err
	}
	page := insightsPage{Insights: found, Asked: asked, Figures: figures(found.Total), Plots: plots(&found)}
	for _, period := range people.Periods {
		name := fmt.Sprintf("%d %ss", period.Count, period.Span)
		page.Periods = append(page.Periods, link{name, v.with("period", period.Name), period == found.Period})
	}
	for _, repo := range found.Repos {
		if !slices.Contains(page.Scopes, repo.Owner) {
			page.Scopes = append(page.Scopes, repo.Owner)
		}
		page.Scopes = append(page.Scopes, repo.FullName())
	}
	for _, agent := range found.Agents {
		page.AgentRows = append(page.AgentRows, agentRow{
			agent, v.with("agent", agent.Name), claimsHeld(agent.Tally), duration(perMerge(agent.Total(), agent.Merges)),
		})
	}
	return render(v.w, http.StatusOK, "insights", v.frame, page)
}

func perMerge(total, merges int64) float64 { return float64(total) / float64(max(merges, 1)) }

// claimsHeld rounds down, so that 100% means every one. It is empty where CI tested no claim.
func claimsHeld(tally fact.Tally) string {
	tested := tally.ClaimsHeld + tally.ClaimsFailed
	if tested == 0 {
		return ""
	}
	return fmt.Sprintf("%d%%", 100*tally.ClaimsHeld/tested)
}

func figures(total fact.Tally) []figure {
	return []figure{
		{fmt.Sprint(total.Merges), "Merges"},
		{duration(perMerge(total.Total(), total.Merges)), "Held, on average"},
		{fmt.Sprint(total.Bypasses + total.Pushes), "Bypasses and pushes"},
		{fmt.Sprint(total.Overrides), "Overrides"},
		{fmt.Sprint(total.Weakened), "Weakened tests"},
		{cmp.Or(claimsHeld(total), "–"), "Agents' claims that held"},
	}
}

func plots(insights *people.Insights) []plot {
	type tally = *people.SpanTally
	counted := func(name, tone string, count func(tally) int64) series {
		return series{name, tone, func(t tally) float64 { return float64(count(t)) }}
	}
	held := func(name, tone string, total func(tally) int64) series {
		return series{name, tone, func(t tally) float64 { return perMerge(total(t), t.Merges) }}
	}
	return []plot{
		plot{ID: "merges", Title: "Merges", Explanation: "Pull requests merged into gated branches.", Series: []series{
			counted("By people", "info", func(t tally) int64 { return t.Merges - t.AgentMerges }),
			counted("With an agent", "warn", func(t tally) int64 { return t.AgentMerges }),
		}}.draw(insights, things),
		plot{ID: "held", Title: "Time held", Explanation: "How long a merge's gate was shut, on average, and by what.", Series: []series{
			held("CI running", "info", func(t tally) int64 { return t.CI }),
			held("Review", "warn", func(t tally) int64 { return t.Review }),
			held("CI failing", "bad", func(t tally) int64 { return t.Failure }),
			held("Other", "quiet", func(t tally) int64 { return t.Other }),
		}}.draw(insights, seconds),
		plot{ID: "around", Title: "Around the gate", Explanation: "Changes that did not meet the whole policy.", Series: []series{
			counted("Bypasses", "bad", func(t tally) int64 { return t.Bypasses }),
			counted("Pushes", "shipped", func(t tally) int64 { return t.Pushes }),
			counted("Overrides", "warn", func(t tally) int64 { return t.Overrides }),
			counted("Exemptions", "quiet", func(t tally) int64 { return t.Exemptions }),
		}}.draw(insights, things),
		plot{ID: "tests", Title: "Weakened tests and flaky jobs", Explanation: "Merges that had either.", Series: []series{
			counted("Weakened tests", "bad", func(t tally) int64 { return t.Weakened }),
			counted("A flaky job", "warn", func(t tally) int64 { return t.Flaky }),
		}}.draw(insights, things),
		plot{ID: "claims", Title: "Agents' claims", Explanation: "Reported passes that CI went on to test.", Series: []series{
			counted("Held", "good", func(t tally) int64 { return t.ClaimsHeld }),
			counted("Contradicted", "bad", func(t tally) int64 { return t.ClaimsFailed }),
		}}.draw(insights, things),
	}
}
