package command

import (
	"maps"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
)

// commandActions are actions that run a command built from their inputs, which stand in braces.
// A command whose first input is not given does not run.
var commandActions = []struct{ action, command string }{
	{"actions-rs/cargo", "cargo {command} {args}"},
	{"clechasseur/rs-cargo", "cargo {command} {args}"},
	{"houseabsolute/actions-rust-cross", "cargo {command} {args}"},
	{"gradle/*", "gradle {arguments}"},
	{"eskatos/gradle-command-action", "gradle {arguments}"},
	{"burrunan/gradle-cache-action", "gradle {arguments}"},
	{"borales/actions-yarn", "yarn {cmd}"},
	{"magefile/mage-action", "mage {args}"},
	{"maierj/fastlane-action", "fastlane {lane}"},
	{"dagger/dagger-for-github", "dagger {args}"},
	{"pypa/cibuildwheel", "{$CIBW_TEST_COMMAND}"},
	{"paambaati/codeclimate-action", "{coveragecommand}"},
	{"reactivecircus/android-emulator-runner", "{script}"},
	{"devcontainers/ci", "{runcmd}"},
	{"pre-commit/action", "pre-commit run"},
	{"*retry*", "{command}"},
	{"*retry*", "{run}"},
	{"*xvfb*", "{run}"},
	{"*headless*", "{run}"},
	{"*problem-matcher*", "{run}"},
	{"vmactions/*", "{run}"},
	{"cross-platform-actions/action", "{run}"},
	{"uraimo/run-on-arch-action", "{run}"},
	{"*docker-run*", "{run}"},
	{"cypress-io/github-action", "{command}"},
}

// Action lists what an action from another repository runs. Its inputs' names are in lower case.
func (r *Reader) Action(uses string, inputs map[string]string, where Script) []Run {
	f := r.begin(where)
	name, _, _ := strings.Cut(strings.ToLower(uses), "@")
	for _, row := range commandActions {
		if !gate.Glob(row.action).Match(name) {
			continue
		}
		if command := fillInputs(row.command, inputs, where.Env); command != "" {
			f = f.in(inputs["working-directory"])
			f.errexit = true
			if inputs["continue_on_error"] == "true" {
				f = f.flawed(Swallowed)
			}
			r.shell(f, command)
			return r.runs
		}
	}
	var pairs []string
	for _, input := range slices.Sorted(maps.Keys(inputs)) {
		pairs = append(pairs, input+"="+inputs[input])
	}
	shown := []string{strings.SplitN(uses, "@", 2)[0]}
	tool, known := classify.Action(name, pairs)
	image, isImage := strings.CutPrefix(name, "docker://")
	switch {
	case known:
		r.addTool(f, tool, shown, nil)
	case isImage && isProgram(programName(image)):
		r.shell(f, programName(image)+" "+inputs["args"])
	default:
		r.unknown(f, shown)
		if name == "docker/build-push-action" && !mentionsTests(inputs["target"]+inputs["file"]) {
			markIncidental(r.runs)
		}
	}
	return r.runs
}

func fillInputs(command string, inputs, env map[string]string) string {
	words, first := strings.Fields(command), true
	for i, word := range words {
		input, isInput := strings.CutPrefix(strings.TrimSuffix(word, "}"), "{")
		if !isInput {
			continue
		}
		words[i] = inputs[input]
		if variable, isVariable := strings.CutPrefix(input, "$"); isVariable {
			words[i] = env[variable]
		}
		if first && words[i] == "" {
			return ""
		}
		if first = false; len(words) > 1 {
			words[i] = strings.ReplaceAll(words[i], "\n", " ")
		}
	}
	return strings.Join(words, " ")
}
