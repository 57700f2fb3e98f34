package command

import (
	"maps"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/expr"
)

// shellState is what one statement leaves for the next.
type shellState struct {
	dir  string
	vars map[string]string
	// args are $0, $1 and so on.
	args              []string
	errexit, pipefail bool
	// alwaysSucceeds is set by a trap that exits with zero.
	alwaysSucceeds bool
	functions      map[string]*syntax.Stmt
	script         *shellScript
	// ended is set once the script, or with returned the function, has certainly come to its end.
	ended, returned bool
	// passed is set when it ended with success, and mayHavePassed once a step's own script may have.
	passed, mayHavePassed bool
}

func (s *shellState) setOptions(args []string) {
	on := true
	for _, arg := range args {
		isOption := strings.HasPrefix(arg, "-") || strings.HasPrefix(arg, "+")
		switch {
		case arg == "pipefail":
			s.pipefail = on
		case arg == "errexit":
			s.errexit = on
		case isOption && !strings.HasPrefix(arg, "--"):
			if on = arg[0] == '-'; strings.Contains(arg, "e") {
				s.errexit = on
			}
		}
	}
}

// position says what becomes of a statement's status.
type position struct {
	// last is set when the status becomes that of the script, or is otherwise acted on.
	last bool
	// tested is set where "set -e" does not apply, such as on the left of &&.
	tested bool
}

// shell follows a script in the frame's own process.
func (r *Reader) shell(f *frame, text string) {
	var script *shellScript
	if len(text) <= MaxScriptBytes && r.spendOn(f, text) {
		script = remember(r, "shell", text, func() *shellScript { return parseShell(text) })
	}
	if script == nil {
		r.unknown(f, []string{text[:min(len(text), maxValueBytes)]})
		return
	}
	outer := f.script
	f.script = script
	r.statements(f, script.statements, position{last: true})
	f.script = outer
}

func (r *Reader) statements(f *frame, list []*syntax.Stmt, at position) {
	for i, statement := range list {
		if f.ended || f.returned {
			return
		}
		if !r.spend(f, 1) {
			r.unknown(f, []string{expr.Hole})
			return
		}
		own := at
		if i+1 < len(list) {
			own.last = f.script.passesOnStatus(list[i+1])
		}
		r.statement(f, statement, own)
	}
}

// statement follows one statement, and says whether it succeeds, where that can be told.
func (r *Reader) statement(f *frame, statement *syntax.Stmt, at position) expr.Truth {
	if statement.Background {
		at = position{last: f.script.waitsAfter(statement), tested: true}
		if !at.last {
			// What is left running is a server, whatever it is called.
			defer r.keepKnown(len(r.runs))
		}
	}
	if statement.Negated && !at.tested {
		at = position{tested: true}
	}
	succeeds := expr.Maybe
	switch command := statement.Cmd.(type) {
	case *syntax.CallExpr:
		succeeds = r.call(f, command, at)
	case *syntax.BinaryCmd:
		succeeds = r.binary(f, command, at)
	case *syntax.Block:
		r.statements(f, command.Stmts, at)
	case *syntax.Subshell:
		r.statements(f.subshell(), command.Stmts, at)
	case *syntax.IfClause:
		r.ifClause(f, command, at)
	case *syntax.CaseClause:
		r.caseClause(f, command, at)
	case *syntax.ForClause:
		r.forClause(f, command, at)
	case *syntax.WhileClause:
		r.whileClause(f, command, at)
	case *syntax.TimeClause:
		if command.Stmt != nil {
			succeeds = r.statement(f, command.Stmt, at)
		}
	case *syntax.TestClause:
		succeeds = r.test(f, command.X)
	case *syntax.DeclClause:
		r.assign(f.flawed(Swallowed), command.Args)
	case *syntax.FuncDecl:
		if f.functions == nil {
			f.functions = map[string]*syntax.Stmt{}
		}
		if command.Name != nil {
			f.functions[command.Name.Value] = command.Body
		}
	}
	if statement.Negated {
		return succeeds.Not()
	}
	return succeeds
}

// keepKnown drops the runs from first on that are not in the table.
func (r *Reader) keepKnown(first int) {
	kept := slices.DeleteFunc(r.runs[first:], func(run Run) bool { return run.Kind == "" || run.Guessed })
	r.runs = r.runs[:first+len(kept)]
}

func (f *frame) subshell() *frame {
	child, state := *f, *f.shellState
	state.vars = maps.Clone(f.vars)
	*f.work += len(f.vars) / 16
	child.shellState = &state
	return &child
}

func (r *Reader) binary(f *frame, command *syntax.BinaryCmd, at position) expr.Truth {
	if command.Op == syntax.Pipe || command.Op == syntax.PipeAll {
		if f.pipefail || f.script.readsPipeStatus || judgesOutput(command.Y) {
			r.statement(f, command.X, at)
		} else {
			r.statement(f.flawed(Piped), command.X, position{last: true})
		}
		r.statement(f, command.Y, at)
		return expr.Maybe
	}
	isAnd, first := command.Op == syntax.AndStmt, len(r.runs)
	left := position{last: f.handlesFailure(command.Y), tested: true}
	if isAnd {
		left.last = at.last || f.script.leavesOnSuccess(command.Y)
	}
	succeeds := r.statement(f, command.X, left)
	goesOn := succeeds
	if !isAnd {
		goesOn = succeeds.Not()
	}
	switch {
	case goesOn == expr.No || f.ended:
		return succeeds
	case goesOn == expr.Yes:
		return r.statement(f, command.Y, at)
	case isAnd && !isQuestion(command.X):
		// In "make && make test" the left side is a step towards the right, and no condition on it.
		return min(succeeds, r.statement(f, command.Y, at))
	}
	second := len(r.runs)
	r.branches(f, func(f *frame) { r.statement(f, command.Y, at) }, func(*frame) {})
	if !isAnd {
		r.creditRetry(first, second)
	}
	return expr.Maybe
}

// creditRetry handles "pytest || pytest --last-failed", where one of the two must pass.
func (r *Reader) creditRetry(first, second int) {
	for i := second; i < len(r.runs); i++ {
		retry := &r.runs[i]
		if slices.ContainsFunc(r.runs[first:second], func(run Run) bool { return run.Kind == retry.Kind }) {
			retry.Uncertain = false
		}
	}
}

// branches follows alternatives of which one runs. A kind of check is certain only if each has it, or fails.
func (r *Reader) branches(f *frame, alternatives ...func(*frame)) {
	first, open, mayHavePassed := len(r.runs), 0, false
	found := map[gate.Kind]int{}
	var after []*shellState
	for _, follow := range alternatives {
		branch, start := f.subshell(), len(r.runs)
		if r.spend(f, 1) {
			follow(branch)
		} else {
			r.unknown(f, []string{expr.Hole})
		}
		kinds := map[gate.Kind]bool{}
		for _, run := range r.runs[start:] {
			kinds[run.Kind] = kinds[run.Kind] || !run.Uncertain
		}
		stops := branch.ended || branch.returned
		if !stops {
			after = append(after, branch.shellState)
		}
		if stops && len(kinds) == 0 {
			// The repository's scripts also end early to print their usage, which CI does not ask of them.
			if branch.passed && f.via == nil {
				mayHavePassed = true
			}
			continue
		}
		open++
		for kind, certain := range kinds {
			if certain {
				found[kind]++
			}
		}
	}
	r.Work += (len(r.runs) - first) / 4
	for i := first; i < len(r.runs); i++ {
		r.runs[i].Uncertain = r.runs[i].Uncertain || found[r.runs[i].Kind] < open
	}
	if len(after) == 0 {
		f.returned = true
		return
	}
	*f.shellState = *after[0]
	f.mayHavePassed = f.mayHavePassed || mayHavePassed
	for _, other := range after[1:] {
		mergeVars(f.vars, other.vars)
	}
}

// mergeVars keeps what two branches agree on: "go test" of "go test -race" and "go test -short".
func mergeVars(into, other map[string]string) {
	for name, value := range other {
		if _, set := into[name]; !set {
			into[name] = value + expr.Hole
		}
	}
	for name, value := range into {
		switch theirs, set := other[name]; {
		case !set:
			into[name] = value + expr.Hole
		case theirs != value:
			shared, ours := strings.Fields(theirs), strings.Fields(value)
			same := 0
			for same < min(len(shared), len(ours)) && shared[same] == ours[same] {
				same++
			}
			into[name] = strings.TrimSpace(strings.Join(ours[:same], " ") + " " + expr.Hole)
		}
	}
}

func (r *Reader) ifClause(f *frame, clause *syntax.IfClause, at position) {
	if clause == nil {
		return
	}
	holds := expr.Yes
	for _, condition := range clause.Cond {
		holds = r.statement(f, condition, position{last: f.actsOnFailure(clause, condition), tested: true})
	}
	then := func(f *frame) { r.statements(f, clause.Then, at) }
	otherwise := func(f *frame) { r.ifClause(f, clause.Else, at) }
	switch holds {
	case expr.Yes:
		then(f)
	case expr.No:
		otherwise(f)
	default:
		r.branches(f, then, otherwise)
	}
}

func (r *Reader) caseClause(f *frame, clause *syntax.CaseClause, at position) {
	subject := r.word(f, clause.Word)
	var alternatives []func(*frame)
	last := func(*frame) {}
	for _, item := range clause.Items {
		matches := expr.No
		for _, pattern := range item.Patterns {
			matches = max(matches, matchPattern(r.word(f, pattern), subject))
		}
		follow := func(f *frame) { r.statements(f, item.Stmts, at) }
		if matches == expr.Yes {
			last = follow
			break
		}
		if matches == expr.Maybe {
			alternatives = append(alternatives, follow)
		}
	}
	if len(alternatives) == 0 {
		last(f)
		return
	}
	r.branches(f, append(alternatives, last)...)
}

// maxTurns is how often a loop is followed. Its turns seldom differ in what they prove.
const maxTurns = 8

func (r *Reader) forClause(f *frame, clause *syntax.ForClause, at position) {
	name, values := "", []string{expr.Hole}
	if loop, overWords := clause.Loop.(*syntax.WordIter); overWords {
		name, values = loop.Name.Value, r.fields(f, loop.Items)
		if !loop.InPos.IsValid() {
			values = f.positional()
		}
	}
	if len(values) > maxTurns {
		values = append(values[:maxTurns-1:maxTurns-1], expr.Hole)
	}
	for _, value := range values {
		f.vars[name] = strings.ReplaceAll(value, "*", expr.Hole)
		r.statements(f, clause.Do, at)
	}
}

// whileClause follows a loop for as long as its condition is known to hold, as over arguments, and otherwise once.
func (r *Reader) whileClause(f *frame, clause *syntax.WhileClause, at position) {
	for turn := range maxTurns {
		holds, argsBefore := expr.Yes, len(f.args)
		for _, condition := range clause.Cond {
			retries := clause.Until || condition.Negated
			holds = r.statement(f, condition, position{last: retries, tested: true})
		}
		if clause.Until {
			holds = holds.Not()
		}
		againInDoubt := turn > 0 && holds == expr.Maybe
		if againInDoubt || holds == expr.No {
			return
		}
		r.statements(f, clause.Do, at)
		if len(f.args) == argsBefore {
			return
		}
	}
}
