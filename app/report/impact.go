package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/app/fact"
)

// shownInImpact is how many pull requests or patterns one point lists.
const shownInImpact = 10

// ImpactPoint is one thing that a change to a policy would do. Its texts are plain, and may hold users' words.
type ImpactPoint struct {
	Text  string
	Items []ImpactItem
	// More counts the items that were left out.
	More int
}

// ImpactItem is a pull request or a pattern.
type ImpactItem struct {
	// Repository and Number are set for a pull request. Name is how it is written, or the pattern.
	Repository string
	Number     int
	Name, Why  string
}

// DescribeImpact words an impact that holds only what its reader may see. home is the repository of the change.
func DescribeImpact(impact *fact.Impact, home string) []ImpactPoint {
	if impact == nil {
		return nil
	}
	var open, merged, heldToday, mergedUnsure int
	var shut, opened, unsure, held []ImpactItem
	unseen := slices.Clone(impact.Untried)
	for _, repo := range impact.Repos {
		open, merged = open+repo.Open, merged+repo.Merged
		heldToday, mergedUnsure = heldToday+repo.HeldToday, mergedUnsure+repo.MergedUnsure
		shut = appendPulls(shut, repo.Name, home, repo.Shut)
		opened = appendPulls(opened, repo.Name, home, repo.Opened)
		unsure = appendPulls(unsure, repo.Name, home, repo.Unsure)
		held = appendPulls(held, repo.Name, home, repo.Held)
		unseen = slices.DeleteFunc(unseen, func(pattern string) bool { return slices.Contains(repo.Matched, pattern) })
	}
	outOf := strconv.Itoa(open)
	if impact.Capped {
		outOf = "the " + outOf + " changed last"
	}

	// Said whether or not anything is hidden, which would itself tell the reader something.
	ending := "."
	if impact.Organisation {
		ending = ", in the repositories that can be shown here."
	}

	var points []ImpactPoint
	add := func(text string, items []ImpactItem) {
		if shown := min(len(items), shownInImpact); shown > 0 {
			points = append(points, ImpactPoint{Text: text, Items: items[:shown], More: len(items) - shown})
		}
	}
	add(fmt.Sprintf("Open pull requests that it would shut: %d of %s.", len(shut), outOf), shut)
	add(fmt.Sprintf("Open pull requests that it would open: %d of %s.", len(opened), outOf), opened)
	add(fmt.Sprintf("Open pull requests that it may shut, depending on teams or files not yet read: %d of %s.",
		len(unsure), outOf), unsure)
	switch {
	case open == 0:
		points = append(points, ImpactPoint{Text: "There is no other open pull request to try it on" + ending})
	case len(points) == 0:
		points = append(points, ImpactPoint{Text: "Open pull requests that it would shut or open: none of " + outOf + "."})
	}
	switch text := heldSentence(len(held), heldToday, mergedUnsure, merged); {
	case merged == 0:
		points = append(points, ImpactPoint{Text: "No merge is on record to try it on" + ending})
	case len(held) > 0:
		add(text, held)
	default:
		points = append(points, ImpactPoint{Text: text})
	}
	add("These patterns match no file in this repository:", patternItems(impact.Unmatched))
	if open+merged > 0 {
		add("These patterns match no file that any of those pull requests changed:", patternItems(unseen))
	}
	return points
}

func heldSentence(held, heldToday, unsure, merged int) string {
	text := fmt.Sprintf("Recent merges that it would have held: %d of %d. Today's policy would hold %d.", held, merged,
		heldToday)
	if unsure > 0 {
		text += fmt.Sprintf(" For %d more, that depends on teams or files not yet read.", unsure)
	}
	return text
}

func appendPulls(items []ImpactItem, repository, home string, pulls []fact.AffectedPull) []ImpactItem {
	for _, pull := range pulls {
		name := "#" + strconv.Itoa(pull.Number)
		if repository != home {
			name = repository + name
		}
		items = append(items, ImpactItem{Repository: repository, Number: pull.Number, Name: name, Why: pull.Headline})
	}
	return items
}

func patternItems(patterns []string) []ImpactItem {
	items := make([]ImpactItem, len(patterns))
	for i, pattern := range patterns {
		items[i].Name = clip(pattern, maxName)
	}
	return items
}

func (s *summary) impact() {
	impact := s.subject.Impact
	points := DescribeImpact(impact, s.subject.Repository)
	s.list("### What this change to the policy would do\n\n", len(points), impactCeiling, func(i int) {
		s.raw("- ", points[i].Text, "\n")
		for _, item := range points[i].Items {
			if s.raw("  - "); item.Number != 0 && strings.HasPrefix(item.Name, "#") {
				// Left bare, GitHub links it.
				s.raw("Pull request ", item.Name)
			} else {
				s.code(item.Name)
			}
			if item.Why != "" {
				s.raw(": ")
				s.text(item.Why)
			}
			s.raw("\n")
		}
		if more := points[i].More; more > 0 {
			s.raw("  - and ", strconv.Itoa(more), " more\n")
		}
	})
	if impact != nil && impact.Organisation {
		s.raw("This covers only public repositories and this one, since whoever reads it may not see the others. " +
			"The mission page adds those that you can see.\n\n")
	}
}
