package command

import (
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
)

// buildToolValues are the flags of Gradle, Maven, Ninja and xcodebuild that take the next word as their value.
const buildToolValues = `-x --exclude-task --tests -p --project-dir -pl --projects -P -f --file -s --settings -T -C -j
	--console --max-workers --warning-mode -I --init-script -rf -D --define -scheme -project -workspace -destination -sdk
	-configuration -derivedDataPath -resultBundlePath -testPlan -enableCodeCoverage -arch -target -archivePath -xctestrun
	-only-testing -skip-testing -parallel-testing-enabled -clonedSourcePackagesDirPath -toolchain`

// buildTool looks up each task of a tool that takes several: "gradle lint test".
func (r *Reader) buildTool(f *frame, args []string) bool {
	program, valued := programName(args[0]), strings.Fields(buildToolValues)
	var tasks, flags, excluded []string
	for i, arg := range args[1:] {
		switch previous := args[i]; {
		case program == "gradle" && excludedTask(previous, arg) != "":
			excluded = append(excluded, excludedTask(previous, arg))
		case program == "gradle" && slices.Contains(excludeFlags, arg):
		case strings.HasPrefix(arg, "-"), slices.Contains(valued, previous):
			flags = append(flags, arg)
		case program == "sbt":
			tasks = append(tasks, strings.FieldsFunc(arg, func(r rune) bool { return r == ';' || r == ' ' })...)
		case !strings.Contains(arg, "="):
			tasks = append(tasks, arg)
		}
	}
	if program == "mvn" {
		flags = r.mavenFlags(f, flags)
	}
	if len(tasks) == 0 {
		tasks = r.defaultTasks(f, program)
	}
	for _, task := range tasks {
		name, first := taskName(program, task), len(r.runs)
		words := append([]string{name}, flags...)
		left := r.leftOut(f, args, task, excluded)
		for _, each := range left {
			words = append(words, "-x", each)
		}
		switch {
		case slices.Contains(left, name):
		case !r.spend(f, 1):
			r.unknown(f, args)
			return true
		case !r.lookUpAs(f, program, words, args):
			r.unknown(f, args, name)
		}
		Apply(classify.Hint{Sort: r.hint(task).Sort}, r.runs[first:])
	}
	return len(tasks) > 0
}

func taskName(program, task string) string {
	switch program {
	case "gradle":
		return task[strings.LastIndexByte(task, ':')+1:]
	case "sbt":
		return strings.TrimLeft(task[strings.LastIndexByte(task, '/')+1:], "+")
	default:
		return task
	}
}

func (r *Reader) defaultTasks(f *frame, program string) []string {
	switch program {
	case "xcodebuild", "ninja":
		return []string{"build"}
	case "mvn":
		return strings.Fields(r.pom(f).DefaultGoal)
	}
	return nil
}

// namedTasks takes the tasks of a runner whose definitions are not read to be what they are called.
func (r *Reader) namedTasks(f *frame, args []string) bool {
	if r.lookUp(f, programName(args[0]), args) {
		return true
	}
	flags, tasks, _ := options(args[1:], "--filter -F --scope --ignore --exclude -p --projects --base --head --concurrency -c -d")
	targets, _ := flag(flags, "--target", "--targets", "-t")
	tasks = append(tasks, strings.FieldsFunc(targets, func(r rune) bool { return r == ',' })...)
	subcommands := []string{"run", "run-many", "affected"}
	tasks = slices.DeleteFunc(tasks, func(task string) bool { return slices.Contains(subcommands, task) })
	for _, task := range tasks {
		r.unknown(f, args, task)
	}
	return len(tasks) > 0
}
