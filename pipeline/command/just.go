package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/madebook/madebook/pipeline/expr"
)

var justfileNames = []string{"justfile", "Justfile", ".justfile"}

type justfile struct {
	recipes map[string]*justRecipe
	vars    map[string]string
	first   string
	// shell is the line that sets the shell, whose options may include pipefail.
	shell string
}

type justRecipe struct {
	// parameters are as written: "name", "name=default" or "*name".
	parameters []string
	// needs are each a recipe and its arguments.
	needs [][]string
	lines []string
}

func parseJustfile(text string) *justfile {
	parsed := &justfile{recipes: map[string]*justRecipe{}, vars: map[string]string{}}
	current, otherSystem := &justRecipe{}, false
	for line := range strings.Lines(strings.ReplaceAll(text, "\\\n", " ")) {
		code := strings.TrimSpace(line)
		left, right, _ := strings.Cut(code, ":")
		head := strings.Fields(strings.TrimPrefix(left, "@"))
		switch value, assigns := strings.CutPrefix(right, "="); {
		case code == "":
		case line[0] == ' ', line[0] == '\t':
			current.lines = append(current.lines, code)
		case code[0] == '[':
			otherSystem = otherSystem || code == "[windows]"
		case code[0] == '#', len(head) == 0, !strings.Contains(code, ":"):
		case assigns && head[0] == "set":
			parsed.shell += value
		case assigns && head[0] == "alias":
			parsed.recipes[head[len(head)-1]] = &justRecipe{needs: [][]string{{strings.TrimSpace(value)}}}
		case assigns:
			current = &justRecipe{}
			parsed.vars[head[len(head)-1]] = justValue(value)
		default:
			current = &justRecipe{parameters: head[1:], needs: justNeeds(right)}
			if parsed.recipes[head[0]] == nil || !otherSystem {
				parsed.recipes[head[0]] = current
			}
			if otherSystem = false; parsed.first == "" {
				parsed.first = head[0]
			}
		}
	}
	return parsed
}

// justValue reads a quoted text, or the default in env("NAME", "default"). Anything else is unknown.
func justValue(code string) string {
	code = strings.TrimSpace(code)
	texts := quotedTexts(code)
	switch {
	case len(texts) == 1 && len(code) == len(texts[0])+2:
		return texts[0]
	case len(texts) == 2 && strings.HasPrefix(code, "env"):
		return texts[1]
	case strings.Contains(code, "just_executable()"):
		return "just"
	default:
		return expr.Hole
	}
}

func justNeeds(code string) [][]string {
	code, _, _ = strings.Cut(code, "#")
	var needs [][]string
	inBrackets := false
	for word := range strings.FieldsSeq(strings.ReplaceAll(code, "&&", " ")) {
		if inBrackets {
			needs[len(needs)-1] = append(needs[len(needs)-1], justValue(strings.TrimRight(word, ")")))
		} else {
			needs, inBrackets = append(needs, []string{strings.Trim(word, "()")}), word[0] == '('
		}
		inBrackets = inBrackets && !strings.HasSuffix(word, ")")
	}
	return needs
}

func (r *Reader) just(f *frame, args []string) bool {
	words, names := args[1:], justfileNames
	isSetting := func(word string) bool { return strings.HasPrefix(word, "-") || strings.Contains(word, "=") }
	for len(words) > 0 && isSetting(words[0]) {
		if slices.Contains([]string{"-f", "--justfile"}, words[0]) && len(words) > 1 {
			words, names = words[1:], words[1:2]
		}
		words = words[1:]
	}
	parsed := load(r, "just", f.dir, names, parseJustfile)
	if parsed == nil && f.dir != r.checkout {
		// Just looks in the folders above, and runs there.
		f = f.in(r.checkout)
		parsed = load(r, "just", f.dir, names, parseJustfile)
	}
	if parsed == nil {
		return r.namedTasks(f, args)
	}
	if len(words) == 0 {
		words = []string{parsed.first}
	}
	for len(words) > 0 {
		words = r.justRecipe(f, parsed, words)
	}
	return true
}

// justRecipe follows the recipe words[0], and returns the words that its parameters have not taken.
func (r *Reader) justRecipe(f *frame, parsed *justfile, words []string) []string {
	name, recipe := words[0], parsed.recipes[words[0]]
	if recipe == nil || !r.spend(f, 1+len(parsed.vars)/16+len(recipe.parameters)+len(recipe.needs)+len(recipe.lines)) {
		r.unknown(f, append([]string{"just"}, words...), strings.Join(words, " "))
		return nil
	}
	inner, vars := f.process(), maps.Clone(parsed.vars)
	vars["just_executable()"] = "just"
	inner.args, words = words, words[1:]
	for _, parameter := range recipe.parameters {
		variable, fallback, _ := strings.Cut(strings.TrimLeft(parameter, "$*+"), "=")
		taken := min(1, len(words))
		if strings.ContainsAny(parameter[:1], "*+") {
			taken = len(words)
		}
		if vars[variable] = strings.Trim(fallback, `"'`); taken > 0 {
			vars[variable], words = strings.Join(words[:taken], " "), words[taken:]
		}
	}
	r.task(inner, "just "+name, name, func() {
		for _, need := range recipe.needs {
			r.justRecipe(inner, parsed, need)
		}
		lines := recipe.lines
		if len(lines) > 0 && strings.HasPrefix(lines[0], "#!") {
			inner.setOptions(strings.Fields(lines[0]))
			r.shell(inner, fillBraces(strings.Join(lines, "\n"), vars))
			return
		}
		for _, line := range lines {
			shell := inner.process()
			shell.args, shell.pipefail = inner.args, strings.Contains(parsed.shell, "pipefail")
			if strings.HasPrefix(strings.TrimPrefix(line, "@"), "-") {
				shell = shell.flawed(Swallowed)
			}
			r.shell(shell, fillBraces(strings.TrimLeft(line, "@-"), vars))
		}
	})
	return words
}

// fillBraces replaces each {{ name }} or {{ .name }}. Anything else in such braces is unknown.
func fillBraces(text string, vars map[string]string) string {
	var out strings.Builder
	for out.Len() <= expr.MaxTextBytes {
		before, rest, _ := strings.Cut(text, "{{")
		inside, after, closed := strings.Cut(rest, "}}")
		if out.WriteString(before); !closed {
			return out.String()
		}
		value, set := vars[strings.Trim(inside, " .-")]
		if text = after; !set {
			value = expr.Hole
		}
		out.WriteString(value)
	}
	return expr.Hole
}
