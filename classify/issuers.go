package classify

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

const botSuffix = "[bot]"

// agentApps are the slugs of coding agents' apps. REST shows Copilot's bot as plain "Copilot".
var agentApps = []string{
	"copilot", "copilot-swe-agent", "copilot-pull-request-reviewer", "devin-ai-integration", "claude",
	"anthropic-code-agent", "chatgpt-codex-connector", "openai-code-agent", "cursor", "google-labs-jules",
	"amazon-q-developer",
}

// agentAddresses are what agents sign commits with when they work under a person's login.
var agentAddresses = []string{
	"noreply@anthropic.com", "cursoragent@cursor.com", "codex@openai.com", "noreply@openai.com",
	"copilot@github.com", "noreply@aider.chat", "aider@aider.chat", "openhands@all-hands.dev", "amp@ampcode.com",
}

// ciApps are the CI services whose commit statuses are believed. Actions is not
// among them: any workflow can post any status with its token.
var ciApps = []string{
	"circleci", "circleci-app", "circleci-checks", "buildkite", "azure-pipelines", "travis-ci", "cirrus-ci", "google-cloud-build",
	"github-advanced-security", "github-code-scanning",
}

// slug is a login or an app's slug as policies write it.
func slug(login string) string { return strings.TrimSuffix(strings.ToLower(login), botSuffix) }

func isListedAgent(name string, rules *gate.Rules) bool {
	return rules != nil && slices.Contains(rules.Agents, name)
}

// IsAgent reports whether an app's slug, or a login with or without "[bot]", names a coding agent.
// Where the account's type is known, use IsAgentAccount. The rules may be nil, here and below.
func IsAgent(login string, rules *gate.Rules) bool {
	name := slug(login)
	return slices.Contains(agentApps, name) || isListedAgent(name, rules)
}

// IsAgentAccount reports whether an account is a coding agent's. A built-in name
// matches only a bot, since a person may be called claude.
func IsAgentAccount(account gate.Account, rules *gate.Rules) bool {
	if account.IsBot() {
		return IsAgent(account.Login, rules)
	}
	return isListedAgent(slug(account.Login), rules)
}

// IsAgentIdentity reports whether a commit's author is a coding agent, by account or by address.
func IsAgentIdentity(who gate.Identity, rules *gate.Rules) bool {
	address := strings.ToLower(strings.TrimSpace(who.Email))
	if IsAgentAccount(who.Account, rules) || slices.Contains(agentAddresses, address) {
		return true
	}
	// A co-author trailer has only an address, such as 123+claude[bot]@users.noreply.github.com.
	mailbox, private := strings.CutSuffix(address, "@users.noreply.github.com")
	login := mailbox[strings.IndexByte(mailbox, '+')+1:]
	return private && IsAgentAccount(gate.Account{Login: login, Bot: login == "copilot"}, rules)
}

// CheckRunSource says whether a check run is CI's word, given its app and the pull request's author.
// The reason is nil for Observed, and otherwise says why the run is only a report.
func CheckRunSource(appSlug string, author gate.Account, rules *gate.Rules) (gate.Source, *gate.Reason) {
	name := slug(appSlug)
	return poster{
		name:    name,
		agent:   IsAgent(name, rules),
		author:  author.IsBot() && slug(author.Login) == name,
		trusted: true,
	}.source(rules)
}

// StatusSource is CheckRunSource for a commit status, which anyone with write access can post.
func StatusSource(creator, author gate.Account, rules *gate.Rules) (gate.Source, *gate.Reason) {
	name := slug(creator.Login)
	return poster{
		name:    name,
		agent:   IsAgentAccount(creator, rules),
		author:  creator.Is(author),
		trusted: creator.IsBot() && slices.Contains(ciApps, name),
	}.source(rules)
}

// actions runs the CI of the pull requests that it opens too, so the policy may list it even as their author.
const actions = "github-actions"

// poster is whoever posted a result.
type poster struct {
	name string
	// trusted posters are CI without being listed.
	agent, author, trusted bool
}

func (p poster) source(rules *gate.Rules) (gate.Source, *gate.Reason) {
	var checks gate.CheckRules
	if rules != nil {
		checks = rules.Checks
	}
	why := &gate.Reason{Name: p.name}
	switch {
	case p.name == "":
		return gate.Reported, gate.Because(gate.UnknownPoster)
	case p.agent:
		return gate.Reported, &gate.Reason{Code: gate.PostedByAgent, Name: p.name}
	case p.author && p.name != actions:
		return gate.Reported, &gate.Reason{Code: gate.PostedByAuthor, Name: p.name}
	case slices.Contains(checks.Issuers, p.name):
		return gate.Observed, nil
	case p.author:
		why.Code = gate.PostedByAuthor
	case checks.OnlyIssuers:
		why.Code = gate.IssuerNotListed
	case p.trusted:
		return gate.Observed, nil
	default:
		why.Code = gate.StatusFromUnknownCI
	}
	return gate.Reported, &gate.Reason{Code: gate.CouldBeListed, Name: p.name, Cause: why}
}
