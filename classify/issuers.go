package classify

import (
	"slices"

	"github.com/madebook/madebook/gate"
)

// Trust is how far the word of whoever posted a result goes. More is greater.
type Trust int

// The levels of trust.
const (
	// Agent is a coding agent, whose results are only reports.
	Agent Trust = iota
	// Untrusted is any other poster whose results are only reports.
	Untrusted
	// HostedApp is an installed app that is not known to run or scan code. Its checks are all builds.
	HostedApp
	// Scanner reads code and runs no tests.
	Scanner
	// CI can prove any kind.
	CI
)

// actions runs the CI of the pull requests that it opens too, so the policy may list it even as their author.
const actions = "github-actions"

// knownApps are the apps whose checks and commit statuses give a kind without being listed in checks.issuers.
// Actions is not among them: its checks do, but any workflow can post any status with its token.
var knownApps = map[string]Trust{
	"appveyor": CI, "azure-pipelines": CI, "bitrise-checks": CI, "buildkite": CI, "buildkite-limited-access": CI,
	"circleci": CI, "circleci-app": CI, "circleci-checks": CI, "cirrus-ci": CI, "codemagic-ci-cd": CI,
	"google-cloud-build": CI, "semaphore-ci-cd": CI, "travis-ci": CI, "xcode-cloud": CI,

	"codacy-production": Scanner, "codefactor-io": Scanner, "deepsource-io": Scanner, "gitguardian": Scanner,
	"github-advanced-security": Scanner, "github-code-scanning": Scanner, "pre-commit-ci": Scanner,
	"semgrep-app": Scanner, "snyk": Scanner, "snyk-io": Scanner, "socket-security": Scanner, "sonarcloud": Scanner,
	"sonarqubecloud": Scanner,
}

// Source is Observed for a poster whose pass can meet a requirement.
func (t Trust) Source() gate.Source {
	if t >= HostedApp {
		return gate.Observed
	}
	return gate.Reported
}

// Gives reports whether a check of this poster can be of a kind. A report can be of any, since it proves none.
func (t Trust) Gives(kind gate.Kind) bool {
	switch t {
	case HostedApp:
		return kind == gate.Build
	case Scanner:
		return !kind.IsTest()
	default:
		return true
	}
}

// Issuer is whoever posted a result, as the policy sees them.
type Issuer struct {
	Trust Trust
	// Why says what keeps them from being CI, and how to change that. It is nil for CI.
	Why *gate.Reason
}

// CheckRunIssuer judges the app that posted a check run on a pull request by author.
func CheckRunIssuer(appSlug string, author gate.Account, rules *gate.Rules) Issuer {
	name := slug(appSlug)
	trust := max(knownApps[name], HostedApp)
	if name == actions {
		trust = CI
	}
	isAuthor := author.IsBot() && slug(author.Login) == name
	return poster{name: name, agent: IsAgent(name, rules), author: isAuthor, unlisted: trust}.issuer(rules)
}

// StatusIssuer judges the account that posted a commit status, which anyone with write access can do.
func StatusIssuer(creator, author gate.Account, rules *gate.Rules) Issuer {
	name, trust := slug(creator.Login), Untrusted
	if creator.IsBot() {
		trust = max(knownApps[name], Untrusted)
	}
	return poster{name: name, agent: IsAgentAccount(creator, rules), author: creator.Is(author), unlisted: trust}.issuer(rules)
}

type poster struct {
	name          string
	agent, author bool
	// unlisted is the trust that they have where the policy says nothing.
	unlisted Trust
}

func (p poster) issuer(rules *gate.Rules) Issuer {
	var checks gate.CheckRules
	var setBy gate.Layer
	if rules != nil {
		checks, setBy = rules.Checks, rules.IssuersSetBy
	}
	because := func(code gate.ReasonCode) *gate.Reason { return &gate.Reason{Code: code, Name: p.name} }
	untilListed := func(code gate.ReasonCode) *gate.Reason {
		return &gate.Reason{Code: gate.CouldBeListed, Name: p.name, Layer: setBy, Cause: because(code)}
	}
	switch {
	case p.name == "":
		return Issuer{Untrusted, gate.Because(gate.UnknownPoster)}
	case p.agent:
		return Issuer{Agent, because(gate.PostedByAgent)}
	case p.author && p.name != actions:
		return Issuer{Untrusted, because(gate.PostedByAuthor)}
	case slices.Contains(checks.Issuers, p.name):
		return Issuer{Trust: CI}
	case p.author:
		return Issuer{Untrusted, untilListed(gate.PostedByAuthor)}
	case checks.OnlyIssuers:
		return Issuer{Untrusted, untilListed(gate.IssuerNotListed)}
	case p.unlisted == Untrusted:
		return Issuer{Untrusted, untilListed(gate.StatusFromUnknownCI)}
	case p.unlisted == CI:
		return Issuer{Trust: CI}
	default:
		return Issuer{p.unlisted, untilListed(gate.AppGivesNoKind)}
	}
}

// IsScanner reports whether an app's slug or login is that of a known scanning service.
func IsScanner(login string) bool { return knownApps[slug(login)] == Scanner }
