package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

// pullsRead is how many pull requests are read from GitHub in a repository of which no CI is stored.
const pullsRead = 5

// examineRepo reads the policy from GitHub and not from the store, which may be empty or behind.
func (s *Service) examineRepo(ctx context.Context, client *githost.Client, grant githost.Grant, repo fact.Repo) []Finding {
	policy, tip, err := s.freshPolicy(ctx, client, repo)
	protection, protectionErr := client.Protection(ctx, repo)
	findings := []Finding{examineEnforcement(s.enforcement(repo, policy, protection, protectionErr))}
	if err != nil {
		return append(findings, unread("policy", err))
	}
	findings = append(findings, examinePolicy(policy)...)
	if policy.Rules.RequestsReviews(repo.FullName()) && grant.Permissions["pull_requests"] != "write" {
		findings = append(findings, cannotRequestReviews(grant))
	}
	if tip == "" {
		return append(findings, Finding{Warning, "CI", "The repository has no commits yet, so there is no CI to look at.",
			"Run this again after its first pull request."})
	}
	findings = append(findings, examineTeams(ctx, client, repo, tip, policy.Rules)...)
	findings = append(findings, examineCodeOwners(ctx, client, repo, policy.Rules)...)
	samples, err := s.anySamples(ctx, client, repo, tip)
	if err != nil {
		return append(findings, unread("CI", err))
	}
	definitions, err := s.reader.DefinitionsAt(ctx, client, repo, tip)
	if err != nil {
		return append(findings, unread("CI", err))
	}
	seen := checksSeen(repo, policy, definitions, samples)
	findings = append(findings, examineWorkflows(seen)...)
	for _, each := range seen.Unmeetable {
		finding := Finding{Problem, "CI", each.Message, each.Remedy}
		if each.Sometimes {
			finding.Health = Warning
		}
		findings = append(findings, finding)
	}
	if len(seen.Unmeetable) == 0 {
		findings = append(findings, Finding{Healthy, "CI", "The checks seen lately can meet all that the policy asks of CI.", ""})
	}
	return findings
}

func cannotRequestReviews(grant githost.Grant) Finding {
	return Finding{
		Warning, "review requests", "The policy says request: true, but without pull_requests: write the App asks nobody.",
		"Under Permissions & events in the App's settings, set Pull requests to Read and write; an owner of the account then " +
			"accepts that at " + cmp.Or(grant.SettingsURL, "the installation's settings") + ". " +
			"It also lets the App's key approve, edit and close pull requests.",
	}
}

const printRuleset = " madebook doctor --ruleset prints it."

func examineEnforcement(found Enforcement) Finding {
	if found.NeedsRuleset {
		found.Remedy += printRuleset
	}
	return Finding{found.Health, "required check", found.Message, found.Remedy}
}

// freshPolicy also returns the default branch's tip.
func (s *Service) freshPolicy(ctx context.Context, client *githost.Client, repo fact.Repo) (*decide.Policy, gate.SHA, error) {
	found, err := client.Policies(ctx, repo)
	if err != nil {
		return nil, "", err
	}
	var sources [2]decide.Source
	// Only the store remembers a policy that has gone out of sight. A repository that it lacks has none to remember.
	if stored, err := s.store.Repo(ctx, repo.ID); err == nil {
		if found.Organisation = stored.Policies.Organisation.Keeping(found.Organisation); found.Organisation.OutOfSight {
			sources[0].OutOfSight = s.host.PolicyRepository(repo.Owner)
		}
	}
	for i, files := range [][]fact.File{found.Organisation.Files, found.Repository.Files} {
		for _, file := range files {
			text, err := s.store.Blob(ctx, file.Blob)
			if err != nil {
				if text, err = client.Blob(ctx, repo, file); err != nil {
					return nil, "", err
				}
			}
			sources[i].Files = append(sources[i].Files, decide.ParsePolicy(file.Path, text))
		}
	}
	return decide.NewPolicy(repo, sources[0], sources[1], s.host.HoldsOrganisationPolicy(repo)), found.Repository.Commit, nil
}

// PolicyInForce names the files that a policy comes from, as a phrase.
func PolicyInForce(policy *decide.Policy) string {
	var names []string
	for _, file := range policy.Organisation.Files {
		names = append(names, "the organisation's "+file.Path)
	}
	for _, file := range policy.Repository.Files {
		names = append(names, file.Path)
	}
	if slices.ContainsFunc(policy.Rules.Policies, func(each gate.Policy) bool { return each.Layer == gate.BuiltIn }) {
		names = append(names, "the built-in policy")
	}
	return strings.Join(names, " and ")
}

func examinePolicy(policy *decide.Policy) []Finding {
	var findings []Finding
	addProblems := func(whose string, problems []gate.Problem) {
		if len(problems) > 0 {
			first := problems[0]
			fault := fmt.Sprintf("%s:%d: %s", first.File, first.Line, strings.TrimSpace(first.Message+" "+first.Suggestion))
			findings = append(findings, Finding{Problem, "policy",
				fmt.Sprintf("%s policy is invalid, so every pull request fails. %s", whose, fault),
				"madebook validate lists every error. Repair them in a pull request that changes only that file."})
		}
	}
	if holder := policy.Organisation.OutOfSight; holder != "" {
		kept := &gate.Reason{Code: gate.OrganisationPolicyOutOfSight, Name: holder}
		findings = append(findings, Finding{Problem, "organisation policy", report.Say(kept), ""})
	}
	addProblems("The organisation's", policy.Organisation.Problems())
	addProblems("The repository's", policy.Repository.Problems())
	if len(findings) == 0 {
		findings = append(findings, Finding{Healthy, "policy", "Valid: " + PolicyInForce(policy) + ".", ""})
	}
	for _, notice := range policy.Rules.Notices {
		findings = append(findings, Finding{Warning, "ignored setting", report.Say(notice), ""})
	}
	return findings
}

// teamsNamed lists the teams that can bear on a verdict in the repository.
func teamsNamed(rules *gate.Rules, repo fact.Repo) []gate.Principal {
	named := slices.Concat(rules.Reviews.Security, rules.Override.By)
	for _, condition := range slices.Concat(rules.Risk.Human, rules.Risk.Security) {
		named = append(named, condition.Authors...)
	}
	for _, policy := range rules.Policies {
		if policy.CanFireIn(repo.FullName()) {
			named = append(named, policy.Named()...)
		}
	}
	return gate.TeamsAmong(named)
}

func examineTeams(ctx context.Context, client *githost.Client, repo fact.Repo, tip gate.SHA, rules *gate.Rules) []Finding {
	const topic = "teams"
	teams := teamsNamed(rules, repo)
	if len(teams) == 0 {
		return nil
	}
	snapshot, err := client.Read(ctx, repo, tip, fact.Questions{Teams: teams})
	if err != nil {
		return []Finding{unread(topic, err)}
	}
	var findings []Finding
	for _, name := range teams {
		if team := snapshot.Reading.Teams[name]; team.Problem != "" {
			findings = append(findings, Finding{Problem, topic, team.Problem,
				"Write it in the policy as @organisation/slug, with the slug from the team's address on GitHub."})
		} else if len(team.Members) == 0 && !team.Large {
			findings = append(findings, Finding{Warning, topic, fmt.Sprintf("The team %s has no members.", name),
				"Add someone to it, or name another in the policy."})
		}
	}
	if len(findings) == 0 {
		return []Finding{{Healthy, topic, "Every team that the policy names exists.", ""}}
	}
	return findings
}

// anySamples falls back on GitHub: the newest pull requests, or where those show no CI the default branch.
func (s *Service) anySamples(ctx context.Context, client *githost.Client, repo fact.Repo, tip gate.SHA) ([]sample, error) {
	hasCI := func(each sample) bool { return len(each.ci.Items()) > 0 }
	samples, err := s.storedSamples(ctx, repo.ID)
	enough := len(samples) >= pullsRead && slices.ContainsFunc(samples, hasCI)
	if err != nil || enough {
		return samples, err
	}
	pulls, err := client.NewestPulls(ctx, repo, pullsRead)
	if err != nil {
		return nil, err
	}
	for i, pull := range append(pulls, fact.Pull{Head: tip}) {
		if i == len(pulls) && slices.ContainsFunc(samples, hasCI) {
			break
		}
		var questions fact.Questions
		if pull.State == fact.Open {
			// A read covers an open pull request whether asked or not, and naming it saves a second call.
			questions.Pulls = []fact.PullQuestions{{Number: pull.Number}}
		}
		snapshot, err := client.Read(ctx, repo, pull.Head, questions)
		if err != nil {
			return nil, err
		}
		samples = append(samples, sample{snapshot.CI, pull.Author})
	}
	return samples, nil
}
