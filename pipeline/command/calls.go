package command

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/madebook/madebook/pipeline/expr"
)

func (r *Reader) assign(f *frame, assignments []*syntax.Assign) {
	for _, assignment := range assignments {
		if assignment.Name == nil || assignment.Naked {
			continue
		}
		value := r.word(f, assignment.Value)
		if assignment.Array != nil {
			for _, element := range assignment.Array.Elems {
				value += " " + r.word(f, element.Value)
			}
		}
		if assignment.Append {
			value = f.vars[assignment.Name.Value] + value
		}
		if len(value) > maxValueBytes {
			value = expr.Hole
		}
		f.vars[assignment.Name.Value] = value
	}
}

func (r *Reader) call(f *frame, call *syntax.CallExpr, at position) expr.Truth {
	stopsScript := f.errexit && !at.tested
	if noticed := at.last || stopsScript; !noticed || f.alwaysSucceeds {
		f = f.flawed(Swallowed)
	}
	if len(call.Args) == 0 {
		r.assign(f, call.Assigns)
		return expr.Maybe
	}
	args := r.commandLine(f.flawed(Swallowed), call.Args)
	if len(args) == 0 {
		return expr.Maybe
	}
	if body := f.functions[args[0]]; body != nil {
		r.function(f, body, args, at)
		return expr.Maybe
	}
	if succeeds, isBuiltin := r.builtin(f, args); isBuiltin {
		return succeeds
	}
	if len(call.Assigns) > 0 {
		f = f.process()
		r.assign(f, call.Assigns)
	}
	r.exec(f, args)
	return expr.Maybe
}

func (r *Reader) function(f *frame, body *syntax.Stmt, args []string, at position) {
	inner, outerArgs := *f, f.args
	inner.depth++
	f.args = args
	r.task(f, "function "+strings.Join(args, " "), args[0], func() { r.statement(&inner, body, at) })
	f.args, f.returned = outerArgs, false
}

func (r *Reader) builtin(f *frame, args []string) (succeeds expr.Truth, isBuiltin bool) {
	switch rest := args[1:]; args[0] {
	case "true", ":":
		return expr.Yes, true
	case "false":
		return expr.No, true
	case "[", "test":
		return testArguments(slices.DeleteFunc(rest, func(arg string) bool { return arg == "]" })), true
	case "exit":
		f.ended, f.passed = true, slices.Equal(rest, []string{"0"})
	case "return":
		f.returned = true
	case "set":
		f.setOptions(rest)
	case "trap":
		if len(rest) > 1 {
			f.trap(rest[0], rest[1:])
		}
	case "shift":
		count, err := strconv.Atoi(strings.Join(rest, ""))
		if err != nil {
			count = 1
		}
		if 0 < count && count < len(f.args) {
			f.args = slices.Concat(f.args[:1], f.args[1+count:])
		}
	case "read", "getopts":
		for _, name := range rest {
			f.vars[name] = expr.Hole
		}
	case "cd", "pushd", "Set-Location", "Push-Location":
		if len(rest) > 0 {
			target := rest[len(rest)-1]
			if target == "-" {
				target = f.vars["OLDPWD"]
			}
			f.vars["OLDPWD"], f.dir = f.dir, resolve(f.dir, target)
		}
	case "popd", "Pop-Location":
		f.dir = resolve(f.dir, f.vars["OLDPWD"])
	case "eval":
		inner := *f
		inner.depth++
		r.shell(&inner, strings.Join(rest, " "))
	case "source", ".":
		r.source(f, args)
	default:
		return expr.Maybe, false
	}
	return expr.Maybe, true
}
