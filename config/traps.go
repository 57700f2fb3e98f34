package config

import (
	"regexp"
	"slices"
)

// trap is a spelling that is valid, and would never match what its author meant.
type trap struct {
	form        *regexp.Regexp
	fault, hint string
}

func findTrap(text string, traps []trap) (trap, bool) {
	at := slices.IndexFunc(traps, func(t trap) bool { return t.form.MatchString(text) })
	if at < 0 {
		return trap{}, false
	}
	return traps[at], true
}

const looksLikeRegexp = "looks like a regular expression"

var (
	negationTrap = trap{
		regexp.MustCompile(`^!`), "starts with !, which this key does not understand",
		"List what should match, and put exceptions under unless.",
	}
	regexpTrap = trap{
		regexp.MustCompile(`^\^|\$$|(^|[-_/ ])\.[*+]`), looksLikeRegexp, "Use * for any run of characters, and ? for one.",
	}
	bracesTrap = trap{
		regexp.MustCompile(`\{[^{}]*,[^{}]*\}`), "uses braces, which are not expanded", "List each alternative by itself.",
	}

	branchTraps = []trap{
		negationTrap, regexpTrap, bracesTrap,
		{regexp.MustCompile(`\|`), looksLikeRegexp, "List each alternative by itself."},
		{regexp.MustCompile(`^refs/heads/`), "is a full ref, not a branch's name", "Leave out refs/heads/."},
		{
			regexp.MustCompile(`[\[\\ ~^:]|^/|/$`), "cannot match any branch",
			"Only * and ? are special: write release/* for all branches under release.",
		},
	}
	repositoryTraps = []trap{negationTrap, regexpTrap, {
		regexp.MustCompile(`[^\w.*?/-]|/.*/|^/|/$|^$`), "cannot match any repository",
		"Write name or owner/name. Only * and ? are special.",
	}}
	labelTraps = []trap{
		negationTrap,
		{regexp.MustCompile(`\*`), "has a wildcard, but labels are compared whole", "List each label."},
		{regexp.MustCompile(`^\^`), looksLikeRegexp, "List each label."},
	}
	// pathTraps add to those of gate.NewPathSet, which also reads the scopes of contracts that are already stored.
	pathTraps = []trap{
		{
			regexp.MustCompile(`(^|[!/])\.[*+]($|[/\\._$])|\.[*+]\\\.`), looksLikeRegexp,
			`Write payments/ for all that is in a folder, *.go for a type of file, or .?* for names that start with a dot.`,
		},
		{regexp.MustCompile(`(^|[^\\])\$$`), looksLikeRegexp, `Leave out the $, or write \$ for a name that ends in one.`},
		{regexp.MustCompile(`(^|[^\\])\|`), looksLikeRegexp, "List each alternative as a pattern of its own."},
	}
	workflowFileTrap = trap{
		regexp.MustCompile(`^((\./|/)\.github/workflows/|(github/)?workflows/)?[\w.-]+\.ya?ml$`),
		"looks like a workflow's file",
		"Write its whole path, such as .github/workflows/ci.yml. For a check that has this name, end it with *.",
	}
	roleTrap = trap{
		regexp.MustCompile(`(?i)^((admin|administrator|maintainer|writer|owner|code-?owner|member|collaborator)s?|maintain|write|anyone|everyone)$`),
		"is a role, not an account",
		`For a review use permission: admin or maintain, and elsewhere name a team. Write "@name" for an account that has this name.`,
	}
)
