package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/gate"
)

// Setting is one part of the effective policy, in words, with the layer that it comes from.
type Setting struct {
	Key   string     `json:"key"`
	Value string     `json:"value"`
	Layer gate.Layer `json:"layer"`
	// Ignored is set for a value that has no effect: the repository may not set it, or has replaced it.
	Ignored bool `json:"ignored,omitempty"`
}

// Layer gives the effective rules of a repository, named owner/name. The
// organisation's file is a floor for the repository's; either may be nil.
func Layer(org, repo *File, repository string) *gate.Rules {
	return (&layering{org: org, repo: repo}).rules(repository)
}

// Explain lists the parts of what Layer gives, and where each comes from.
func Explain(org, repo *File, repository string) []Setting {
	l := &layering{org: org, repo: repo, explaining: true}
	l.rules(repository)
	return l.settings
}

// layering serves both Layer and Explain, so that the explanation is of what really happens.
type layering struct {
	org, repo  *File
	explaining bool
	settings   []Setting
}

// note records a setting; its words are worked out only for Explain.
func note[T any](l *layering, key string, layer gate.Layer, ignored bool, value T, words func(T) string) {
	if l.explaining {
		l.settings = append(l.settings, Setting{Key: key, Value: words(value), Layer: layer, Ignored: ignored})
	}
}

// each visits the files that exist, the organisation's first.
func (l *layering) each(visit func(*File, gate.Layer)) {
	if l.org != nil {
		visit(l.org, gate.Organisation)
	}
	if l.repo != nil {
		visit(l.repo, gate.Repository)
	}
}

func (l *layering) delegated() []string {
	if l.org.maySet == nil {
		return []string{"checks.kinds"}
	}
	return l.org.maySet
}

func (l *layering) maySet(layer gate.Layer, key string) bool {
	if layer != gate.Repository || l.org == nil {
		return true
	}
	section, _, _ := strings.Cut(key, ".")
	return slices.Contains(l.delegated(), key) || slices.Contains(l.delegated(), section)
}

// choose settles a setting that has one value: the last layer that sets it, and may, wins.
func choose[T any](l *layering, key string, fallback T, words func(T) string, get func(*File) *T) T {
	value, winner := fallback, gate.BuiltIn
	l.each(func(f *File, layer gate.Layer) {
		if set := get(f); set != nil && l.maySet(layer, key) {
			value, winner = *set, layer
		}
	})
	note(l, key, winner, false, value, words)
	l.each(func(f *File, layer gate.Layer) {
		if set := get(f); set != nil && layer != winner {
			note(l, key, layer, true, *set, words)
		}
	})
	return value
}

// gather settles a list that the layers add to.
func gather[T any](l *layering, key string, words func(T) string, get func(*File) []T) []T {
	var all []T
	l.each(func(f *File, layer gate.Layer) {
		ignored := key == "checks.kinds" && !l.maySet(layer, key)
		for _, item := range get(f) {
			note(l, key, layer, ignored, item, words)
			if !ignored {
				all = append(all, item)
			}
		}
	})
	return all
}

func (l *layering) rules(repository string) *gate.Rules {
	flag := func(key string, get func(*File) *bool) bool { return choose(l, key, false, strconv.FormatBool, get) }
	rules := &gate.Rules{
		Preview:  l.mode(repository) == preview,
		Policies: l.policies(),
		Risk:     l.risk(),
		Guarded:  l.guarded(),
		Checks: gate.CheckRules{
			Kinds:       gather(l, "checks.kinds", kindRuleWords, func(f *File) []gate.KindRule { return f.checks.kinds }),
			Ignore:      choose(l, "checks.ignore", nil, listWords, func(f *File) *[]gate.Glob { return f.checks.ignore }),
			Issuers:     choose(l, "checks.issuers", nil, listWords, func(f *File) *[]string { return f.checks.issuers }),
			OnlyIssuers: flag("checks.only_issuers", func(f *File) *bool { return f.checks.onlyIssuers }),
		},
		Reviews: gate.ReviewRules{
			Security:          choose(l, "reviews.security", nil, listWords, func(f *File) *[]gate.Principal { return f.reviews.security }),
			AllowContributors: flag("reviews.allow_contributors", func(f *File) *bool { return f.reviews.allowContributors }),
			KeepIfUnchanged:   flag("reviews.keep_if_unchanged", func(f *File) *bool { return f.reviews.keepIfUnchanged }),
		},
		Agents: gather(l, "agents", asWritten, func(f *File) []string { return f.agents }),
		Override: gate.OverrideRules{
			By:          choose(l, "override.by", nil, listWords, func(f *File) *[]gate.Principal { return f.override.by }),
			AllowAuthor: flag("override.allow_author", func(f *File) *bool { return f.override.allowAuthor }),
		},
	}
	weakened := choose(l, "tests.weakened", reviewWeakened, asWritten, func(f *File) *weakenedMode { return f.tests.weakened })
	rules.Tests.OnlyShowWeakened = weakened == showWeakened
	again := choose(l, "merge_queue.require", nil, mergeQueueWords, func(f *File) *[]gate.Kind { return f.mergeQueue.require })
	rules.MergeQueue = gate.MergeQueueRules{Narrowed: again != nil, Require: again}
	if l.org != nil {
		layer := gate.Organisation
		if l.org.maySet == nil {
			layer = gate.BuiltIn
		}
		note(l, "repositories_may_set", layer, false, l.delegated(), listWords)
	}
	return rules
}

func (l *layering) mode(repository string) mode {
	chosen := choose(l, "mode", enforce, asWritten, func(f *File) *mode {
		switch {
		case f.enforceIn == nil:
			return f.mode
		case slices.ContainsFunc(f.enforceIn, func(g gate.Glob) bool { return g.MatchRepository(repository) }):
			return new(enforce)
		default:
			return new(preview)
		}
	})
	if l.org != nil && l.org.enforceIn != nil {
		note(l, "enforce_in", gate.Organisation, false, l.org.enforceIn, listWords)
	}
	return chosen
}

func (l *layering) policies() []gate.Policy {
	all := gather(l, "policies", policyWords, func(f *File) []gate.Policy { return f.policies })
	if slices.ContainsFunc(all, replacesBuiltIn) {
		return all
	}
	for _, policy := range builtInPolicies {
		note(l, "policies", gate.BuiltIn, false, policy, policyWords)
	}
	return append(all, builtInPolicies...)
}

func (l *layering) risk() gate.Risk {
	band, from := gate.BandNone, gate.BuiltIn
	l.each(func(f *File, layer gate.Layer) {
		if band.Higher(f.risk.Default) != band {
			band, from = f.risk.Default, layer
		}
	})
	note(l, "risk.default", from, false, band, asWritten)
	l.each(func(f *File, layer gate.Layer) {
		if f.risk.Default != "" && f.risk.Default != band {
			note(l, "risk.default", layer, true, f.risk.Default, asWritten)
		}
	})
	return gate.Risk{
		Default:  band,
		Human:    gather(l, "risk.human_review", triggerWords, func(f *File) []gate.Condition { return f.risk.Human }),
		Security: gather(l, "risk.security_review", triggerWords, func(f *File) []gate.Condition { return f.risk.Security }),
	}
}

// guarded keeps each list in a set of its own, so that a "!" in one cannot undo another.
func (l *layering) guarded() []*gate.PathSet {
	var sets []*gate.PathSet
	add := func(set *gate.PathSet, layer gate.Layer) {
		sets = append(sets, set)
		note(l, "guarded_paths", layer, false, set.Patterns(), listWords)
	}
	add(policyFiles, gate.BuiltIn)
	floor := l.org
	if floor == nil {
		floor = l.repo
	}
	if floor == nil || floor.guarded == nil {
		add(defaultGuarded, gate.BuiltIn)
	}
	l.each(func(f *File, layer gate.Layer) {
		if f.guarded != nil {
			add(f.guarded, layer)
		}
	})
	return sets
}
