package completion

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// demand is a rule for one field of a stage's evidence block.
type demand struct {
	field string
	must  string
	holds func(evidence object, field string) bool
	// optional fields may be absent or null, and are held to the rule when they are given.
	optional bool
}

const aboveZero = "a whole number above 0"

var worktreeDemand = demand{field: "worktree_sha", must: "a commit's hash", holds: isHashOrBlank, optional: true}

var demands = map[Stage][]demand{
	Plan: {
		{field: "epic_issue", must: "an issue's number", holds: isPositive},
		{field: "child_count", must: aboveZero, holds: isPositive},
		{field: "child_issues", must: "a list of 1 to child_count issues' numbers", holds: listsChildren, optional: true},
		proofKindDemand("issues"), worktreeDemand,
	},
	Build: {
		{field: "total_tokens", must: aboveZero, holds: isPositive},
		{field: "phases_completed", must: "a list of at least one phase", holds: hasPhase},
		proofKindDemand("tokens"), worktreeDemand,
	},
	Verify: {
		{field: "verdict", must: "pass, fail or flag", holds: isVerdict},
		{field: "tests_executed", must: aboveZero, holds: isPositive},
		proofKindDemand("tests"), worktreeDemand,
	},
}

// proofKindDemand allows a stage its own kind of proof, and "artifact", which the RFC ties to no stage.
func proofKindDemand(own string) demand {
	holds := func(evidence object, field string) bool {
		return slices.Contains([]string{own, "artifact"}, evidence.word(field))
	}
	return demand{field: "proof_kind", must: own + " or artifact", holds: holds, optional: true}
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// commit is the hash, whole or abbreviated, that the evidence block names; empty if it names none.
func (o object) commit() string { return commitHash.FindString(o.word("worktree_sha")) }

func isHashOrBlank(evidence object, field string) bool {
	return evidence.commit() != "" || string(evidence[field]) == `""`
}

func listsChildren(evidence object, field string) bool {
	var issues []json.RawMessage
	if json.Unmarshal(evidence[field], &issues) != nil || len(issues) == 0 {
		return false
	}
	notANumber := func(issue json.RawMessage) bool { return wholeNumber(issue) == 0 }
	return int64(len(issues)) <= evidence.count("child_count") && !slices.ContainsFunc(issues, notANumber)
}

var statusOfVerdict = map[string]gate.Status{"pass": gate.Passed, "fail": gate.Failed, "flag": gate.Partial}

func (o object) count(field string) int64 { return wholeNumber(o[field]) }

// wholeNumber is a whole number above zero, or 0 for any other value.
func wholeNumber(raw json.RawMessage) int64 {
	const largestExact = 1 << 53
	var number float64
	if json.Unmarshal(raw, &number) != nil || number < 1 || number > largestExact || number != math.Trunc(number) {
		return 0
	}
	return int64(number)
}

func isPositive(evidence object, field string) bool { return evidence.count(field) > 0 }

func isVerdict(evidence object, field string) bool {
	return statusOfVerdict[evidence.word(field)] != ""
}

func hasPhase(evidence object, field string) bool {
	var phases []string
	return json.Unmarshal(evidence[field], &phases) == nil &&
		slices.ContainsFunc(phases, func(phase string) bool { return strings.TrimSpace(phase) != "" })
}

// lacks names each field that the stage needs and the evidence block does not supply.
func (s Stage) lacks(evidence object) string {
	var faults []string
	for _, d := range demands[s] {
		raw, present := evidence[d.field]
		unsaid := !present || string(raw) == "null"
		switch {
		case d.optional && unsaid:
		case !present:
			faults = append(faults, "evidence."+d.field+" is missing")
		case !d.holds(evidence, d.field):
			faults = append(faults, "evidence."+d.field+" is not "+d.must)
		}
	}
	return strings.Join(faults, " and ")
}

// judge settles a claim of success.
func (e *Event) judge(evidence object) {
	if lacks := e.Stage.lacks(evidence); lacks != "" {
		e.Status, e.Reason = gate.Failed, gate.NoEvidence
		e.Detail = fmt.Sprintf("It claims %q, but %s.", e.Claimed, lacks)
		return
	}
	e.Status = gate.Passed
	switch e.Stage {
	case Plan:
		e.Detail = fmt.Sprintf("Epic issue: %d. Child issues: %d.", evidence.count("epic_issue"), evidence.count("child_count"))
	case Build:
		e.Detail = fmt.Sprintf("Tokens used: %d.", evidence.count("total_tokens"))
	case Verify:
		verdict, executed := evidence.word("verdict"), int(evidence.count("tests_executed"))
		e.Status = statusOfVerdict[verdict]
		e.Detail = fmt.Sprintf("Its verdict is %q. Tests executed: %d.", verdict, executed)
		if e.Status == gate.Passed {
			// Any other verdict leaves unsaid how many tests passed.
			e.Counts = &gate.Counts{Passed: executed, Total: executed}
		}
	}
}
