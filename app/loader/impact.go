package loader

import (
	"context"
	"slices"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
)

// PolicyEdits lists the policy files that an open pull request would add, change or delete by merging.
// It is empty where the change would leave one invalid, of which its verdict says enough.
func PolicyEdits(facts *decide.Facts) []string {
	if !hasBeenRead(facts) || !facts.Policy.Edits(facts.Diff) {
		return nil
	}
	takesEffect := facts.Pull.State == fact.Open && facts.Reading.Pulls[facts.Pull.Number].Target == facts.Repo.DefaultBranch
	if !takesEffect {
		return nil
	}
	isUntouched := func(path string) bool { return !slices.Contains(facts.Diff.Paths, path) }
	edited := slices.DeleteFunc(slices.Clone(facts.Policy.Paths), isUntouched)
	breaks := func(draft *decide.PolicyFile) bool { return draft.Parsed == nil && slices.Contains(edited, draft.Path) }
	if slices.ContainsFunc(facts.Drafts, breaks) {
		return nil
	}
	return edited
}

// loadImpact costs no query for a change that leaves the policy alone.
func (l *Loader) loadImpact(ctx context.Context, facts *decide.Facts) error {
	if len(PolicyEdits(facts)) == 0 {
		return nil
	}
	impact, err := l.store.Impact(ctx, facts.Mission.ID)
	if impact != nil && impact.Commit == facts.SHA {
		facts.Impact = impact
	}
	return err
}
