package command

import (
	"cmp"
	"slices"
	"strings"

	"github.com/madebook/madebook/gate"
)

// hookTools are the programs behind pre-commit hooks whose ids are not just their names.
var hookTools = map[string]string{"ty": "ty check", "cargo-test": "cargo test", "go-unit-tests": "go test"}

// preCommit is a linter, and whatever else its hooks are.
func (r *Reader) preCommit(f *frame, args []string) bool {
	first := len(r.runs)
	if !r.lookUp(f, programName(args[0]), args) || len(r.runs) == first {
		return false
	}
	_, words, _ := options(args[1:], "--hook-stage --from-ref --to-ref -c --config --color")
	config := load(r, "yaml", r.checkout, []string{".pre-commit-config.yaml"}, parseYAML)
	if config == nil {
		return true
	}
	for _, repository := range config.Get("repos").Items() {
		for _, hook := range repository.Get("hooks").Items() {
			if !r.spend(f, 1) {
				return true
			}
			id, stages := hook.Get("id").Text(), hook.Get("stages").Texts()
			byDefault := len(stages) == 0 || slices.Contains(stages, "pre-commit") || slices.Contains(stages, "commit")
			chosen := byDefault
			if len(words) > 1 {
				chosen = words[1] == id
			}
			if !chosen || slices.Contains(strings.Split(f.vars["SKIP"], ","), id) {
				continue
			}
			start := len(r.runs)
			r.shell(f.process(), cmp.Or(hook.Get("entry").Text(), hookTools[id], id))
			kept := slices.DeleteFunc(r.runs[start:], func(run Run) bool { return !run.Proves() || run.Guessed || run.Kind == gate.Lint })
			r.runs = r.runs[:start+len(kept)]
		}
	}
	return true
}
