package missions

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/cache"
	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/queue"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/gate"
)

// Limits on the paths of a planned change. GitHub lists no more files of a real one.
const (
	maxPlannedPaths = 3000
	maxPathLength   = 1024
)

// Bounds on what an answer says that CI will run.
const (
	maxCommands    = 30
	maxScriptBytes = 1000
)

// cachedDefinitions is how many default branches' CI definitions are kept.
const cachedDefinitions = 64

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

// foresee makes a view that of the change as it will be: under the default branch's CI if it has no pull request yet,
// and with paths, once it also touches those and its agent has reported on it. Nothing is stored, since the gate only
// ever goes by what is pushed.
func (s *Service) foresee(ctx context.Context, view *View, paths []string) {
	opened := view.Mission.Number != 0
	asItIs := opened && len(paths) == 0
	if view.Basis != Live || view.Summary.State.Ended() || asItIs {
		return
	}
	facts := *view.Case.Facts
	if !opened {
		s.defaultCI(ctx, view.Repo).ApplyTo(&facts)
	}
	if len(paths) > 0 {
		diff := *facts.Diff
		diff.Paths = slices.Compact(slices.Sorted(slices.Values(slices.Concat(diff.Paths, paths))))
		diff.Files = gate.NewFiles(diff.Paths, diff.Submodules...)
		facts.Diff, facts.Mission.Reported = &diff, true
	}
	view.Case = &loader.Case{Facts: &facts, Decision: decide.Pull(&facts)}
	view.Summary = view.Case.Summary(view.checks)
	view.chooseVerdict()
}

// defaultCI is nil if it cannot be read.
func (s *Service) defaultCI(ctx context.Context, repo store.RepoState) *loader.DefaultCI {
	found, _ := s.definitions.Get(ctx, fmt.Sprint(repo.ID), func(ctx context.Context) (*loader.DefaultCI, error) {
		ctx, cancel := context.WithTimeout(githost.WithPriority(ctx, queue.Backfill), gitHubTimeout)
		defer cancel()
		ci, err := s.reader.ReadDefaultCI(ctx, repo)
		if err != nil {
			zerolog.Ctx(ctx).Warn().Err(err).Str("repository", repo.FullName()).
				Msg("the CI definitions could not be read for an agent")
			return nil, nil //nolint:nilnil // the failure is cached too, briefly
		}
		return ci, nil
	})
	return found
}

func keepDefinitionsFor(ci *loader.DefaultCI) time.Duration {
	if ci == nil {
		return retryReadAfter
	}
	return cache.TTL
}

// forAgent adds to a view what its agent needs in order to act. The commands come at the start, and on its own turn.
func (s *Service) forAgent(ctx context.Context, view *View, starting bool, paths []string) {
	s.foresee(ctx, view, paths)
	s.addFailures(ctx, view)
	if !starting && view.Turn() != report.Author {
		return
	}
	due := decide.DueCommands(view.Case.Facts)
	for _, each := range due[:min(len(due), maxCommands)] {
		each.Workflow, each.Job = report.Excerpt(each.Workflow, maxFailureName), report.Excerpt(each.Job, maxFailureName)
		each.Action, each.Dir = report.Excerpt(each.Action, maxFailureName), report.Excerpt(each.Dir, maxFailureName)
		each.Script = report.Excerpt(each.Script, maxScriptBytes)
		view.Commands = append(view.Commands, each)
	}
	view.MoreCommands = len(due) - len(view.Commands)
}
