package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/app/dryrun"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

const progressWidth = 30

type replay struct {
	checkContext
	Held   int             `json:"held"`
	Unread int             `json:"unread"`
	Pulls  []dryrun.Result `json:"pull_requests"`
}

func (c *checkCommand) replay(ctx context.Context, term *terminal, tried *dryrun.Trial, about checkContext) error {
	bar := io.Discard
	if isTerminal(term.err) {
		bar = term.err
	}
	results, err := tried.Replay(ctx, *c.Last, func(done, total int) {
		filled := progressWidth * done / max(total, 1)
		_, _ = fmt.Fprintf(bar, "\r[%s%s] %d/%d", strings.Repeat("#", filled), strings.Repeat("-", progressWidth-filled), done, total)
	})
	_, _ = io.WriteString(bar, "\r\x1b[K")
	if err != nil {
		return err
	}
	if len(results) == 0 {
		return fmt.Errorf("%s has no merged pull request to replay", about.Repository)
	}
	about.Notes = append(about.Notes, atMergeNote)
	result := replay{checkContext: about, Pulls: results}
	for _, each := range results {
		if each.Verdict == nil {
			result.Unread++
		} else if !each.Passes {
			result.Held++
		}
	}
	err = printResult(term, c.JSON, result, result.text())
	switch {
	case err != nil:
		return err
	case result.Unread > 0:
		return fmt.Errorf("%d of %d could not be read", result.Unread, len(results))
	case result.Held > 0:
		return errDoesNotHold
	default:
		return nil
	}
}

func (r replay) text() string {
	var out strings.Builder
	reasons := map[string]int{}
	for _, each := range r.Pulls {
		word, why := "passed", []string(nil)
		if each.Verdict == nil {
			word, why = "UNREAD", []string{each.Error}
		} else if !each.Passes {
			word, why = "HELD", holding(each.Verdict)
			for _, reason := range why {
				reasons[reason]++
			}
			if each.Preview != "" {
				why = append(why, "Not enforced. "+each.Preview)
			}
		}
		fmt.Fprintf(&out, "%-6s  #%-6d %s  %s\n", word, each.Number, each.MergedAt.Format(time.DateOnly), report.Plain(each.Title))
		for _, reason := range why {
			fmt.Fprintf(&out, "%16s%s\n", "", report.Plain(reason))
		}
	}
	fmt.Fprintf(&out, "\n%d of %s would have been held.\n", r.Held, counted(len(r.Pulls)-r.Unread, "merged pull request", "merged pull requests"))
	for _, reason := range slices.SortedFunc(maps.Keys(reasons), func(a, b string) int { return cmp.Or(reasons[b]-reasons[a], cmp.Compare(a, b)) }) {
		fmt.Fprintf(&out, "%6d  %s\n", reasons[reason], report.Plain(reason))
	}
	return out.String() + r.footer()
}

// holding lists what keeps a gate shut, in words that are the same for the same cause.
func holding(verdict *gate.Verdict) []string {
	var reasons []string
	for _, blocker := range verdict.EnforcedBlockers() {
		reasons = append(reasons, "blocked: "+blocker.Message)
	}
	for _, requirement := range verdict.Enforced(gate.StateFailed, gate.StatePending, gate.StateProvisional, gate.StateMissing) {
		reasons = append(reasons, fmt.Sprintf("%s: %s. %s", requirement.State, requirement.Phrase(), strings.Join(requirement.Origins, " ")))
	}
	return reasons
}
