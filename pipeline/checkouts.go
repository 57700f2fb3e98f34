package pipeline

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/madebook/madebook/classify"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/pipeline/command"
	"github.com/madebook/madebook/pipeline/expr"
)

// code is what a folder of the workspace holds.
type code int

const (
	theChange code = iota
	beforeTheChange
	anotherRepository
)

func (s *stepReader) checkOut(with expr.Value) {
	folder := strings.Trim(path.Clean("/"+strings.TrimPrefix(with.Get("path").Text(), command.Workspace)), "/")
	repository, ref := with.Get("repository").Text(), with.Get("ref").Text()
	// A branch or a tag by name is not the change.
	byName := ref != "" && !expr.HasHole(ref) && s.event != otherEvents
	isSecond := s.hasCheckout && folder != s.checkout
	holds := theChange
	switch {
	case strings.Contains(ref, expr.HeadHole):
	case repository != "" && !expr.HasHole(repository), repository != "" && ref == "" && isSecond:
		holds = anotherRepository
	case byName, ref == "" && s.event == PullRequestTarget, strings.Contains(ref, expr.BaseHole):
		holds = beforeTheChange
	}
	switch {
	case holds == theChange, holds == beforeTheChange && !s.hasCheckout:
		s.checkout = folder
	case holds == anotherRepository && folder == s.checkout:
		// This repository's files are not where the commands will look.
		s.checkout = expr.Hole
	}
	s.checkouts[folder], s.hasCheckout = holds, true
}

// checksOutChange reports whether a script fetches the pull request's code itself.
func checksOutChange(script string, env expr.Value) bool {
	has := func(text string) bool { return strings.Contains(script, text) }
	if !slices.ContainsFunc([]string{"pr checkout", "git checkout", "git switch", "git merge", "git reset", "git pull"}, has) {
		return false
	}
	inEnv := strings.Contains(strings.Join(env.Texts(), ""), expr.HeadHole)
	return inEnv || slices.ContainsFunc([]string{"pr checkout", "pull/", expr.HeadHole}, has)
}

// onCheckouts marks the runs that are in a folder with something other than the change.
func (s *stepReader) onCheckouts(runs []command.Run) []command.Run {
	if len(s.checkouts) == 1 && s.checkouts[""] == theChange {
		return runs
	}
	runs = slices.Clone(runs)
	// Under any other event, another project may fetch the change by itself.
	hasChange := s.event != PullRequestTarget || slices.Contains(slices.Collect(maps.Values(s.checkouts)), theChange)
	for i := range runs {
		folder := runs[i].Dir
		for _, found := s.checkouts[folder]; !found; _, found = s.checkouts[folder] {
			folder = folder[:max(0, strings.LastIndexByte(folder, '/'))]
		}
		switch holds := s.checkouts[folder]; {
		case holds == theChange:
		case holds == anotherRepository && hasChange:
			// Another project's tests, run beside the change, test how the two fit together.
			if runs[i].Kind == gate.UnitTest {
				runs[i].AnySort = true
			}
			command.Apply(classify.Hint{Sort: gate.IntegrationTest}, runs[i:i+1])
		default:
			runs[i].Flaw = cmp.Or(runs[i].Flaw, command.OtherCode)
		}
	}
	return runs
}
