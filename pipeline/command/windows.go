package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/madebook/madebook/pipeline/expr"
)

var windowsSyntax = sync.OnceValue(func() (patterns struct{ continuation, variable, assignment, keyword *regexp.Regexp }) {
	patterns.continuation = regexp.MustCompile("[`^] *\n|(?s)<#.*?#>")
	patterns.variable = regexp.MustCompile(`(?i)\$env:(\w+)|%(\w+)%`)
	patterns.assignment = regexp.MustCompile(`^\$\w+ *= *`)
	patterns.keyword = regexp.MustCompile(`(?i)^(?:[$#\[()"'0-9-]|::|` +
		`(?:if|else|elseif|for|foreach|while|try|catch|finally|param|function|switch|exit)\b)`)
	return patterns
})

// windowsScript reads PowerShell or a batch file line by line, since most lines are plain commands that a shell
// would read alike. In a step, only the status of the last program counts, unless the script looks at the others.
func (r *Reader) windowsScript(f *frame, text string, isStep bool) {
	if len(text) > MaxScriptBytes || !r.spend(f, len(text)/8) {
		r.unknown(f, []string{expr.Hole})
		return
	}
	patterns, lower := windowsSyntax(), strings.ToLower(text)
	checksStatus := strings.Contains(lower, "lastexitcode") || strings.Contains(lower, "errorlevel") ||
		strings.Contains(lower, "psnativecommand") || strings.Contains(lower, "$?")
	text = patterns.continuation.ReplaceAllString(text, " ")
	text = patterns.variable.ReplaceAllString(strings.ReplaceAll(text, `\`, "/"), "$${$1$2}")
	text = strings.ReplaceAll(text, "$PSScriptRoot", "$(dirname $0)")
	f.errexit, f.pipefail = true, true
	first, lastLine, hasBlocks := len(r.runs), len(r.runs), false
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(patterns.assignment.ReplaceAllString(strings.TrimSpace(line), ""), "@& ")
		line = strings.TrimPrefix(line, "call ")
		if opens, _, found := strings.Cut(line, "{ "); found && !strings.HasSuffix(opens, "$") {
			line, hasBlocks = strings.TrimSuffix(line[len(opens)+1:], "}"), true
		}
		if strings.HasPrefix(line, "}") || strings.HasSuffix(line, "{") {
			hasBlocks = true
			continue
		}
		if line = strings.TrimSpace(line); line == "" || patterns.keyword.MatchString(line) {
			continue
		}
		if !r.spend(f, 1) {
			r.unknown(f, []string{expr.Hole})
			return
		}
		start := len(r.runs)
		r.shell(f, line)
		r.dropCmdlets(start)
		f.ended = false
		if len(r.runs) > start && r.runs[start].Kind != "" {
			lastLine = start
		}
	}
	if isStep && !checksStatus && !hasBlocks {
		for i := first; i < lastLine; i++ {
			if r.runs[i].Flaw == "" {
				r.runs[i].Flaw = Swallowed
			}
		}
	}
}

// dropCmdlets drops PowerShell's own commands, such as Join-Path, from the runs from first on. Only Invoke runs others.
func (r *Reader) dropCmdlets(first int) {
	kept := slices.DeleteFunc(r.runs[first:], func(run Run) bool {
		verb, noun, _ := strings.Cut(run.Args[0], "-")
		capitalised := verb != strings.ToLower(verb) && noun != strings.ToLower(noun)
		return capitalised && verb != "Invoke" && !strings.ContainsAny(run.Args[0], "./ ")
	})
	r.runs = r.runs[:first+len(kept)]
}
