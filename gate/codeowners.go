package gate

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
)

// MaxCodeOwnersBytes is the size from which GitHub ignores a CODEOWNERS file.
const MaxCodeOwnersBytes = 3 << 20

// CodeOwners is a CODEOWNERS file, read by GitHub's rules. It is immutable; nil is no file.
//
// https://docs.github.com/en/repositories/managing-your-repositorys-settings-and-features/customizing-your-repository/about-code-owners
type CodeOwners struct {
	lines []ownersLine
	// sets holds each distinct set of owners once, sorted, in order of first appearance.
	sets    [][]Principal
	problem *Reason
	// malformed are the numbers of the lines that were skipped.
	malformed []int
}

type ownersLine struct {
	pattern pathPattern
	// set is a place in CodeOwners.sets, or nobody.
	set int
}

const nobody = -1

// OwnedFiles are changed files that any one of Owners may approve.
// An owner given by e-mail is a Principal that holds the address, unless that spells out a login.
type OwnedFiles struct {
	Owners []Principal
	Paths  []string
}

var (
	ownerForm  = regexp.MustCompile(`^(@[\w-]+(/[\w.-]+)?|[\w.%+'-]+@[\w-]+(\.[\w-]+)+)$`)
	lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	// privateAddress is the address that GitHub gives every account.
	privateAddress = regexp.MustCompile(`(?i)^(?:\d+\+)?([\w-]+)@users\.noreply\.github\.com$`)
	// unsupportedOwnersPattern is .gitignore syntax that GitHub does not take here.
	unsupportedOwnersPattern = regexp.MustCompile(`^!|^\\#|(^|[^\\])[\[\]]|\*\*\*`)
)

// ParseCodeOwners reads a CODEOWNERS file. Like GitHub, it skips malformed lines.
func ParseCodeOwners(text []byte) *CodeOwners {
	switch {
	case len(text) >= MaxCodeOwnersBytes:
		return &CodeOwners{problem: Because(CodeOwnersTooLarge)}
	case bytes.IndexByte(text, 0) >= 0:
		return &CodeOwners{problem: Because(CodeOwnersNotText)}
	}
	c, places := &CodeOwners{}, map[string]int{}
	number := 0
	for line := range strings.Lines(lineBreaks.Replace(strings.TrimPrefix(string(text), "\uFEFF"))) {
		number++
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		pattern, owners, ok := readOwnersLine(line)
		if !ok {
			c.malformed = append(c.malformed, number)
			continue
		}
		key := strings.Join(owners, " ")
		set, seen := places[key]
		if len(owners) == 0 {
			set = nobody
		} else if !seen {
			set = len(c.sets)
			places[key] = set
			principals := make([]Principal, len(owners))
			for i, owner := range owners {
				principals[i] = Principal(owner)
			}
			c.sets = append(c.sets, principals)
		}
		c.lines = append(c.lines, ownersLine{pattern, set})
	}
	return c
}

func readOwnersLine(line string) (pattern pathPattern, owners []string, ok bool) {
	end := 0
	for ; end < len(line) && line[end] != ' ' && line[end] != '\t'; end++ {
		if line[end] == '\\' && end+1 < len(line) {
			end++
		}
	}
	text := line[:end]
	if unsupportedOwnersPattern.MatchString(text) {
		return pattern, nil, false
	}
	names, _, _ := strings.Cut(line[end:], "#")
	for name := range strings.FieldsSeq(names) {
		if !ownerForm.MatchString(name) {
			return pattern, nil, false
		}
		owners = append(owners, string(NewPrincipal(privateAddress.ReplaceAllString(name, "$1"))))
	}
	slices.Sort(owners)
	pattern, ok = compilePattern(text)
	// Unlike in .gitignore, "docs/*" stops at the files directly in docs.
	pattern.filesOnly = strings.HasSuffix(text, "/*")
	return pattern, slices.Compact(owners), ok
}

// Problem says why the whole file is unusable, and is nil if it is not. Such
// a file names no owners, which must not be taken to mean that none are needed.
func (c *CodeOwners) Problem() *Reason {
	if c == nil {
		return nil
	}
	return c.problem
}

// mostLinesNamed is how many malformed lines a report names.
const mostLinesNamed = 5

// Flaws names what keeps a usable file from meaning what its writer meant: malformed lines, or no owner at all.
func (c *CodeOwners) Flaws() []*Reason {
	if c == nil || c.problem != nil {
		return nil
	}
	var flaws []*Reason
	for _, line := range c.malformed[:min(len(c.malformed), mostLinesNamed)] {
		flaws = append(flaws, &Reason{Code: CodeOwnersLineMalformed, Count: line})
	}
	if len(flaws) == 0 && len(c.sets) == 0 {
		flaws = append(flaws, Because(CodeOwnersEmpty))
	}
	return flaws
}

// Groups gathers the files by their set of owners, in order of each group's
// first path. The last line that matches a file decides; unowned files are left out.
func (c *CodeOwners) Groups(files *Files) []OwnedFiles {
	if c == nil {
		return nil
	}
	var groups []OwnedFiles
	places := map[int]int{}
	for file, line := range c.decidingLines(files) {
		if line == nil || line.set == nobody {
			continue
		}
		place, seen := places[line.set]
		if !seen {
			place = len(groups)
			places[line.set] = place
			groups = append(groups, OwnedFiles{Owners: slices.Clone(c.sets[line.set])})
		}
		groups[place].Paths = append(groups[place].Paths, files.Paths()[file])
	}
	return groups
}

// decidingLines gives each file the last line that matches it, or nil.
func (c *CodeOwners) decidingLines(files *Files) []*ownersLine {
	deciding := make([]*ownersLine, len(files.Paths()))
	undecided := len(deciding)
	for i := len(c.lines) - 1; i >= 0 && undecided > 0; i-- {
		for first, last := range files.matching(&c.lines[i].pattern) {
			for file := first; file < last; file++ {
				if deciding[file] == nil {
					deciding[file] = &c.lines[i]
					undecided--
				}
			}
		}
	}
	return deciding
}

// AllOwners lists each distinct set of owners, for a change whose files are not
// all known. The caller must not change the lists.
func (c *CodeOwners) AllOwners() [][]Principal {
	if c == nil {
		return nil
	}
	return c.sets
}
