package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
)

// reposLookedThrough bounds the search for a repository with a pull request to try the reads on.
const reposLookedThrough = 10

// examineReads tries each of Madebook's reads on one of an account's repositories, since they share a token.
func examineReads(ctx context.Context, client *githost.Client, repos []fact.Repo) []Finding {
	const topic = "reads"
	var findings []Finding
	if server := client.Server(); server.OlderThan(githost.OldestServer) {
		findings = append(findings, Finding{Warning, topic,
			fmt.Sprintf("This is Enterprise Server %s, and Madebook supports %s and later.", server, githost.OldestServer),
			"Upgrade GitHub."})
	}
	if len(repos) == 0 {
		return findings
	}
	withPull := slices.IndexFunc(repos[:min(len(repos), reposLookedThrough)], func(repo fact.Repo) bool {
		pulls, err := client.NewestPulls(ctx, repo, 1)
		return err == nil && len(pulls) > 0
	})
	repo := repos[max(withPull, 0)]

	var failed, untried, withheld []string
	level, fix := Unknown, "Try again in a minute."
	for _, probe := range client.TryReads(ctx, repo) {
		withheld = append(withheld, probe.Withheld...)
		if probe.Err != nil && !probe.Inconclusive() {
			level, fix = Problem, "Grant any missing permission. If none is missing and it fails again, report this output as a bug."
		}
		if probe.Err != nil {
			failed = append(failed, fmt.Sprintf("Reading %s failed: %s.", probe.Name, strings.ReplaceAll(probe.Err.Error(), "\n", "; ")))
		} else if probe.Needs != "" {
			untried = append(untried, probe.Name+" (needs "+probe.Needs+")")
		}
	}
	if len(failed) > 0 {
		return append(findings, Finding{level, topic, "In " + repo.FullName() + ": " + strings.Join(failed, " "), fix})
	}
	message := "Each read that was tried in " + repo.FullName() + " works."
	if len(withheld) > 0 {
		message += " GitHub withholds " + strings.Join(withheld, ", ") + " from GraphQL, which Madebook does without."
	}
	if len(untried) > 0 {
		message += " Not tried: " + strings.Join(untried, "; ") + "."
	}
	return append(findings, Finding{Healthy, topic, message, ""})
}
