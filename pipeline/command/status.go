package command

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxNesting bounds a script's syntax tree, in which each link of a chain of && is two levels.
const maxNesting = 400

// shellScript is a parsed script, with what it does about failures that it has caught.
type shellScript struct {
	statements []*syntax.Stmt
	// lastFailure and lastWait are the offsets of the last statement that can fail the script on
	// purpose, and of the last that waits for a given process. They are zero if there is none.
	lastFailure, lastWait uint
	readsPipeStatus       bool
	// lastMention is the offset at which each word, such as a variable's name, last stands.
	lastMention map[string]uint
}

func parseShell(text string) *shellScript {
	const mostBrackets = 4000
	if len(text) > MaxScriptBytes || strings.Count(text, "(")+strings.Count(text, "{") > mostBrackets {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(text), "")
	if err != nil {
		return nil
	}
	script := &shellScript{statements: file.Stmts, readsPipeStatus: strings.Contains(text, "PIPESTATUS")}
	script.lastMention = map[string]uint{}
	depth, tooDeep := 0, false
	syntax.Walk(file, func(node syntax.Node) bool {
		if node == nil {
			depth--
			return true
		}
		if tooDeep = tooDeep || depth > maxNesting; tooDeep {
			return false
		}
		depth++
		if word, isWord := node.(*syntax.Lit); isWord {
			script.lastMention[word.Value] = max(script.lastMention[word.Value], word.Pos().Offset())
		}
		if call, isCall := node.(*syntax.CallExpr); isCall {
			if fails(call) {
				script.lastFailure = call.End().Offset()
			} else if callee(call) == "wait" && len(call.Args) > 1 {
				script.lastWait = call.End().Offset()
			}
		}
		return true
	})
	if tooDeep {
		return nil
	}
	if n := len(file.Stmts); n > 0 && isQuestion(file.Stmts[n-1]) {
		// As in a script that ends with [ "$status" = 0 ].
		script.lastFailure = file.Stmts[n-1].End().Offset()
	}
	return script
}

// CanFail reports whether a script has a statement whose purpose is to fail it, such as "exit 1".
func (r *Reader) CanFail(text string) bool {
	script := remember(r, "shell", text, func() *shellScript { return parseShell(text) })
	return script != nil && script.lastFailure > 0
}

func callee(command syntax.Command) string {
	if call, isCall := command.(*syntax.CallExpr); isCall && len(call.Args) > 0 {
		return call.Args[0].Lit()
	}
	return ""
}

// fails reports whether a command is false, or an exit with a status that may not be zero.
func fails(call *syntax.CallExpr) bool {
	switch callee(call) {
	case "false":
		return true
	case "exit", "return":
		return len(call.Args) > 1 && call.Args[1].Lit() != "0"
	default:
		return false
	}
}

// isQuestion reports whether a statement is run for its answer, and not for its effect.
func isQuestion(statement *syntax.Stmt) bool {
	switch command := statement.Cmd.(type) {
	case *syntax.TestClause, *syntax.ArithmCmd:
		return true
	case *syntax.BinaryCmd:
		return isQuestion(command.Y)
	default:
		return slices.Contains([]string{"[", "test", "grep", "command", "which", "type"}, callee(command))
	}
}

// judgesOutput reports whether the end of a pipe is a formatter that fails when the tests that it reads do.
func judgesOutput(last *syntax.Stmt) bool {
	return contains(last, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if !isWord {
			return false
		}
		name := programName(word.Lit())
		judges := []string{"tparse", "gotestfmt", "-set-exit-code", "faucet", "cs2pr"}
		return strings.HasPrefix(name, "tap-") || slices.Contains(judges, name)
	})
}

// contains looks through the start of a piece of script, which is as far as the handling of a failure goes.
func contains(root syntax.Node, wanted func(syntax.Node) bool) bool {
	found, left := false, 500
	syntax.Walk(root, func(node syntax.Node) bool {
		if left--; !found && node != nil && left > 0 {
			found = wanted(node)
		}
		return !found && left > 0
	})
	return found
}

func (s *shellScript) failsAfter(node syntax.Node) bool { return s.lastFailure > node.Pos().Offset() }

func (s *shellScript) waitsAfter(node syntax.Node) bool { return s.lastWait > node.Pos().Offset() }

// passesOnStatus reports whether a statement acts on the status of the one before it: "status=$?", or a bare "exit".
func (s *shellScript) passesOnStatus(next *syntax.Stmt) bool {
	if call, isCall := next.Cmd.(*syntax.CallExpr); isCall && len(call.Args) == 1 {
		if name := callee(call); name == "exit" || name == "return" {
			return true
		}
	}
	onlyPrints := slices.Contains([]string{"echo", "printf"}, callee(next.Cmd)) && len(next.Redirs) == 0
	return !onlyPrints && s.failsAfter(next) && readsStatus(next)
}

func readsStatus(statement *syntax.Stmt) bool {
	return contains(statement, func(node syntax.Node) bool {
		param, isParam := node.(*syntax.ParamExp)
		if !isParam || param.Param == nil {
			return false
		}
		return param.Param.Value == "?" || param.Param.Value == "PIPESTATUS"
	})
}

// leavesOnSuccess recognises the right side of "pytest && break" in a loop that fails once it runs out of tries.
func (s *shellScript) leavesOnSuccess(right *syntax.Stmt) bool {
	return s.failsAfter(right) && contains(right, func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		return isCall && slices.Contains([]string{"break", "exit", "return"}, callee(call))
	})
}

// handlesFailure reports whether what runs after a failure fails the script, or notes the failure for later.
func (f *frame) handlesFailure(handler *syntax.Stmt) bool {
	if name := callee(handler.Cmd); name == "exit" || name == "return" {
		call := handler.Cmd.(*syntax.CallExpr)
		return len(call.Args) == 1 || fails(call)
	}
	if _, counts := handler.Cmd.(*syntax.ArithmCmd); isQuestion(handler) && !counts {
		// As in: pytest || [ $? = 5 ]. Any other answer can pass the script when tests have failed.
		return readsStatus(handler)
	}
	isFailure := func(node syntax.Node) bool {
		call, isCall := node.(*syntax.CallExpr)
		return isCall && fails(call)
	}
	return contains(handler, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Assign:
			readLater := node.Name != nil && f.script.lastMention[node.Name.Value] > node.End().Offset()
			return readLater && f.script.failsAfter(node)
		case *syntax.ArithmCmd, *syntax.LetClause:
			return f.script.failsAfter(node)
		case *syntax.ParamExp:
			return node.Param != nil && node.Param.Value == "?" && f.script.failsAfter(node)
		case *syntax.CallExpr:
			if body := f.functions[callee(node)]; body != nil {
				return contains(body, isFailure)
			}
		}
		return isFailure(node)
	})
}

// actsOnFailure reports whether the script fails when the condition of an "if" does.
func (f *frame) actsOnFailure(clause *syntax.IfClause, condition *syntax.Stmt) bool {
	onSuccess, onFailure := clause.Then, []*syntax.Stmt(nil)
	if clause.Else != nil {
		onFailure = []*syntax.Stmt{{Cmd: clause.Else}}
	}
	if condition.Negated {
		onSuccess, onFailure = onFailure, onSuccess
	}
	return slices.ContainsFunc(onFailure, f.handlesFailure) || slices.ContainsFunc(onSuccess, f.script.leavesOnSuccess)
}

// trap notes what a handler does to the script's status: one for ERR may stop it, and either may make it succeed.
func (f *frame) trap(handler string, signals []string) {
	script := parseShell(handler)
	if script == nil || len(script.statements) == 0 {
		return
	}
	last := script.statements[len(script.statements)-1]
	if body := f.functions[callee(last.Cmd)]; body != nil {
		last = body
		if block, isBlock := body.Cmd.(*syntax.Block); isBlock && len(block.Stmts) > 0 {
			last = block.Stmts[len(block.Stmts)-1]
		}
	}
	onError, name := slices.Contains(signals, "ERR"), callee(last.Cmd)
	if call, _ := last.Cmd.(*syntax.CallExpr); name == "exit" && len(call.Args) > 1 && !fails(call) {
		f.alwaysSucceeds = onError || slices.Contains(signals, "EXIT")
	}
	if onlyPrints := name == "echo" || name == "printf"; onError && !onlyPrints {
		f.errexit = true
	}
}
