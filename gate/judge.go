package gate

import (
	"cmp"
	"slices"
)

// Fails reports whether the record fails the requirements that it bears on.
func (e *Evidence) Fails() bool {
	wentWrong := e.Status == Failed || e.Status == Unavailable || e.Reason.Is(SkippedAfterFailure, SkippedAfterCancellation)
	return e.CanShut() && wentWrong
}

// impliedState is the state that a requirement would be in if this were its only record.
func (e *Evidence) impliedState() State {
	switch {
	case e.Source != Observed && e.Status == Passed:
		return StateProvisional
	case !e.CanShut():
		return StateMissing
	case e.Fails():
		return StateFailed
	case e.Status == NotRun:
		return StatePending
	case e.Status == Passed:
		return StateSatisfied
	default:
		return StateMissing
	}
}

// precedence orders states from the one that outweighs all others: a requirement takes the first that any of its records implies.
func (s State) precedence() int {
	switch s {
	case StateFailed:
		return 0
	case StatePending:
		return 1
	case StateSatisfied:
		return 2
	case StateProvisional:
		return 3
	default:
		return 4
	}
}

func judgeKind(r *Requirement, c *Case) {
	r.judgeCI(&c.Record, func(e *Evidence) bool { return e.Kind == r.Kind })
	r.markIfUnmeetable(&c.Record)
}

// judgeNamedCheck lets any app meet a check of its own, such as DCO, and none stand in for a job of CI.
func judgeNamedCheck(r *Requirement, c *Case) {
	r.judgeCI(&c.Record, func(e *Evidence) bool { return Glob(r.Check).MatchCheck(e.Job, e.Label) })
	if r.passedOnlyBy(func(e *Evidence) bool { return e.UnknownApp }) {
		pass := &r.Evidence[0]
		defined := c.HasJob != nil && c.HasJob(Glob(r.Check))
		namedLikeCI := pass.Detail.Is(CouldBeListed)
		switch {
		case defined, r.ciRan():
			r.State, r.Note = StateMissing, Explanation{{Code: AppIsNotTheJob, Name: pass.Issuer}}
		case namedLikeCI && !c.showsCI() && c.Now.Before(c.PushedAt.Add(BuildAloneAfter)):
			r.State, r.Note = StatePending, Explanation{Because(OnlyBuildsPassed)}
		}
	}
	r.markIfUnmeetable(&c.Record)
}

func judgeWorkflow(r *Requirement, c *Case) {
	runs := c.Record
	runs.Evidence = c.WholeRuns
	r.judgeCI(&runs, func(e *Evidence) bool { return Glob(r.Check).Match(e.Job) })
	r.markIfUnmeetable(&runs)
}

func judgeAllChecks(r *Requirement, c *Case) {
	r.judgeCI(&c.Record, func(*Evidence) bool { return true })
	nothingPassed := r.State == StateMissing || r.State == StateProvisional
	switch {
	case c.Outlook != nil && c.Outlook.NoneDue && nothingPassed:
		r.State, r.Note = StateSatisfied, Explanation{Because(NoCIDue)}
	case c.Outlook != nil:
		if !c.Outlook.NoneDue && r.passedOnlyBy(func(e *Evidence) bool { return e.Hosted }) {
			r.State, r.Note = StateMissing, Explanation{{Code: AppIsNotTheJob, Name: r.Evidence[0].Issuer}}
		}
		r.markIfUnmeetable(&c.Record)
	case r.State == StateSatisfied && !c.showsCI() && c.Now.Before(c.PushedAt.Add(BuildAloneAfter)):
		r.State, r.Note = StatePending, Explanation{Because(OnlyBuildsPassed)}
	}
}

// passedOnlyBy reports whether the requirement is met, and every pass that meets it is of one sort.
func (r *Requirement) passedOnlyBy(sort func(*Evidence) bool) bool {
	return r.State == StateSatisfied && !slices.ContainsFunc(r.Evidence, func(e Evidence) bool {
		return e.impliedState() == StateSatisfied && !sort(&e)
	})
}

// judgeCI takes its state from the worst of the checks and reports that concern the requirement.
func (r *Requirement) judgeCI(record *Record, concerns func(*Evidence) bool) {
	var relevant []*Evidence
	for i := range record.Evidence {
		e := &record.Evidence[i]
		if e.Counted() && !e.Kind.IsReview() && e.Source != Attested && concerns(e) {
			relevant = append(relevant, e)
		}
	}
	slices.SortStableFunc(relevant, func(a, b *Evidence) int {
		return cmp.Compare(a.impliedState().precedence(), b.impliedState().precedence())
	})
	r.Evidence = make([]Evidence, len(relevant))
	for i, evidence := range relevant {
		r.Evidence[i] = *evidence
	}
	r.State = StateMissing
	if len(relevant) > 0 {
		r.State = relevant[0].impliedState()
	}

	if r.State != StateFailed && r.State != StatePending {
		r.awaitWorkflows(record)
	}
}

func judgeMission(r *Requirement, c *Case) {
	switch contract := c.Contract; {
	case contract.Vouched:
		r.State = StateSatisfied
	case len(contract.Clauses) > 0:
		r.State, r.Note = StateMissing, Explanation{Because(ContractNotVouched)}
	default:
		r.State = StateMissing
	}
}
