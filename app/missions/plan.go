package missions

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/gate"
)

// Limits on the paths of a planned change. GitHub lists no more files of a real one.
const (
	maxPlannedPaths = 3000
	maxPathLength   = 1024
)

// cleanPaths reads paths as agents write them. A folder stands for a file inside it, which is shown as "folder/*".
func cleanPaths(typed []string) ([]string, error) {
	if len(typed) > maxPlannedPaths {
		return nil, apperr.InvalidField("paths", "must list at most %d files", maxPlannedPaths)
	}
	cleaned := make([]string, len(typed))
	for i, each := range typed {
		field := fmt.Sprintf("paths[%d]", i)
		if err := apperr.CheckLength(field, each, maxPathLength); err != nil {
			return nil, err
		}
		each = strings.ReplaceAll(strings.TrimSpace(each), `\`, "/")
		if strings.HasSuffix(each, "/") {
			each += "*"
		}
		cleaned[i] = path.Clean(strings.TrimLeft(each, "/"))
		if first, _, _ := strings.Cut(cleaned[i], "/"); first == "." || first == ".." {
			return nil, apperr.InvalidField(field, "must be a path from the repository's root, such as payments/card.go")
		}
	}
	return cleaned, nil
}

// plan makes the view that of the change as it will be, once its agent has reported on it and it also touches those paths.
// Nothing is stored: the gate only ever goes by what is pushed.
func (v *View) plan(paths []string) {
	if len(paths) == 0 || v.Basis != Live {
		return
	}
	facts := *v.Case.Facts
	diff := *facts.Diff
	diff.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(diff.Paths, paths))))
	diff.Files = gate.NewFiles(diff.Paths)
	facts.Diff, facts.Mission.Reported = &diff, true
	v.Case = &loader.Case{Facts: &facts, Decision: decide.Pull(&facts)}
	v.Summary = v.Case.Summary(v.checks)
	v.chooseVerdict()
}
