package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/report"
)

const (
	// listedInFull is how many repositories are shown one by one. More are summed up by finding.
	listedInFull = 3
	// shownPerTopic is how many different findings of one topic and health a summary shows.
	shownPerTopic = 5
	// namedPerFinding is how many of its repositories a finding names.
	namedPerFinding = 3
)

// sharedFinding is one finding, with all the repositories that have it.
type sharedFinding struct {
	admin.Finding
	repos []string
}

// text leads with the totals. Unless all is set, it says once what many repositories have in common.
func (d diagnosis) text(all bool) string {
	repos := slices.DeleteFunc(slices.Clone(d.Examined), func(each admin.Diagnosis) bool { return !each.IsRepository() })
	var out strings.Builder
	fmt.Fprintf(&out, "%s, %s, %d unknown, in %s.\n", counted(d.Problems, "problem", "problems"),
		counted(d.Warnings, "warning", "warnings"), d.Unknown, counted(len(repos), "repository", "repositories"))
	for _, account := range d.RulesetsOffered {
		fmt.Fprintf(&out, "One ruleset can require the check in the whole organisation: "+
			"madebook doctor %s --ruleset prints it.\n", report.Plain(account))
	}
	summed := !all && len(repos) > listedInFull
	for _, each := range d.Examined {
		if summed && each.IsRepository() {
			continue
		}
		fmt.Fprintf(&out, "\n%s\n", report.Plain(each.Name))
		for _, finding := range each.Findings {
			writeFinding(&out, finding)
		}
	}
	if summed {
		out.WriteString("\nRepositories\n")
		for _, topic := range groupFindings(repos) {
			writeTopic(&out, topic)
		}
		out.WriteString("\nmadebook doctor OWNER/REPO shows one repository, and --all every one.\n")
	}
	return out.String()
}

func writeFinding(out *strings.Builder, finding admin.Finding) {
	word := string(finding.Health)
	if finding.Health == admin.Problem {
		word = strings.ToUpper(word)
	}
	fmt.Fprintf(out, "  %-8s %s: %s\n", word, finding.Topic, report.Plain(finding.Message))
	if finding.Remedy != "" {
		writeIndented(out, "→ "+finding.Remedy)
	}
}

func writeIndented(out *strings.Builder, line string) {
	fmt.Fprintf(out, "%11s%s\n", "", report.Plain(line))
}

// groupFindings lists the findings of each health and topic, the gravest health and the commonest finding first.
func groupFindings(repos []admin.Diagnosis) [][]sharedFinding {
	var shared []sharedFinding
	index := map[admin.Finding]int{}
	for _, repo := range repos {
		for _, finding := range repo.Findings {
			at, seen := index[finding]
			if !seen {
				at, index[finding] = len(shared), len(shared)
				shared = append(shared, sharedFinding{Finding: finding})
			}
			shared[at].repos = append(shared[at].repos, repo.Name)
		}
	}
	gravity := []admin.Health{admin.Problem, admin.Unknown, admin.Warning, admin.Healthy}
	byTopic := func(a, b sharedFinding) int {
		return cmp.Or(slices.Index(gravity, a.Health)-slices.Index(gravity, b.Health), cmp.Compare(a.Topic, b.Topic))
	}
	slices.SortStableFunc(shared, func(a, b sharedFinding) int { return cmp.Or(byTopic(a, b), len(b.repos)-len(a.repos)) })
	var topics [][]sharedFinding
	for i, each := range shared {
		if i == 0 || byTopic(shared[i-1], each) != 0 {
			topics = append(topics, nil)
		}
		topics[len(topics)-1] = append(topics[len(topics)-1], each)
	}
	return topics
}

func writeTopic(out *strings.Builder, topic []sharedFinding) {
	if topic[0].Health == admin.Healthy {
		total := counted(len(reposWith(topic)), "repository", "repositories")
		writeFinding(out, admin.Finding{Health: admin.Healthy, Topic: topic[0].Topic, Message: total + "."})
		return
	}
	shown := min(len(topic), shownPerTopic)
	for _, each := range topic[:shown] {
		writeFinding(out, each.Finding)
		writeIndented(out, "In "+nameRepos(each.repos))
	}
	if rest := topic[shown:]; len(rest) > 0 {
		writeIndented(out, fmt.Sprintf("And %d more of this kind, in %s", len(rest), nameRepos(reposWith(rest))))
	}
}

func reposWith(findings []sharedFinding) []string {
	var names []string
	for _, each := range findings {
		names = append(names, each.repos...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func nameRepos(names []string) string {
	return counted(len(names), "repository", "repositories") + ": " + report.Enumerate(names, namedPerFinding) + "."
}
