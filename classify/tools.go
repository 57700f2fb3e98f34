package classify

import (
	"slices"
	"strings"
	"sync"

	"github.com/madebook/madebook/gate"
)

// Tool is what the table knows of a command or an action.
type Tool struct {
	// Kind is Build for one that does real work but runs no tests, and empty for one that only assists.
	Kind gate.Kind
	// AnySort marks a runner of tests of any sort. They are unit tests unless a name says otherwise.
	AnySort bool
	// Off is set when an argument keeps it from running its checks.
	Off bool
	// Filtered is set when an argument picks tests out by name.
	Filtered bool
	// NeverFails is set when an argument makes it succeed whatever it finds.
	NeverFails bool
}

// toolRow gives a kind to commands. Each list is separated by commas, and "*" in a word matches anything.
type toolRow struct {
	kind gate.Kind
	// commands are each a program, then its subcommands in order, and flags that may stand anywhere.
	commands string
	// off and neverFails are runs of arguments.
	off, neverFails string
	anySort         bool
	// unknown rows hold what could do anything, and shield it from the wider rows below.
	unknown bool
}

type toolPattern struct {
	row   *toolRow
	words []string
}

func phrases(list string) [][]string {
	var all [][]string
	for phrase := range strings.SplitSeq(list, ",") {
		if words := strings.Fields(phrase); len(words) > 0 {
			all = append(all, words)
		}
	}
	return all
}

var toolsByProgram = sync.OnceValue(func() map[string][]toolPattern {
	programs := map[string][]toolPattern{}
	for i := range commandTable {
		for _, words := range phrases(commandTable[i].commands) {
			programs[words[0]] = append(programs[words[0]], toolPattern{&commandTable[i], words[1:]})
		}
	}
	return programs
})

// IsProgram reports whether the table lists a program as one that builds or checks something.
func IsProgram(program string) bool {
	return slices.ContainsFunc(toolsByProgram()[program], func(p toolPattern) bool { return p.row.kind != "" })
}

// Command looks up a program, named without its folder, and its arguments. The first row that fits decides.
func Command(program string, args []string) (Tool, bool) {
	for _, pattern := range toolsByProgram()[program] {
		if !pattern.fits(args) {
			continue
		}
		tool := pattern.row.tool(args)
		tool.Off = tool.Off || hasAny(args, askingForHelp)
		if tool.Kind.IsTest() {
			tool.Off = tool.Off || hasAny(args, dryRuns)
			tool.Filtered = hasAny(args, nameFilters) && !hasAny(args, wideFilters)
		}
		return tool, !pattern.row.unknown
	}
	return Tool{}, false
}

// Action looks up an action, given as owner/repository/path, and its inputs, each as name=value.
func Action(name string, inputs []string) (Tool, bool) {
	for _, pattern := range actionPatterns() {
		named := gate.Glob(pattern.words[0]).Match(strings.ToLower(name))
		if named && hasRun(inputs, pattern.words[1:]) {
			return pattern.row.tool(inputs), !pattern.row.unknown
		}
	}
	return Tool{}, false
}

var actionPatterns = sync.OnceValue(func() []toolPattern {
	var patterns []toolPattern
	for i := range actionTable {
		for _, words := range phrases(actionTable[i].commands) {
			patterns = append(patterns, toolPattern{&actionTable[i], words})
		}
	}
	return patterns
})

func (r *toolRow) tool(args []string) Tool {
	return Tool{Kind: r.kind, AnySort: r.anySort, Off: hasAny(args, r.off), NeverFails: hasAny(args, r.neverFails)}
}

func (p toolPattern) fits(args []string) bool {
	rest := args
	for i, word := range p.words {
		if word[0] == '-' {
			// What follows a flag is its value.
			return hasRun(args, p.words[i:])
		}
		at := subcommand(rest, gate.Glob(word))
		if at < 0 {
			return false
		}
		rest = rest[at+1:]
	}
	return true
}

// subcommand finds a word in the place of a subcommand. A word after a flag may be that flag's value, or not.
func subcommand(args []string, word gate.Glob) int {
	afterFlag := false
	for i, arg := range args {
		switch {
		case arg == "", strings.ContainsAny(arg[:1], "-+"), isUnknownWord(arg):
			afterFlag = !strings.Contains(arg, "=")
		case word.Match(arg):
			return i
		case !afterFlag:
			return -1
		default:
			afterFlag = false
		}
	}
	return -1
}

// isUnknownWord reports whether an argument has no ASCII in it, as when it stands for a value that is not known.
func isUnknownWord(arg string) bool {
	return !strings.ContainsFunc(arg, func(r rune) bool { return r < 0x80 })
}

func hasAny(args []string, list string) bool {
	return len(args) > 0 && slices.ContainsFunc(phrases(list), func(words []string) bool { return hasRun(args, words) })
}

// hasRun reports whether the words stand among the arguments, one after another.
func hasRun(args, words []string) bool {
	matches := func(arg, word string) bool { return gate.Glob(word).Match(arg) }
	for i := 0; i+len(words) <= len(args); i++ {
		if slices.EqualFunc(args[i:i+len(words)], words, matches) {
			return true
		}
	}
	return false
}
