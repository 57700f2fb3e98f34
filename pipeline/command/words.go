package command

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// maxValueBytes bounds a word or a variable, which can otherwise double with each line.
const maxValueBytes = 8 << 10

// wordBreak separates the fields of a word while it is being expanded.
const wordBreak = "\x00"

// word expands a word to one text. What is not known becomes a hole.
func (r *Reader) word(f *frame, word *syntax.Word) string {
	if word == nil {
		return ""
	}
	return strings.ReplaceAll(r.expand(f, word.Parts, true), wordBreak, " ")
}

// fields expands words to arguments.
func (r *Reader) fields(f *frame, words []*syntax.Word) []string {
	var fields []string
	for _, word := range words {
		if len(fields) >= maxArgs {
			break
		}
		text := r.expand(f, word.Parts, false)
		quoted, isQuoted := word.Parts[0].(*syntax.DblQuoted)
		_, isLiteral := word.Parts[0].(*syntax.SglQuoted)
		if isQuoted && !slices.ContainsFunc(quoted.Parts, isList) {
			isLiteral = true
		}
		if text == "" && isLiteral {
			fields = append(fields, "")
		}
		fields = append(fields, strings.FieldsFunc(text, func(r rune) bool { return r == 0 })...)
	}
	r.Work += len(fields) / 4
	return fields[:min(len(fields), maxArgs)]
}

// commandLine is fields, but takes an unknown program in a variable, such as $PYTHON, to be what that is called.
func (r *Reader) commandLine(f *frame, words []*syntax.Word) []string {
	args := r.fields(f, words)
	if len(args) == 0 || !expr.HasHole(path.Base(args[0])) {
		return args
	}
	contains(words[0], func(node syntax.Node) bool {
		param, isParam := node.(*syntax.ParamExp)
		if isParam && param.Param != nil {
			name := strings.ReplaceAll(strings.ToLower(param.Param.Value), "_", "-")
			for _, suffix := range []string{"-bin", "-cmd", "-exe", "-path", "-binary", "-command"} {
				name = strings.TrimSuffix(name, suffix)
			}
			if isProgram(name) {
				args[0] = name
			}
		}
		return isParam
	})
	return args
}

func isList(part syntax.WordPart) bool {
	param, isParam := part.(*syntax.ParamExp)
	if !isParam || param.Param == nil {
		return false
	}
	return param.Param.Value == "@" || param.Index != nil
}

func (r *Reader) expand(f *frame, parts []syntax.WordPart, quoted bool) string {
	var text strings.Builder
	for _, part := range parts {
		value, splits := expr.Hole, !quoted
		switch part := part.(type) {
		case *syntax.Lit:
			value, splits = part.Value, false
			if !quoted {
				value = unescape(value)
			}
		case *syntax.SglQuoted:
			value, splits = part.Value, false
		case *syntax.DblQuoted:
			value, splits = strings.ReplaceAll(r.expand(f, part.Parts, true), `\"`, `"`), false
		case *syntax.ParamExp:
			value, splits = r.parameter(f, part), splits || part.Index != nil
		case *syntax.CmdSubst:
			value = r.substitute(f, part)
		}
		if splits {
			value = strings.Map(breakAtSpace, value)
		}
		if text.WriteString(value); text.Len() > maxValueBytes {
			return expr.Hole
		}
	}
	r.Work += text.Len() / bytesPerCommand
	return text.String()
}

func breakAtSpace(r rune) rune {
	if r == ' ' || r == '\t' || r == '\n' {
		return 0
	}
	return r
}

// unescape drops the backslash before a sign. One before a letter is more likely part of a Windows path.
func unescape(text string) string {
	for _, sign := range []string{`"`, `'`, `$`, ` `, `;`, `(`, `)`, `*`} {
		text = strings.ReplaceAll(text, `\`+sign, sign)
	}
	return text
}

func (s *shellState) positional() []string { return s.args[min(1, len(s.args)):] }

func (s *shellState) variable(name string) (value string, set bool) {
	if n, err := strconv.Atoi(name); err == nil {
		if n < len(s.args) {
			return s.args[n], true
		}
		return "", true
	}
	switch name {
	case "@", "*":
		return strings.Join(s.positional(), wordBreak), true
	case "#":
		return strconv.Itoa(len(s.positional())), true
	case "BASH_SOURCE":
		return s.variable("0")
	case "PWD":
		return s.dir, true
	}
	if value, set = s.vars[name]; !set {
		return expr.Hole, false
	}
	return value, true
}

func (r *Reader) parameter(f *frame, param *syntax.ParamExp) string {
	transformed := param.Length || param.Excl || param.Slice != nil || param.Repl != nil
	if param.Param == nil || transformed {
		return expr.Hole
	}
	value, set := f.variable(param.Param.Value)
	if param.Exp == nil {
		return value
	}
	switch param.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull, syntax.AssignUnset, syntax.AssignUnsetOrNull:
		// A variable that no definition sets most likely has its default.
		if !set || value == "" {
			value = r.word(f, param.Exp.Word)
		}
		if param.Exp.Op == syntax.AssignUnset || param.Exp.Op == syntax.AssignUnsetOrNull {
			f.vars[param.Param.Value] = value
		}
		return value
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		return value
	case syntax.RemSmallSuffix:
		if r.word(f, param.Exp.Word) == "/*" {
			return path.Dir(value)
		}
	}
	return expr.Hole
}

// substitute works out the few command substitutions by which scripts find their files and programs.
func (r *Reader) substitute(f *frame, substitution *syntax.CmdSubst) string {
	inner := f.subshell()
	inner.depth++
	if len(substitution.Stmts) == 0 || !r.spend(inner, 1) {
		return expr.Hole
	}
	last := substitution.Stmts[len(substitution.Stmts)-1]
	if call, isCall := last.Cmd.(*syntax.CallExpr); isCall && len(substitution.Stmts) == 1 {
		switch callee(call) {
		case "dirname", "realpath", "readlink", "which", "command", "git":
			return locate(f.dir, r.fields(inner, call.Args))
		}
	}
	// Checks count here too, as in output=$(go test), but a name is no guide: $(list-tests) computes a value.
	first := len(r.runs)
	r.statements(inner, substitution.Stmts, position{last: true})
	for i := first; i < len(r.runs); i++ {
		if run := &r.runs[i]; run.Guessed {
			run.Forget()
		}
		if !slices.ContainsFunc(r.runs[i].Args, mentionsTests) {
			markIncidental(r.runs[i : i+1])
		}
	}
	if chain, isChain := last.Cmd.(*syntax.BinaryCmd); isChain {
		last = chain.Y
	}
	if callee(last.Cmd) == "pwd" {
		return inner.dir
	}
	return expr.Hole
}

func locate(dir string, args []string) string {
	switch last := args[len(args)-1]; {
	case last == "--show-toplevel":
		return Workspace
	case args[0] == "git", expr.HasHole(last):
		return expr.Hole
	case args[0] == "dirname":
		return path.Dir(last)
	case args[0] == "which", args[0] == "command":
		return last
	default:
		return resolve(dir, last)
	}
}

// test decides a [[ ]] condition.
func (r *Reader) test(f *frame, condition syntax.TestExpr) expr.Truth {
	operand := func(side syntax.TestExpr) string {
		if word, isWord := side.(*syntax.Word); isWord {
			return r.word(f, word)
		}
		return expr.Hole
	}
	switch condition := condition.(type) {
	case *syntax.ParenTest:
		return r.test(f, condition.X)
	case *syntax.UnaryTest:
		if condition.Op == syntax.TsNot {
			return r.test(f, condition.X).Not()
		}
		return testArguments([]string{condition.Op.String(), operand(condition.X)})
	case *syntax.BinaryTest:
		switch condition.Op {
		case syntax.AndTest:
			return min(r.test(f, condition.X), r.test(f, condition.Y))
		case syntax.OrTest:
			return max(r.test(f, condition.X), r.test(f, condition.Y))
		default:
			return testArguments([]string{operand(condition.X), condition.Op.String(), operand(condition.Y)})
		}
	default:
		return testArguments([]string{operand(condition)})
	}
}

// testArguments decides a [ ] condition on texts and numbers. One on files is not known.
func testArguments(args []string) expr.Truth {
	switch {
	case slices.ContainsFunc(args, expr.HasHole):
		return expr.Maybe
	case len(args) > 1 && args[0] == "!":
		return testArguments(args[1:]).Not()
	case len(args) == 1:
		return expr.Is(args[0] != "")
	case len(args) == 2 && args[0] == "-n":
		return expr.Is(args[1] != "")
	case len(args) == 2 && args[0] == "-z":
		return expr.Is(args[1] == "")
	case len(args) != 3:
		return expr.Maybe
	case args[1] == "=", args[1] == "==":
		return matchPattern(args[2], args[0])
	case args[1] == "!=":
		return matchPattern(args[2], args[0]).Not()
	}
	left, leftErr := strconv.Atoi(args[0])
	right, rightErr := strconv.Atoi(args[2])
	holds, isComparison := map[string]bool{
		"-eq": left == right, "-ne": left != right, "-lt": left < right,
		"-le": left <= right, "-gt": left > right, "-ge": left >= right,
	}[args[1]]
	if leftErr != nil || rightErr != nil || !isComparison {
		return expr.Maybe
	}
	return expr.Is(holds)
}

func matchPattern(pattern, text string) expr.Truth {
	const longest = 256
	switch {
	case pattern == "*":
		return expr.Yes
	case expr.HasHole(pattern + text), strings.ContainsAny(pattern, "[("), len(pattern) > longest:
		return expr.Maybe
	default:
		return expr.Is(gate.Glob(pattern).Match(text))
	}
}

// quote writes arguments so that a shell reads them back.
func quote(args []string) string {
	var text strings.Builder
	for _, arg := range args {
		text.WriteString(" '" + strings.ReplaceAll(arg, "'", `'"'"'`) + "'")
	}
	return text.String()
}
