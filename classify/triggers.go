package classify

import (
	"strings"
)

// RunRole is the part that a workflow run plays in the gate.
type RunRole struct {
	// Awaited runs hold every CI requirement until they end, since they may still add jobs.
	Awaited  bool
	CanFail  bool
	CanProve bool
	// AwaitedUnapproved runs also hold them while GitHub waits for somebody to approve the run.
	AwaitedUnapproved bool
	// Origin says what started a run that cannot prove anything.
	Origin RunOrigin
}

// RunOrigin is what started a run, where that limits its role.
type RunOrigin string

// The origins, worded to follow "started by".
const (
	StartedByHand       RunOrigin = "hand"
	StartedBySchedule   RunOrigin = "a schedule"
	StartedByDependabot RunOrigin = "Dependabot"
	StartedByAgent      RunOrigin = "a coding agent"
	StartedByGitHub     RunOrigin = "GitHub"
)

var (
	changeCI = RunRole{Awaited: true, CanFail: true, CanProve: true, AwaitedUnapproved: true}
	otherCI  = RunRole{Awaited: true, CanFail: true, CanProve: true}
)

func failsOnly(origin RunOrigin) RunRole {
	return RunRole{Awaited: true, CanFail: true, Origin: origin}
}
func notCI(origin RunOrigin) RunRole { return RunRole{Origin: origin} }

// runRoles says whose runs count, and docs/runs.md repeats it. The first row that fits decides.
// GitHub starts its own services' runs with the trigger "dynamic", so only the path tells them apart.
var runRoles = []struct {
	trigger, pathPrefix string
	role                RunRole
}{
	{"push", "", changeCI},
	{"pull_request", "", changeCI},
	{"pull_request_target", "", changeCI},
	{"merge_group", "", changeCI},

	// Whoever starts one chooses its inputs, and so what it tests.
	{"workflow_dispatch", "", failsOnly(StartedByHand)},
	{"repository_dispatch", "", failsOnly(StartedByHand)},

	{"schedule", "", notCI(StartedBySchedule)},
	{"dynamic", "dynamic/dependabot/", notCI(StartedByDependabot)},
	{"dynamic", "dynamic/agents/", notCI(StartedByAgent)},
	{"dynamic", "dynamic/copilot", notCI(StartedByAgent)},
	{"dynamic", "dynamic/anthropic-code-agent/", notCI(StartedByAgent)},
	{"dynamic", "dynamic/openai-code-agent/", notCI(StartedByAgent)},
	{"dynamic", "dynamic/github-code-scanning/", otherCI},
	{"dynamic", "dynamic/", failsOnly(StartedByGitHub)},
}

// Run gives the role of a workflow run, by its trigger and the path of its workflow.
func Run(trigger, path string) RunRole {
	for _, row := range runRoles {
		if row.trigger == trigger && strings.HasPrefix(path, row.pathPrefix) {
			return row.role
		}
	}
	return otherCI
}
