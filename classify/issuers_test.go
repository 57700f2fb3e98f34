package classify

import (
	"slices"
	"testing"

	"github.com/madebook/madebook/gate"
)

func person(login string) gate.Account { return gate.Account{Login: login} }
func bot(name string) gate.Account     { return gate.Account{Login: name + "[bot]", Bot: true} }

func TestAgents(t *testing.T) {
	rules := &gate.Rules{Agents: []string{"acme-robot"}}
	for login, want := range map[string]bool{"claude[bot]": true, "cursor": true, "Copilot": true, "Acme-Robot": true, "dependabot[bot]": false, "": false} {
		if got := IsAgent(login, rules); got != want {
			t.Errorf("IsAgent(%q) = %t", login, got)
		}
	}
	for who, want := range map[gate.Identity]bool{
		{Account: bot("claude")}:                                      true,
		{Account: person("claude")}:                                   false,
		{Account: gate.Account{Login: "Copilot", Bot: true}}:          true,
		{Account: person("acme-robot")}:                               true,
		{Email: "NoReply@anthropic.com"}:                              true,
		{Email: "dana@anthropic.com"}:                                 false,
		{Email: "1+claude[bot]@users.noreply.github.com"}:             true,
		{Email: "1+claude@users.noreply.github.com"}:                  false,
		{Email: "1+Copilot@users.noreply.github.com"}:                 true,
		{Email: "242516109+Codex@users.noreply.github.com"}:           true,
		{Email: "242468646+Claude@users.noreply.github.com"}:          true,
		{Account: gate.Account{ID: 242516109, Login: "any-spelling"}}: true,
		{Account: person("codex")}:                                    false,
		{Email: "acme-robot"}:                                         false,
		{}:                                                            false,
	} {
		if got := IsAgentIdentity(who, rules); got != want {
			t.Errorf("IsAgentIdentity(%+v) = %t", who, got)
		}
	}
}

func TestSources(t *testing.T) {
	listing := func(only bool, issuers ...string) *gate.Rules {
		return &gate.Rules{Agents: []string{"acme-robot"}, Checks: gate.CheckRules{Issuers: issuers, OnlyIssuers: only}}
	}
	// expect wants Observed without a reason, and otherwise a report with that reason, or with that as its cause.
	expect := func(want ...gate.ReasonCode) func(Issuer) {
		return func(issuer Issuer) {
			t.Helper()
			source, why := issuer.Trust.Source(), issuer.Why
			var got []gate.ReasonCode
			for ; why != nil; why = why.Cause {
				got = append(got, why.Code)
			}
			if (source == gate.Observed) != (want == nil) || !slices.Equal(got, want) {
				t.Errorf("got %s, %q; want %q", source, got, want)
			}
		}
	}
	dana, actions := person("dana"), bot("github-actions")

	expect()(CheckRunIssuer("github-actions", dana, nil))
	expect(gate.PostedByAgent)(CheckRunIssuer("claude", dana, listing(false, "claude")))
	expect(gate.PostedByAgent)(CheckRunIssuer("acme-robot", dana, listing(false)))
	expect(gate.CouldBeListed, gate.PostedByAuthor)(CheckRunIssuer("github-actions", actions, nil))
	expect()(CheckRunIssuer("github-actions", actions, listing(false, "github-actions")))
	expect(gate.CouldBeListed, gate.IssuerNotListed)(CheckRunIssuer("github-actions", dana, listing(true, "buildkite")))
	expect()(CheckRunIssuer("buildkite", dana, listing(true, "buildkite")))
	expect(gate.UnknownPoster)(CheckRunIssuer("", dana, nil))

	expect()(StatusIssuer(bot("buildkite"), dana, nil))
	expect()(StatusIssuer(bot("buildkite-limited-access"), dana, nil))
	expect(gate.CouldBeListed, gate.StatusFromUnknownCI)(StatusIssuer(person("buildkite"), dana, nil))
	expect(gate.CouldBeListed, gate.IssuerNotListed)(StatusIssuer(bot("buildkite"), dana, listing(true)))
	expect(gate.CouldBeListed, gate.StatusFromUnknownCI)(StatusIssuer(actions, dana, nil))
	expect()(StatusIssuer(person("Jenkins-CI"), dana, listing(false, "jenkins-ci")))
	expect(gate.PostedByAuthor)(StatusIssuer(dana, dana, nil))
	expect(gate.PostedByAgent)(StatusIssuer(bot("cursor"), dana, listing(false, "cursor")))
	expect(gate.UnknownPoster)(StatusIssuer(gate.Account{}, gate.Account{}, nil))
}

func TestWhichAppsGiveAKind(t *testing.T) {
	listed := &gate.Rules{Checks: gate.CheckRules{Issuers: []string{"jenkins"}}}
	for app, want := range map[string][]gate.Kind{
		"github-actions":  {gate.UnitTest, gate.SecurityScan, gate.Build},
		"circleci-checks": {gate.UnitTest, gate.SecurityScan, gate.Build},
		"jenkins":         {gate.UnitTest, gate.SecurityScan, gate.Build},
		"gitguardian":     {gate.SecurityScan, gate.Build},
		"netlify":         {gate.Build},
		// An app can share its name with the person who opened the pull request.
		"dana": {gate.Build},
	} {
		trust := CheckRunIssuer(app, person("dana"), listed).Trust
		got := slices.DeleteFunc([]gate.Kind{gate.UnitTest, gate.SecurityScan, gate.Build}, func(kind gate.Kind) bool { return !trust.Gives(kind) })
		if trust.Source() != gate.Observed || !slices.Equal(got, want) {
			t.Errorf("%s is %s and gives %v, want observed and %v", app, trust.Source(), got, want)
		}
	}
}
