package config

import (
	"fmt"
	"strings"

	"github.com/madebook/madebook/gate"
)

func asWritten[T ~string](value T) string { return string(value) }

func joinWords[T any](items []T, separator string, words func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = words(item)
	}
	return strings.Join(parts, separator)
}

func listWords[T ~string](items []T) string {
	if len(items) == 0 {
		return "none"
	}
	return joinWords(items, ", ", func(item T) string { return fmt.Sprint(item) })
}

func kindRuleWords(rule gate.KindRule) string {
	return fmt.Sprintf("%s counts as %s", rule.Name, joinWords(rule.Kinds, " and ", gate.Kind.Phrase))
}

func mergeQueueWords(kinds []gate.Kind) string {
	if kinds == nil {
		return "every CI requirement"
	}
	return listWords(kinds)
}

// demands lists what a policy does to a change that it applies to.
func demands(p *gate.Policy) []string {
	var needs, all []string
	for _, required := range p.Requires {
		if required.Need == gate.NeedCodeOwners {
			needs = append(needs, "a review by the code owners")
		} else {
			needs = append(needs, required.Phrase())
		}
	}
	if len(needs) > 0 {
		all = append(all, "requires "+strings.Join(needs, " and "))
	}
	if p.Block != "" {
		all = append(all, fmt.Sprintf("blocks the merge (%s)", p.Block))
	}
	return all
}

func policyWords(p gate.Policy) string {
	does := strings.Join(demands(&p), " and ")
	if does == "" {
		does = "requires nothing"
	}
	sentence := p.Name + " " + does
	if len(p.When) > 0 {
		sentence += " when " + joinWords(p.When, ", or when ", triggerWords)
	}
	if len(p.Unless) > 0 {
		sentence += ", unless " + joinWords(p.Unless, ", or ", exemptionWords)
	}
	if p.Preview {
		sentence += " (in preview)"
	}
	return sentence + "."
}

func triggerWords(c gate.Condition) string {
	return conditionWords(&c, "the pull request or a commit is by ")
}

func exemptionWords(c gate.Condition) string {
	return conditionWords(&c, "the pull request and all its commits are by ")
}

func conditionWords(c *gate.Condition, authorship string) string {
	var parts []string
	add := func(lead, value string) {
		if value != "" {
			parts = append(parts, lead+value)
		}
	}
	add("a changed file matches ", strings.Join(c.Paths.Patterns(), ", "))
	if c.OnlyPaths == documentation {
		parts = append(parts, "only documentation changed")
	} else {
		add("every changed file matches ", strings.Join(c.OnlyPaths.Patterns(), ", "))
	}
	add("the base is ", joinWords(c.Base, " or ", asWritten))
	add("the head is ", joinWords(c.Head, " or ", asWritten))
	add("the repository is ", joinWords(c.Repositories, " or ", asWritten))
	add("it is labelled ", strings.Join(c.Labels, " or "))
	add(authorship, gate.Either(c.Authors))
	if c.Title != nil {
		add("the title matches ", c.Title.String())
	}
	if c.Agent != nil && *c.Agent {
		parts = append(parts, "an agent worked on it")
	} else if c.Agent != nil {
		parts = append(parts, "no agent worked on it")
	}
	if c.WeakensTests != nil && *c.WeakensTests {
		parts = append(parts, "it weakens its tests")
	} else if c.WeakensTests != nil {
		parts = append(parts, "it weakens no tests")
	}
	if c.ChangedLinesOver != nil {
		parts = append(parts, fmt.Sprintf("over %d lines changed", *c.ChangedLinesOver))
	}
	if c.ChangedLinesUnder != nil {
		parts = append(parts, fmt.Sprintf("under %d lines changed", *c.ChangedLinesUnder))
	}
	return strings.Join(parts, " and ")
}
