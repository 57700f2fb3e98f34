package command

import (
	"slices"
	"strings"
)

// A runner's arguments may name a sort of test in order to leave it out, which must not be taken for running it.

// excludes reports whether an argument names tests to leave out, or a place for results, rather than tests to run.
func excludes(arg string) bool {
	arg = strings.ToLower(arg)
	return slices.ContainsFunc(exclusionSigns, func(sign string) bool { return strings.Contains(arg, sign) })
}

var exclusionSigns = []string{
	"ignore", "exclude", "skip", "deselect", "disable", "not ", "!", "~", "no-", "=false", "=-",
	"cov", "junit", "report", "log", "output", "result",
}

// leavingOutFlags are the flags for that which bear no such sign. To another program they may mean anything.
var leavingOutFlags = map[string][]string{
	"ctest": {"-E", "-LE"}, "gradle": {"-x"}, "dart": {"-x"}, "flutter": {"-x"},
}

// withoutLeftOut drops the arguments that only their program or their place shows to name what does not run.
func withoutLeftOut(program string, args []string) []string {
	inverted := program == "mocha" && (slices.Contains(args, "--invert") || slices.Contains(args, "-i"))
	var kept []string
	flag, previous := "", ""
	for _, arg := range args {
		isValue := !strings.HasPrefix(arg, "-")
		if !isValue {
			flag = arg
		}
		switch {
		case inverted && slices.Contains([]string{"--grep", "-g", "--fgrep", "-f"}, previous):
		case slices.Contains(leavingOutFlags[program], previous):
		// Jest's flags take every word up to the next flag.
		case program == "jest" && isValue && strings.HasSuffix(flag, "IgnorePatterns"):
		// Bazel's targets and Maven's projects are negated by a dash.
		case strings.HasPrefix(arg, "-//"), previous == "-pl" && !isValue:
		default:
			kept = append(kept, arg)
		}
		previous = arg
	}
	return kept
}
