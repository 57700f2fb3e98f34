package config

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/gate"
)

// maxTitleSteps bounds a title's regular expression, once its repeats are written out.
const maxTitleSteps = 2000

// oneName is one line of text that falls into none of the traps.
func oneName(traps ...trap) form[string] {
	return refine(plainText, func(r *reader, node *yaml.Node, text string) string {
		text = strings.TrimSpace(text)
		if strings.ContainsFunc(text, unicode.IsControl) {
			r.fail(node, fmt.Sprintf("%.60q has a line break or a control character in it.", text),
				"Give each value an item of its own in a list.")
			return ""
		}
		r.avoid(node, text, traps...)
		return text
	})
}

// avoid fails a text that falls into one of the traps.
func (r *reader) avoid(node *yaml.Node, text string, traps ...trap) {
	if found, trapped := findTrap(text, traps); trapped {
		r.fail(node, fmt.Sprintf("%.60q %s.", text, found.fault), found.hint)
	}
}

func readGlob(r *reader, node *yaml.Node, text string) gate.Glob {
	if len(text) > gate.MaxPatternBytes || gate.Wildcards(text) > gate.MaxPatternWildcards {
		r.fail(node, fmt.Sprintf("The pattern %.60q has more than %d bytes or %d wildcards.", text,
			gate.MaxPatternBytes, gate.MaxPatternWildcards),
			"Split it into simpler patterns.")
	}
	r.addPatternCost(node, 1+gate.Wildcards(text))
	return gate.Glob(text)
}

var (
	checkGlob      = refine(oneName(negationTrap, regexpTrap), readGlob)
	requiredCheck  = refine(oneName(negationTrap, regexpTrap, workflowFileTrap), readGlob)
	branchGlob     = refine(oneName(branchTraps...), readGlob)
	repositoryGlob = refine(oneName(repositoryTraps...), readGlob)
	label          = oneName(labelTraps...)
)

// repositoryPattern is an item of enforce_in.
type repositoryPattern struct {
	glob     gate.Glob
	excluded bool
}

var repositoryPatterns = refine(nonEmptyListOf(refine(oneName(),
	func(r *reader, node *yaml.Node, text string) repositoryPattern {
		name, excluded := strings.CutPrefix(text, "!")
		r.avoid(node, name, repositoryTraps...)
		return repositoryPattern{readGlob(r, node, name), excluded}
	})), func(r *reader, node *yaml.Node, patterns []repositoryPattern) []repositoryPattern {
	if patterns[0].excluded {
		r.fail(node, `A list that starts with a "!" pattern has nothing to take repositories out of.`, negationHint)
	}
	return patterns
})

const loginSyntax = `^@?[A-Za-z0-9_-]+(\[[Bb][Oo][Tt]\])?$`

// account is text in the given syntax, without its "@" and in lower case.
func account(pattern, wanted, hint string) form[gate.Principal] {
	valid := regexp.MustCompile(pattern)
	f := refine(plainText, func(r *reader, node *yaml.Node, text string) gate.Principal {
		if !valid.MatchString(text) {
			r.fail(node, fmt.Sprintf("%.60q is not %s.", text, wanted), hint)
		}
		return gate.NewPrincipal(text)
	})
	f.schema.Pattern = pattern
	return f
}

var (
	principal = refine(account(loginSyntax+`|^@?[A-Za-z0-9_-]+/[A-Za-z0-9_.-]+$`, "a login or a team",
		`Write "@login", "@organisation/team" or "app[bot]", one to an item.`),
		func(r *reader, node *yaml.Node, name gate.Principal) gate.Principal {
			r.avoid(node, node.Value, roleTrap)
			r.mentions = append(r.mentions, Mention{Name: name, Line: node.Line, Column: node.Column})
			return name
		})
	loginOrApp = refine(account(loginSyntax, "a login or an app's slug",
		`Write it as in its address on GitHub, such as jenkins-ci. Teams are not accepted here.`),
		func(_ *reader, _ *yaml.Node, name gate.Principal) string {
			return strings.TrimSuffix(string(name), "[bot]")
		})
)

// severalPatterns finds what was meant as a list, or in quotes, in a value that has none.
var severalPatterns = regexp.MustCompile(`/ | - |[“”‘’]`)

var pathPattern = refine(plainText, func(r *reader, node *yaml.Node, text string) string {
	set, err := gate.NewPathSet([]string{text})
	if wrong, ok := errors.AsType[*gate.PatternError](err); ok {
		r.fail(node, wrong.Message, wrong.Suggestion)
	} else if node.Style == 0 && severalPatterns.MatchString(text) {
		r.fail(node, fmt.Sprintf("%.60q is read as one pattern, spaces and quotation marks included.", text),
			`Give each pattern an item of its own, in straight quotes.`)
	} else {
		r.avoid(node, text, pathTraps...)
	}
	r.addPatternCost(node, set.Cost())
	return text
})

var errLeadingNegation = errors.New(`a list that starts with a "!" pattern has nothing to take files out of`)

// newPathSet also refuses a list whose author took "!" to mean "everything but".
func newPathSet(patterns []string) (*gate.PathSet, error) {
	if len(patterns) > 0 && isNegated(patterns[0]) {
		return nil, errLeadingNegation
	}
	return gate.NewPathSet(patterns)
}

func isNegated(pattern string) bool { return strings.HasPrefix(pattern, "!") }

const negationHint = `Put it after the patterns that it narrows, or start the list with "*".`

var somePaths = refine(nonEmptyListOf(pathPattern), func(r *reader, node *yaml.Node, patterns []string) *gate.PathSet {
	set, err := newPathSet(patterns)
	if err != nil {
		r.fail(node, fmt.Sprintf("The pattern %.60q has no effect: %v.", patterns[0], err), negationHint)
	}
	return set
})

var titlePattern = refine(plainText, func(r *reader, node *yaml.Node, text string) *regexp.Regexp {
	// A block scalar ends in a line break, which no title has.
	text = strings.TrimRight(text, "\n")
	if strings.ContainsFunc(text, unicode.IsControl) {
		r.fail(node, "The regular expression has a line break or a control character in it.",
			`Put it in single quotes, where \b keeps its backslash.`)
		return nil
	}
	steps, err := regexpSteps(text)
	if err == nil && steps > maxTitleSteps {
		err = fmt.Errorf("it has more than %d steps once its repeats are written out", maxTitleSteps)
	}
	if err != nil {
		r.fail(node, fmt.Sprintf("The regular expression cannot be used: %s.",
			printable(strings.TrimPrefix(err.Error(), "error parsing regexp: "))),
			`Use RE2 syntax, which has no look-around, such as '(?i)^hotfix'.`)
		return nil
	}
	r.addPatternCost(node, 1+steps/4)
	return regexp.MustCompile(text)
})

func regexpSteps(text string) (int, error) {
	parsed, err := syntax.Parse(text, syntax.Perl)
	if err != nil {
		return 0, err
	}
	program, err := syntax.Compile(parsed.Simplify())
	if err != nil {
		return 0, err
	}
	return len(program.Inst), nil
}

const (
	buildHint = "build is what any unrecognised check counts as, so it proves nothing. " +
		"A policy can use require_checks or require_all_checks."
	reviewHint = "Only a person can give a review, never a check."
)

var (
	bands         = []gate.Band{gate.BandNone, gate.BandHuman, gate.BandSecurity}
	band          = choice(bands, nil)
	provableKinds = slices.DeleteFunc(gate.Kinds(), func(kind gate.Kind) bool { return kind == gate.Build })
	checkKind     = choice(slices.DeleteFunc(gate.Kinds(), gate.Kind.IsReview),
		map[string]string{string(gate.HumanReview): reviewHint, string(gate.SecurityReview): reviewHint})
)
