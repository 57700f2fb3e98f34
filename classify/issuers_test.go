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
		{Account: bot("claude")}:                             true,
		{Account: person("claude")}:                          false,
		{Account: gate.Account{Login: "Copilot", Bot: true}}: true,
		{Account: person("acme-robot")}:                      true,
		{Email: "NoReply@anthropic.com"}:                     true,
		{Email: "dana@anthropic.com"}:                        false,
		{Email: "1+claude[bot]@users.noreply.github.com"}:    true,
		{Email: "1+claude@users.noreply.github.com"}:         false,
		{Email: "1+Copilot@users.noreply.github.com"}:        true,
		{Email: "acme-robot"}:                                false,
		{}:                                                   false,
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
	expect := func(want ...gate.ReasonCode) func(gate.Source, *gate.Reason) {
		return func(source gate.Source, why *gate.Reason) {
			t.Helper()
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

	expect()(CheckRunSource("github-actions", dana, nil))
	expect()(CheckRunSource("dana", dana, nil))
	expect(gate.PostedByAgent)(CheckRunSource("claude", dana, listing(false, "claude")))
	expect(gate.PostedByAgent)(CheckRunSource("acme-robot", dana, listing(false)))
	expect(gate.CouldBeListed, gate.PostedByAuthor)(CheckRunSource("github-actions", actions, nil))
	expect()(CheckRunSource("github-actions", actions, listing(false, "github-actions")))
	expect(gate.CouldBeListed, gate.IssuerNotListed)(CheckRunSource("github-actions", dana, listing(true, "buildkite")))
	expect()(CheckRunSource("buildkite", dana, listing(true, "buildkite")))
	expect(gate.UnknownPoster)(CheckRunSource("", dana, nil))

	expect()(StatusSource(bot("buildkite"), dana, nil))
	expect(gate.CouldBeListed, gate.StatusFromUnknownCI)(StatusSource(person("buildkite"), dana, nil))
	expect(gate.CouldBeListed, gate.IssuerNotListed)(StatusSource(bot("buildkite"), dana, listing(true)))
	expect(gate.CouldBeListed, gate.StatusFromUnknownCI)(StatusSource(actions, dana, nil))
	expect()(StatusSource(person("Jenkins-CI"), dana, listing(false, "jenkins-ci")))
	expect(gate.PostedByAuthor)(StatusSource(dana, dana, nil))
	expect(gate.PostedByAgent)(StatusSource(bot("cursor"), dana, listing(false, "cursor")))
	expect(gate.UnknownPoster)(StatusSource(gate.Account{}, gate.Account{}, nil))
}
