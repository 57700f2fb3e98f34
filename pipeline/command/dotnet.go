package command

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var buildProgramSyntax = sync.OnceValue(func() (patterns struct{ task, needs, byDefault, tests *regexp.Regexp }) {
	patterns.task = regexp.MustCompile(`\bTask\(\s*"([^"]+)"|\bTarget (\w+) =>`)
	patterns.needs = regexp.MustCompile(`\.(?:IsDependentOn|DependsOn|Triggers)\(([^)]*)`)
	patterns.byDefault = regexp.MustCompile(`Argument(?:<string>)?\(\s*"[tT]arget",\s*"([^"]+)"|Execute<\w+>\(\w+ => \w+\.(\w+)`)
	patterns.tests = regexp.MustCompile(`\b(?:DotNet(?:Core)?Test|XUnit2|NUnit3|VSTest)\(`)
	return patterns
})

// parseBuildProgram reads the tasks of Cake or NUKE, which are C#. Their names are in any letter case.
func parseBuildProgram(text string) *programTasks {
	patterns, parsed := buildProgramSyntax(), &programTasks{tasks: map[string]*programTask{}, defaults: []string{"default"}}
	names, bodies := patterns.task.FindAllStringSubmatch(text, maxTasks), patterns.task.Split(text, maxTasks+1)
	if len(names) == 0 {
		return nil
	}
	for i, name := range names {
		body := bodies[i+1]
		task := &programTask{hasCode: strings.Contains(body, ".Does") || strings.Contains(body, ".Executes")}
		for _, match := range patterns.needs.FindAllStringSubmatch(body, maxArgs) {
			for need := range strings.SplitSeq(strings.ToLower(match[1]), ",") {
				task.needs = append(task.needs, strings.Trim(need, "\" \t\n"))
			}
		}
		if patterns.tests.MatchString(body) {
			task.commands = []string{"dotnet test"}
		}
		parsed.tasks[strings.ToLower(name[1]+name[2])] = task
	}
	if match := patterns.byDefault.FindStringSubmatch(text); match != nil {
		parsed.defaults = []string{strings.ToLower(match[1] + match[2])}
	}
	return parsed
}

// dotnetBuild follows Cake and NUKE.
func (r *Reader) dotnetBuild(f *frame, args []string) bool {
	words := slices.DeleteFunc(slices.Clone(args[1:]), func(arg string) bool {
		return slices.Contains([]string{"cake", "make", "cake.cs", "build.cs"}, path.Base(arg))
	})
	if programName(args[0]) == "dotnet" && len(words) == len(args)-1 {
		return false
	}
	parsed := load(r, "build program", f.dir, []string{"build.cake", "cake.cs", "build.cs", "build/Build.cs"}, parseBuildProgram)
	if parsed == nil {
		return false
	}
	var names []string
	for _, word := range words {
		_, value, _ := strings.Cut(word, "=")
		if name := strings.ToLower(cmp.Or(value, word)); parsed.tasks[name] != nil {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		names = parsed.defaults
	}
	for _, name := range names {
		r.programTask(f, args, parsed, name)
	}
	return true
}

// buildScript follows a script called build, if all it does is start Cake or NUKE.
func (r *Reader) buildScript(f *frame, program string, args []string) bool {
	if !slices.Contains([]string{"build", "build.sh", "build.ps1"}, program) {
		return false
	}
	text, _ := r.read(resolve(f.dir, args[0]))
	if !r.spendOn(f, text) {
		return false
	}
	startsOne := slices.ContainsFunc([]string{"cake", "Cake", "_build.csproj", "build.ps1"}, func(sign string) bool {
		return strings.Contains(text, sign)
	})
	return startsOne && r.dotnetBuild(f, args)
}
