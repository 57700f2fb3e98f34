package config

import (
	"reflect"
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

// note records a setting; its words are worked out only for Explain.
func note[T any](l *layering, key string, layer gate.Layer, ignored bool, value T, words func(T) string) {
	if l.explaining {
		l.settings = append(l.settings, Setting{Key: key, Value: words(value), Layer: layer, Ignored: ignored})
	}
}

// each visits the files that are in force, the organisation's first.
func (l *layering) each(visit func(*File, gate.Layer)) {
	if l.org != nil {
		visit(l.org, gate.Organisation)
	}
	if l.repo != nil {
		visit(l.repo, gate.Repository)
	}
}

// delegates reports whether an organisation's repositories_may_set lists a key, or its section.
func (f *File) delegates(key string) bool {
	if f == nil {
		return false
	}
	section, _, _ := strings.Cut(key, ".")
	return slices.Contains(f.maySet, key) || slices.Contains(f.maySet, section)
}

// maySet reports whether the repository's value for a key has any effect.
func (l *layering) maySet(key string) bool { return !l.isFloor || l.org.delegates(key) }

func (l *layering) ignore(key string) {
	l.notices = append(l.notices, &gate.Reason{Code: gate.SettingIgnored, Name: key})
}

// setting is a key that has one value, whichever files set it.
type setting[T any] struct {
	key string
	// initial is the value where no file sets one.
	initial T
	words   func(T) string
	get     func(*File) *T
	// combine is for two files that both set it, where the organisation has neither reserved nor delegated it.
	combine func(org, repo T) T
}

func (s setting[T]) settle(l *layering) T {
	value, from := s.initial, gate.BuiltIn
	if l.org != nil && s.get(l.org) != nil {
		value, from = *s.get(l.org), gate.Organisation
	}
	if l.repo == nil || s.get(l.repo) == nil {
		note(l, s.key, from, false, value, s.words)
		return value
	}
	own := *s.get(l.repo)
	switch {
	case !l.maySet(s.key):
		note(l, s.key, from, false, value, s.words)
		note(l, s.key, gate.Repository, true, own, s.words)
		if !reflect.DeepEqual(own, value) {
			l.ignore(s.key)
		}
		return value
	case from == gate.BuiltIn:
		note(l, s.key, gate.Repository, false, own, s.words)
		return own
	case l.org.delegates(s.key):
		note(l, s.key, gate.Repository, false, own, s.words)
		note(l, s.key, gate.Organisation, true, value, s.words)
		return own
	default:
		note(l, s.key, gate.Organisation, false, value, s.words)
		note(l, s.key, gate.Repository, false, own, s.words)
		return s.combine(value, own)
	}
}

// list settles a list of names.
func list[T ~string](l *layering, key string, get func(*File) *[]T) []T {
	return setting[[]T]{key, nil, listWords[T], get, func(org, repo []T) []T { return slices.Concat(org, repo) }}.settle(l)
}

// allowance settles a switch that loosens the gate. Where both files set it, both must allow.
func (l *layering) allowance(key string, get func(*File) *bool) bool {
	return setting[bool]{key, false, strconv.FormatBool, get, func(org, repo bool) bool { return org && repo }}.settle(l)
}

// gather settles a list that every file adds to.
func gather[T any](l *layering, key string, words func(T) string, get func(*File) []T) []T {
	var all []T
	l.each(func(f *File, layer gate.Layer) {
		for _, item := range get(f) {
			note(l, key, layer, false, item, words)
			all = append(all, item)
		}
	})
	return all
}

// examplesOf makes up a file for each pattern of a set, to see whether another list would unguard any.
func examplesOf(set *gate.PathSet) *gate.Files {
	var paths []string
	for _, pattern := range set.Patterns() {
		path := strings.TrimPrefix(strings.ReplaceAll(pattern, "*", "a"), "/")
		if strings.HasSuffix(path, "/") {
			path += "a.yml"
		}
		paths = append(paths, path)
	}
	return gate.NewFiles(paths)
}
