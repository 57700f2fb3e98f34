package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
)

// contractBodies write a backtick as an apostrophe. They give the clauses' keys, and the problems' places.
var contractBodies = map[string]string{
	"No block, though it says madebook.":                                                  "",
	"'''madebook\nproof: [lint, browser, lint]\nscope: a/\nrisk: human_review\n'''":       "proof:lint proof:browser scope:a/ risk:human_review",
	"\uFEFF~~~ MadeBook\r\nproof: lint\r\n~~~\r\n'''madebook\r\nscope: b/\r\nproof: lint": "proof:lint scope:b/",
	"'''madebook\nrisk: none\n'''\n'''madebook\n'''":                                      "",
	"- item\n  '''madebook\n  proof: lint\n  '''":                                         "proof:lint",
	"Text\n\n    '''madebook\n    proof: lint\n    '''\n":                                 "proof:lint",
	"Text\n    '''madebook\n    proof: lint\n    '''\n":                                   "proof:lint",
	"<details>\n'''madebook\nproof: lint\n'''\n</details>":                                "proof:lint",
	"''''md\n'''madebook\nproof: lint\n'''\n''''":                                         "",
	"<!-- Such as:\n\n'''madebook\nproof: lint\n'''\n-->":                                 "",
	"<details>\n<!--\n'''madebook\nproof: lint\n'''\n-->":                                 "",
	"Use '<!--'.\n'''madebook\nproof: lint\n'''":                                          "proof:lint",
	"'''madebook''' blocks are contracts.\n\n'''madebooks\nproof: lint\n'''":              "",
	"One\r\n\r\n> '''madebook\r\n> scope: a/\r\n> proof: [lnt]\r\n> '''":                  "5:11",
	"'''madebook\nproof: build\n'''\n'''madebook\nproof: lint\n'''":                       "proof:lint 2:8",
	"'''madebook\nscope: []\nprof: lint\n'''":                                             "2:8 3:1",
	"'''madebook\nproof: lint\n\nForgot to close it.":                                     "4:1",
	"\n'''madebook proof: lint'''":                                                        "2:1",
	"\n" + strings.Repeat("> - ", maxBodyDepth) + "~~~madebook":                           "2:1",
	"~~~madebook" + strings.Repeat(" ", maxBodyBytes):                                     "1:1",
}

func TestContractsAreReadAsPeopleWriteThem(t *testing.T) {
	for body, want := range contractBodies {
		clauses, problems := ParseContract("issue #7", strings.ReplaceAll(body, "'", "`"))
		var got []string
		for _, clause := range clauses {
			if got = append(got, clause.Key()); clause.From != "issue #7" {
				t.Errorf("a clause is from %q", clause.From)
			}
		}
		for _, p := range problems {
			got = append(got, fmt.Sprintf("%d:%d", p.Line, p.Column))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.200q gave %q %v, want %q", body, got, problems, want)
		}
	}
}

func TestTheScopesOfABodyShareOneLimit(t *testing.T) {
	block := "~~~madebook\nscope: [" + strings.Repeat("a*b*,", 100) + "]\n~~~\n"
	if _, problems := ParseContract("body", block+block); len(problems) != 1 || problems[0].Line != 4 {
		t.Errorf("want a problem at the second block, got %v", problems)
	}
}

func TestNewClausesNamesTheFieldAtFault(t *testing.T) {
	for _, c := range []struct {
		terms
		field string
	}{
		{terms{proof: []gate.Kind{"tests"}}, "proof"}, {terms{proof: []gate.Kind{gate.Build}}, "proof"},
		{terms{scope: []string{"!a"}}, "scope"}, {terms{scope: []string{""}}, "scope"}, {terms{risk: "high"}, "risk"},
	} {
		if _, err := NewClauses("the API", c.proof, c.scope, c.risk); err == nil || !strings.HasPrefix(err.Error(), c.field+": ") {
			t.Errorf("%+v gave %v", c.terms, err)
		}
	}
}

func FuzzParseContract(f *testing.F) {
	for body := range contractBodies {
		f.Add(strings.ReplaceAll(body[:min(len(body), 200)], "'", "`"))
	}
	f.Fuzz(func(t *testing.T, body string) {
		clauses, problems := ParseContract("body", body)
		checkProblems(t, problems)
		for _, clause := range clauses {
			unknownProof := clause.Type == gate.ProofClause && !clause.Proof.Valid()
			if _, err := gate.NewPathSet(clause.Scope); err != nil || unknownProof {
				t.Fatalf("unusable clause %+v", clause)
			}
		}
	})
}

func BenchmarkContractInALongBody(b *testing.B) {
	for name, filler := range map[string]string{"prose": "Some words.\n", "quotes": ">", "lists": "- ", "blocks": "```madebook\nproof: lint\n```\n"} {
		body := strings.Repeat(filler, 65_000/len(filler)) + "\n~~~madebook"
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ParseContract("body", body)
			}
		})
	}
}
