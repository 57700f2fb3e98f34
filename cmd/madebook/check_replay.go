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

func (c *checkCommand) replay(ctx context.Context, term *terminal, tried *dryrun.Runner, about checkContext) error {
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
		return fmt.Errorf("%s has no merged pull request to replay", cmp.Or(about.Repository, about.Owner))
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
	reasons, heldIn := map[string]int{}, map[string]int{}
	for _, each := range r.Pulls {
		word, why := "passed", []string(nil)
		if each.Verdict == nil {
			word, why = "UNREAD", []string{each.Error}
		} else if !each.Passes {
			word, why = "HELD", holding(each.Verdict)
			heldIn[each.Repository]++
			for _, reason := range why {
				reasons[reason]++
			}
			if each.Preview != "" {
				why = append(why, "Not enforced. "+each.Preview)
			}
		}
		name := fmt.Sprintf("#%d", each.Number)
		if r.Owner != "" {
			name = report.Plain(each.Repository) + name
		}
		fmt.Fprintf(&out, "%-6s  %-7s %s  %s\n", word, name, each.MergedAt.Format(time.DateOnly), report.Plain(each.Title))
		for _, reason := range why {
			fmt.Fprintf(&out, "%16s%s\n", "", report.Plain(reason))
		}
	}
	judged := counted(len(r.Pulls)-r.Unread, "merged pull request", "merged pull requests")
	fmt.Fprintf(&out, "\n%d of %s would have been held.\n", r.Held, judged)
	writeTally(&out, reasons)
	if r.Owner != "" && r.Held > 0 {
		out.WriteString("\nHeld, by repository:\n")
		writeTally(&out, heldIn)
	}
	return out.String() + r.footer()
}

// writeTally lists what was counted, the commonest first.
func writeTally(out *strings.Builder, counts map[string]int) {
	commonestFirst := func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) }
	for _, name := range slices.SortedFunc(maps.Keys(counts), commonestFirst) {
		fmt.Fprintf(out, "%6d  %s\n", counts[name], report.Plain(name))
	}
}

// holding lists what keeps a gate shut, in words that are the same for the same cause.
func holding(verdict *gate.Verdict) []string {
	var reasons []string
	for _, blocker := range verdict.EnforcedBlockers() {
		reasons = append(reasons, "blocked: "+report.Say(blocker.Reason))
	}
	for _, requirement := range verdict.Enforced(gate.StateFailed, gate.StatePending, gate.StateProvisional, gate.StateMissing) {
		reasons = append(reasons, fmt.Sprintf("%s: %s. %s", requirement.State, requirement.Phrase(), report.Paragraph(requirement.Origins)))
	}
	return reasons
}
