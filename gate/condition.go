package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Condition holds when every key that is set does. Each key has a row in conditionKeys.
type Condition struct {
	Paths             *PathSet
	OnlyPaths         *PathSet
	DeletedPaths      *PathSet
	Base              []Glob
	Head              []Glob
	Repositories      []Glob
	Labels            []string
	Authors           []Principal
	Title             *regexp.Regexp
	Draft             *bool
	Agent             *bool
	Signed            *bool
	WeakensTests      *bool
	ChangedLinesOver  *int
	ChangedLinesUnder *int

	// Summary, if set, describes the condition in place of its keys.
	Summary string
}

// PathSets lists the condition's path patterns. Those that are not set are nil.
func (k *Condition) PathSets() []*PathSet { return []*PathSet{k.Paths, k.OnlyPaths, k.DeletedPaths} }

// Use is what a condition is for. A few keys ask more of an exemption than of a trigger.
type Use bool

// The uses.
const (
	Trigger Use = false
	Exempt  Use = true
)

// conditionKey is all that the gate knows about one key of a condition.
type conditionKey struct {
	isSet func(*Condition) bool
	// holds is Unknown where GitHub has not said enough.
	holds func(*Condition, *Change, Use) Answer
	// phrase says what the key asks, as a clause: "the base is main".
	phrase func(*Condition, Use) string
	// distinctive marks a key that few changes meet, so that meeting it brings an exemption close.
	distinctive bool
	// whyNot, where set, explains a miss better than the phrase does. It may return nil.
	whyNot func(*Condition, *Change) *Reason
}

// conditionKeys ends with authors, since a team that is asked about has to be read from GitHub.
var conditionKeys = []conditionKey{{
	isSet:       func(k *Condition) bool { return k.Paths != nil },
	holds:       func(k *Condition, c *Change, _ Use) Answer { return anyMatches(k.Paths, c.Files, c.FilesCapped) },
	phrase:      func(k *Condition, _ Use) string { return "a changed file matches " + patternList(k.Paths) },
	distinctive: true,
}, {
	isSet:       func(k *Condition) bool { return k.OnlyPaths != nil },
	holds:       func(k *Condition, c *Change, _ Use) Answer { return c.staysWithin(k.OnlyPaths) },
	phrase:      func(k *Condition, _ Use) string { return "every changed file matches " + patternList(k.OnlyPaths) },
	distinctive: true,
	whyNot:      whyNotOnlyPaths,
}, {
	isSet: func(k *Condition) bool { return k.DeletedPaths != nil },
	holds: func(k *Condition, c *Change, _ Use) Answer {
		return anyMatches(k.DeletedPaths, c.Deleted, c.FilesCapped || c.Deleted == nil)
	},
	phrase:      func(k *Condition, _ Use) string { return "a deleted file matches " + patternList(k.DeletedPaths) },
	distinctive: true,
}, {
	isSet:  func(k *Condition) bool { return len(k.Base) > 0 },
	holds:  func(k *Condition, c *Change, _ Use) Answer { return yesIf(anyGlob(k.Base, Glob.Match, c.Base)) },
	phrase: func(k *Condition, _ Use) string { return "the base is " + alternatives(k.Base) },
}, {
	isSet: func(k *Condition) bool { return len(k.Head) > 0 },
	holds: func(k *Condition, c *Change, _ Use) Answer {
		// A fork's owner can give its branch any name.
		return yesIf(anyGlob(k.Head, Glob.Match, c.Head)).and(unknownIf(c.Fork))
	},
	phrase:      func(k *Condition, _ Use) string { return "the head is " + alternatives(k.Head) },
	distinctive: true,
}, {
	isSet:  func(k *Condition) bool { return len(k.Repositories) > 0 },
	holds:  func(k *Condition, c *Change, _ Use) Answer { return yesIf(k.coversRepository(c.Repository)) },
	phrase: func(k *Condition, _ Use) string { return "the repository is " + alternatives(k.Repositories) },
}, {
	isSet:       func(k *Condition) bool { return len(k.Labels) > 0 },
	holds:       func(k *Condition, c *Change, _ Use) Answer { return yesIf(k.label(c) != "") },
	phrase:      func(k *Condition, _ Use) string { return "it is labelled " + alternatives(k.Labels) },
	distinctive: true,
}, {
	isSet:       func(k *Condition) bool { return k.Title != nil },
	holds:       func(k *Condition, c *Change, _ Use) Answer { return yesIf(k.Title.MatchString(c.Title)) },
	phrase:      func(k *Condition, _ Use) string { return "the title matches " + k.Title.String() },
	distinctive: true,
}, {
	isSet:  func(k *Condition) bool { return k.Draft != nil },
	holds:  func(k *Condition, c *Change, _ Use) Answer { return yesIf(c.Draft == *k.Draft) },
	phrase: func(k *Condition, _ Use) string { return choose(*k.Draft, "it is a draft", "it is not a draft") },
}, {
	isSet: func(k *Condition) bool { return k.Agent != nil },
	holds: func(k *Condition, c *Change, _ Use) Answer { return c.byAgent().is(*k.Agent) },
	phrase: func(k *Condition, _ Use) string {
		return choose(*k.Agent, "an agent worked on it", "no agent worked on it")
	},
}, {
	isSet: func(k *Condition) bool { return k.Signed != nil },
	holds: func(k *Condition, c *Change, _ Use) Answer { return c.signed().is(*k.Signed) },
	phrase: func(k *Condition, _ Use) string {
		return choose(*k.Signed, "every commit is signed", "a commit is not signed")
	},
}, {
	isSet: func(k *Condition) bool { return k.WeakensTests != nil },
	holds: func(k *Condition, c *Change, _ Use) Answer { return c.weakensTests(*k.WeakensTests) },
	phrase: func(k *Condition, _ Use) string {
		return choose(*k.WeakensTests, "it weakens its tests", "it weakens no tests")
	},
}, {
	isSet:  func(k *Condition) bool { return k.ChangedLinesOver != nil },
	holds:  func(k *Condition, c *Change, _ Use) Answer { return yesIf(c.ChangedLines > *k.ChangedLinesOver) },
	phrase: func(k *Condition, _ Use) string { return fmt.Sprintf("over %d lines changed", *k.ChangedLinesOver) },
}, {
	isSet:  func(k *Condition) bool { return k.ChangedLinesUnder != nil },
	holds:  func(k *Condition, c *Change, _ Use) Answer { return yesIf(c.ChangedLines < *k.ChangedLinesUnder) },
	phrase: func(k *Condition, _ Use) string { return fmt.Sprintf("under %d lines changed", *k.ChangedLinesUnder) },
}, {
	isSet: func(k *Condition) bool { return len(k.Authors) > 0 },
	holds: func(k *Condition, c *Change, use Use) Answer {
		if use == Exempt {
			return c.allWorkBy(k.Authors)
		}
		return c.anyWorkBy(k.Authors)
	},
	phrase: func(k *Condition, use Use) string {
		who := choose(use == Exempt, "the pull request and all its commits are by ", "the pull request or a commit is by ")
		return who + Either(k.Authors)
	},
	distinctive: true,
	whyNot:      whyNotAuthors,
}}

func (k *Condition) holds(c *Change, use Use) Answer {
	answer := Yes
	for i := 0; i < len(conditionKeys) && answer != No; i++ {
		if key := &conditionKeys[i]; key.isSet(k) {
			answer = answer.and(key.holds(k, c, use))
		}
	}
	return answer
}

// Phrase says what the condition asks, as a clause of a sentence.
func (k *Condition) Phrase(use Use) string {
	if k.Summary != "" {
		return k.Summary
	}
	var clauses []string
	for _, key := range conditionKeys {
		if key.isSet(k) {
			clauses = append(clauses, key.phrase(k, use))
		}
	}
	return strings.Join(clauses, " and ")
}

func (k *Condition) keysSet() int {
	count := 0
	for _, key := range conditionKeys {
		if key.isSet(k) {
			count++
		}
	}
	return count
}

// Fires reports whether the policy applies to the change. What is not known counts against the change:
// a When that may hold fires, and only an Unless that certainly holds exempts.
func (p *Policy) Fires(c *Change) bool { return p.triggered(c) && p.exemptedBy(c) == nil }

func (p *Policy) triggered(c *Change) bool { return len(p.When) == 0 || mayHold(p.When, c) }

func (p *Policy) exemptedBy(c *Change) *Condition {
	for i := range p.Unless {
		if p.Unless[i].holds(c, Exempt) == Yes {
			return &p.Unless[i]
		}
	}
	return nil
}

// CanFireIn is false for a policy that its repositories conditions keep out of a repository, named owner/name.
func (p *Policy) CanFireIn(repository string) bool {
	here := func(k Condition) bool { return k.coversRepository(repository) }
	always := func(k Condition) bool { return len(k.Repositories) > 0 && k.keysSet() == 1 && here(k) }
	canTrigger := len(p.When) == 0 || slices.ContainsFunc(p.When, here)
	return canTrigger && !slices.ContainsFunc(p.Unless, always)
}

// Band is the highest band whose rules may hold for the change, and at least the default.
func (r Risk) Band(c *Change) Band {
	switch {
	case mayHold(r.Security, c):
		return BandSecurity
	case mayHold(r.Human, c):
		return r.Default.Higher(BandHuman)
	default:
		return r.Default.Higher(BandNone)
	}
}

func mayHold(conditions []Condition, c *Change) bool {
	for i := range conditions {
		if conditions[i].holds(c, Trigger) != No {
			return true
		}
	}
	return false
}

func (k *Condition) coversRepository(repository string) bool {
	return len(k.Repositories) == 0 || anyGlob(k.Repositories, Glob.MatchRepository, repository)
}

// label is the first of the change's labels that the condition lists, or "".
func (k *Condition) label(c *Change) string {
	for _, label := range c.Labels {
		if slices.ContainsFunc(k.Labels, func(wanted string) bool { return strings.EqualFold(label, wanted) }) {
			return label
		}
	}
	return ""
}

func anyGlob(globs []Glob, match func(Glob, string) bool, name string) bool {
	return slices.ContainsFunc(globs, func(glob Glob) bool { return match(glob, name) })
}

func alternatives[T ~string](items []T) string {
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = string(item)
	}
	return strings.Join(words, " or ")
}

func choose(condition bool, ifTrue, ifFalse string) string {
	if condition {
		return ifTrue
	}
	return ifFalse
}

func patternList(set *PathSet) string { return strings.Join(set.Patterns(), ", ") }
