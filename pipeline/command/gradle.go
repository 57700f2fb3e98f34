package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

var excludeFlags = []string{"-x", "--exclude-task"}

// excludedTask is the task that an argument tells Gradle to leave out, if any.
func excludedTask(previous, arg string) string {
	if slices.Contains(excludeFlags, previous) {
		return arg
	}
	for _, prefix := range []string{"--exclude-task=", "-x"} {
		if task, found := strings.CutPrefix(arg, prefix); found {
			return task
		}
	}
	return ""
}

// gradleProject is the project of a task such as ":app:test". The root project is "", and so is none.
func gradleProject(task string) (project string, named bool) {
	at := strings.LastIndexByte(task, ':')
	return strings.TrimPrefix(task[:max(at, 0)], ":"), at >= 0
}

// leftOut names the excluded tasks that are left out of every project in which a task is known to run.
func (r *Reader) leftOut(f *frame, args []string, task string, excluded []string) []string {
	if len(excluded) == 0 {
		return nil
	}
	own, named := gradleProject(task)
	projects := []string{own}
	if !named {
		projects = r.gradleProjects(f, args)
	}
	r.Work += len(excluded) * (1 + len(projects)) / 8
	type exclusion struct{ project, name string }
	inProject := map[exclusion]bool{}
	for _, each := range excluded {
		project, _ := gradleProject(each)
		inProject[exclusion{project, taskName("gradle", each)}] = true
	}
	var names []string
	for _, each := range excluded {
		name := taskName("gradle", each)
		runsIn := func(project string) bool { return !inProject[exclusion{project, name}] }
		if each == name || !slices.ContainsFunc(projects, runsIn) {
			names = append(names, name)
		}
	}
	return names
}

var gradleInclude = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\s*include[\s(]+(?:["'][^"'\n]*["'][\s,]*)+`)
})

// gradleProjects lists the projects that the build's settings include by name.
func (r *Reader) gradleProjects(f *frame, args []string) []string {
	flags, _, _ := options(args[1:], buildToolValues)
	if dir, moved := flag(flags, "-p", "--project-dir"); moved {
		f = f.in(dir)
	}
	projects := load(r, "gradle", f.dir, []string{"settings.gradle.kts", "settings.gradle"}, func(text string) *[]string {
		names := quotedTexts(strings.Join(gradleInclude().FindAllString(text, maxArgs), "\n"))
		for i := range names {
			names[i] = strings.TrimPrefix(names[i], ":")
		}
		return &names
	})
	if projects == nil {
		return nil
	}
	return *projects
}
