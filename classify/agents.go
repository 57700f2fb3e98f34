package classify

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

const botSuffix = "[bot]"

// agentApps are the slugs of coding agents' apps, and the short names under which REST shows some of their bots.
var agentApps = []string{
	"copilot", "copilot-swe-agent", "copilot-pull-request-reviewer", "devin-ai-integration", "claude",
	"anthropic-code-agent", "codex", "chatgpt-codex-connector", "openai-code-agent", "cursor", "google-labs-jules",
	"amazon-q-developer",
}

// partnerAgents are the agents that GitHub hosts itself, by account id. Each API spells their logins differently.
var partnerAgents = map[int64]string{
	198982749: "copilot-swe-agent",
	242468646: "anthropic-code-agent",
	242516109: "openai-code-agent",
}

// agentAddresses are what agents sign commits with when they work under a person's login.
var agentAddresses = []string{
	"noreply@anthropic.com", "cursoragent@cursor.com", "codex@openai.com", "noreply@openai.com",
	"copilot@github.com", "noreply@aider.chat", "aider@aider.chat", "openhands@all-hands.dev", "amp@ampcode.com",
}

// PartnerAgent gives the app slug of the GitHub-hosted agent with this account id.
func PartnerAgent(id int64) (slug string, found bool) {
	slug, found = partnerAgents[id]
	return slug, found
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
	if _, partner := PartnerAgent(account.ID); partner {
		return true
	}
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
	if !private {
		return false
	}
	account := gate.Account{Login: mailbox}
	if id, login, numbered := strings.Cut(mailbox, "+"); numbered {
		account.Login = login
		account.ID, _ = strconv.ParseInt(id, 10, 64) // Anything but a number leaves it unknown.
	}
	account.Bot = account.Login == "copilot"
	return IsAgentAccount(account, rules)
}
