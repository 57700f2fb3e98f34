// Package testdiff notices when a change makes its own tests check less. It compares the files that the
// change touches, before and after, and uses no network, database or clock.
//
// One engine serves every language: lex.go makes tokens, parse.go finds the tests and what each checks,
// match.go pairs each test with what became of it, and compare.go says what was lost. What differs
// between languages and frameworks is data, in languages.go and vocabulary.go.
package testdiff

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/madebook/madebook/gate"
)

// Limits. A file that is past one is itself a finding.
const (
	MaxFileBytes = 16 << 20
	// MaxDepth is how deeply brackets and blocks may nest.
	MaxDepth = 200
	// maxPasses bounds how often, on average, a part of a file is looked at.
	maxPasses = 40
)

// MaxListed is how many findings are listed. The rest are counted.
const MaxListed = 200

// File is one file that a change touches.
type File struct {
	Before, After Version
}

// Version is a file on one side of a change.
type Version struct {
	// Path is empty on the side where the file does not exist.
	Path string
	// Text is needed only where Reads says so.
	Text string
	// Unreadable is set when the text is needed and cannot be had, as for a file that is too large.
	Unreadable bool
}

// Compare finds what a change does to its tests. It takes every file of the change, since a test may move.
func Compare(files []File) *gate.TestChanges {
	c := &comparison{dictionaries: map[*language]*dictionary{}}
	for _, file := range files {
		c.read(file)
	}
	c.compareTests()
	c.compareRunners()

	slices.SortStableFunc(c.findings, func(a, b gate.Weakening) int {
		return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Line, b.Line))
	})
	c.findings = slices.Compact(c.findings)
	listed := min(len(c.findings), MaxListed)
	return &gate.TestChanges{
		Weakenings: slices.Clone(c.findings[:listed]), Omitted: len(c.findings) - listed,
		ChangesCode: c.changesCode, ChangesTests: c.changesTests,
	}
}

// comparison is the state of one call of Compare.
type comparison struct {
	dictionaries map[*language]*dictionary
	// before and after are the test files, and runners the files that say how tests are run.
	before, after []*outline
	runners       []File

	gains
	findings                  []gate.Weakening
	changesCode, changesTests bool
}

func (c *comparison) report(finding gate.Weakening) { c.findings = append(c.findings, finding) }

func (c *comparison) read(file File) {
	path := cmp.Or(file.After.Path, file.Before.Path)
	if !Reads(file.Before.Path) && !Reads(file.After.Path) {
		c.changesCode = c.changesCode || isCode(file.After.Path)
		c.changesTests = c.changesTests || isUnreadTest(file.After.Path)
		return
	}
	if !file.Before.decode() || !file.After.decode() {
		c.report(gate.Weakening{Kind: gate.FileUnreadable, Path: path, Line: 1})
		return
	}
	if runnerFormatOf(file.Before.Path) != nil || runnerFormatOf(file.After.Path) != nil {
		c.runners = append(c.runners, file)
	}
	before, beforeOK := c.parse(file.Before)
	after, afterOK := c.parse(file.After)
	if !beforeOK || !afterOK {
		c.report(gate.Weakening{Kind: gate.FileUnreadable, Path: path, Line: 1})
		return
	}
	if before != nil {
		c.before = append(c.before, before)
	}
	if after != nil {
		c.after = append(c.after, after)
	}
	if before != nil && after != nil {
		pair(before.scopes[0], after.scopes[0])
	}
	onlyTestsChanged := after != nil && productCode(before) == productCode(after)
	if isCode(file.After.Path) && !onlyTestsChanged {
		c.changesCode = true
	}
}

// decode leaves plain text with plain line ends. It returns false for a file that is needed and cannot be read.
func (v *Version) decode() bool {
	if !Reads(v.Path) {
		return true
	}
	if v.Unreadable || len(v.Text) > MaxFileBytes {
		return false
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), v.Text)
	v.Text = strings.ReplaceAll(text, "\r\n", "\n")
	return err == nil
}

// parse gives nil for a file that holds no tests, and false for one that is past the limits.
func (c *comparison) parse(v Version) (*outline, bool) {
	l := testLanguage(v.Path)
	if l == nil {
		return nil, true
	}
	if c.dictionaries[l] == nil {
		c.dictionaries[l] = newDictionary(l)
	}
	parsed := parse(c.dictionaries[l], v.Path, v.Text)
	return parsed, parsed != nil
}

// productCode is a fingerprint of what is not test code, in a file that may hold both.
func productCode(o *outline) uint64 {
	if o == nil {
		return 0
	}
	var fingerprint uint64
	for _, s := range o.scopes {
		if !s.testCode {
			for _, part := range s.own(s.span) {
				fingerprint += o.fingerprint(part)
			}
		}
	}
	return fingerprint
}
