package command

import (
	"slices"
	"strings"
)

// preparingWork are subcommands and package scripts that make something, whichever program has them.
var preparingWork = strings.Fields(`build compile bundle install setup generate download prepare clean publish deploy upload`)

// leadingWords may stand between a program and its subcommand.
var leadingWords = strings.Fields(`run run-script buildx compose`)

// namesPreparation knows "build" and "build:web", but not "build:test".
func namesPreparation(name string) bool {
	work, _, _ := strings.Cut(name, ":")
	return slices.Contains(preparingWork, work) && !mentionsTests(name)
}

func mentionsTests(text string) bool {
	return strings.Contains(strings.ReplaceAll(strings.ToLower(text), "latest", ""), "test")
}

// onlyPrepares knows a command such as "packer build", but not "docker build --target test".
func onlyPrepares(args []string) bool {
	for i := 1; i < len(args); i++ {
		isFlagOrValue := strings.HasPrefix(args[i], "-") || isFlag(args[i-1])
		isFile := strings.ContainsAny(args[i], "./")
		if !isFlagOrValue && !isFile && !slices.Contains(leadingWords, args[i]) {
			return namesPreparation(args[i]) && !slices.ContainsFunc(args, mentionsTests)
		}
	}
	return false
}

// markIncidental keeps the names around some runs from making tests of them.
func markIncidental(runs []Run) {
	for i := range runs {
		runs[i].Incidental, runs[i].Housekeeping = true, true
	}
}
