package pipeline

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// findings are what one job's commands come to.
type findings struct {
	proofs, lost []finding
	// sure are the kinds that rest on no conditional step.
	sure       []gate.Kind
	unfollowed bool
}

type finding struct {
	run  command.Run
	step Pattern
	// byName is set when only the check's name says what the command is.
	byName bool
}

// findings lets the check's name speak for the job's runs, and sorts them. With doubtAll, every step must be seen to have run.
func (j *Job) findings(hint classify.Hint, reported []StepResult, doubtAll bool) findings {
	runs := slices.Clone(j.runs)
	if hint.Static {
		// In a job named for other work, such as type checks, a task called "test" is that work.
		for i := range runs {
			if runs[i].Guessed && runs[i].Kind.IsTest() {
				runs[i].Forget()
			}
		}
	}
	command.Apply(hint, runs)
	succeeded := j.align(reported)
	var found findings
	for i, run := range runs {
		if !run.Proves() || run.Uncertain {
			found.unfollowed = found.unfollowed || run.Kind != gate.Build
			continue
		}
		conditional := doubtAll || j.steps[run.Step].runs == expr.Maybe
		unseen := reported != nil && conditional && succeeded[run.Step] == expr.Maybe
		if unseen || succeeded[run.Step] == expr.No {
			run.Flaw = cmp.Or(run.Flaw, command.Skipped)
		}
		entry := finding{run: run, step: j.steps[run.Step].name, byName: run.Guessed && !j.runs[i].Guessed}
		if run.Flaw != "" {
			found.lost = append(found.lost, entry)
			continue
		}
		kinds := []gate.Kind{run.Kind}
		if run.Also != "" {
			kinds = append(kinds, run.Also)
		}
		if run.Kind.IsTest() && hint.Sort.IsTest() {
			// A name that says which sort of test it is keeps that sort.
			kinds = append(kinds, hint.Sort)
		}
		for _, entry.run.Kind = range kinds {
			found.proofs = append(found.proofs, entry)
			if !conditional && !slices.Contains(found.sure, entry.run.Kind) {
				found.sure = append(found.sure, entry.run.Kind)
			}
		}
	}
	slices.Sort(found.sure)
	return found
}

// align says of each step in the file whether it succeeded, which is Maybe if GitHub lists no such step.
// GitHub gives only names, in order, among steps of its own.
func (j *Job) align(reported []StepResult) []expr.Truth {
	succeeded := make([]expr.Truth, len(j.steps))
	for i, step := range j.steps {
		at := slices.IndexFunc(reported, func(result StepResult) bool {
			mayBeOwn := step.name.IsExact() || !isRunnersOwn(result.Name)
			return mayBeOwn && step.name.Match(result.Name)
		})
		succeeded[i] = expr.Maybe
		if at >= 0 {
			succeeded[i], reported = expr.Is(reported[at].Succeeded), reported[at+1:]
		}
	}
	return succeeded
}

func isRunnersOwn(step string) bool {
	own := []string{"Set up job", "Set up runner", "Initialize containers", "Stop containers", "Complete runner", "Complete job"}
	return slices.Contains(own, step) || strings.HasPrefix(step, "Pre ") || strings.HasPrefix(step, "Post ")
}

// describe fills in a result, with the best command for each kind.
func (f findings) describe(result *Result, named classify.Match) {
	result.Kinds, result.Sure, result.Basis = nil, f.sure, ByName
	var accounts []string
	for _, kind := range gate.Kinds() {
		if best, found := bestOf(f.proofs, kind); found {
			result.Kinds, result.Proofs = append(result.Kinds, kind), append(result.Proofs, best.proof())
			if best.byName && named.Kinds[0] != gate.Build {
				accounts = append(accounts, named.Rule)
				continue
			}
			result.Basis, accounts = ByCommands, append(accounts, "runs "+best.proof().quoted())
		}
	}
	for _, kind := range gate.Kinds() {
		best, found := bestOf(f.lost, kind)
		// Beside a real proof, a lost guess is most likely no check at all.
		isNoise := best.run.Guessed && len(result.Proofs) > 0
		if found && !isNoise && !slices.Contains(result.Kinds, kind) {
			result.Lost = append(result.Lost, best.proof())
		}
	}
	for _, lost := range result.Lost {
		accounts = append(accounts, lost.quoted()+" "+lost.Flaw.Phrase())
	}
	if len(result.Kinds) == 0 {
		result.Kinds = []gate.Kind{gate.Build}
		if !f.unfollowed || len(result.Lost) > 0 {
			result.Basis = ByCommands
		}
	}
	switch {
	case len(accounts) > 0:
		result.Rule = strings.Join(slices.Compact(accounts), "; ")
	case f.unfollowed:
		result.Rule = "runs no test or check that Madebook recognises"
	default:
		result.Rule = "runs no tests or other checks"
	}
}

// bestOf prefers a command from the table to a guess. Of guesses it takes the last, since earlier ones prepare.
func bestOf(list []finding, kind gate.Kind) (best finding, found bool) {
	for _, entry := range list {
		if entry.run.Kind != kind {
			continue
		}
		if !entry.run.Guessed {
			return entry, true
		}
		if !found || best.byName || !entry.byName {
			best, found = entry, true
		}
	}
	return best, found
}

func (f finding) proof() Proof {
	proof := Proof{
		Kind: f.run.Kind, Command: command.Show(f.run.Args), Via: command.Show(f.run.Via),
		Step: f.step.String(), Flaw: f.run.Flaw,
	}
	wrapped := len(f.run.Via) > len(f.run.Args) && slices.Equal(f.run.Via[len(f.run.Via)-len(f.run.Args):], f.run.Args)
	if wrapped || f.run.Guessed {
		// A wrapper is part of the command, and of a guess the task's name says more than what it runs.
		proof.Command, proof.Via = cmp.Or(proof.Via, proof.Command), ""
	}
	return proof
}

func (p Proof) quoted() string {
	if p.Via == "" {
		return strconv.Quote(p.Command)
	}
	return strconv.Quote(p.Command) + " through " + strconv.Quote(p.Via)
}
