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

// effects lists what a policy does to a change that it applies to.
func effects(p *gate.Policy) []string {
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
	does := strings.Join(effects(&p), " and ")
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
	if len(p.Override.By) > 0 {
		sentence += "; " + gate.Either(p.Override.By) + " can override it"
	}
	if p.Preview {
		sentence += " (in preview)"
	}
	return sentence + "."
}

func triggerWords(c gate.Condition) string { return c.Phrase(gate.Trigger) }

func exemptionWords(c gate.Condition) string { return c.Phrase(gate.Exempt) }

func repositoryPatternWords(patterns []repositoryPattern) string {
	return joinWords(patterns, ", ", func(pattern repositoryPattern) string {
		if pattern.excluded {
			return "!" + string(pattern.glob)
		}
		return string(pattern.glob)
	})
}
