package decide

import (
	"slices"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// PolicyFile is a policy file, parsed.
type PolicyFile struct {
	Path string
	// Parsed is nil where there are Problems.
	Parsed   *config.File
	Problems []gate.Problem
}

// ParsePolicy reads the file that a repository or an organisation keeps at path.
func ParsePolicy(path string, text []byte) *PolicyFile {
	layer := gate.Repository
	if slices.Contains(config.OrganisationPaths, path) {
		layer = gate.Organisation
	}
	parsed, problems := config.Parse(path, text, layer)
	return &PolicyFile{Path: path, Parsed: parsed, Problems: problems}
}

// Source is one layer of a repository's policy.
type Source struct {
	// Files is empty where the layer has no policy, and has two where both spellings exist.
	Files []*PolicyFile
	// LastValid is the newest earlier file that was valid, where Files is not.
	LastValid *config.File
	// OutOfSight names the repository that held Files, if GitHub no longer shows it.
	OutOfSight string
}

// Problems lists what keeps the layer from being used.
func (s Source) Problems() []gate.Problem {
	switch len(s.Files) {
	case 0:
		return nil
	case 1:
		return s.Files[0].Problems
	default:
		return []gate.Problem{{
			File: s.Files[1].Path, Line: 1, Column: 1,
			Message: "there is also " + s.Files[0].Path + ", and only one can be the policy", Suggestion: "Delete one of the two.",
		}}
	}
}

// Valid is the layer's file, or nil where it has none or a broken one.
func (s Source) Valid() *config.File {
	if len(s.Files) != 1 {
		return nil
	}
	return s.Files[0].Parsed
}

func (s Source) broken() bool { return len(s.Problems()) > 0 }

// Policy is a repository's effective policy. It is immutable, and shared between decisions.
type Policy struct {
	// Rules leaves out a layer that is broken.
	Rules                    *gate.Rules
	Organisation, Repository Source
	// Paths are the policy files that a change to this repository can edit.
	Paths []string

	teams      []gate.Principal
	codeOwners bool
	// The rest say which further facts the rules depend on.
	keepsApprovals, usesDeleted, exemptsByLabel, requiresWorkflow, overridesPolicies bool
	// previews is set where the files ask for a preview, even if the branch overrules them.
	previews bool
	// whereRequired takes the place of a policy in preview on a branch that requires the check.
	whereRequired *Policy
}

// NewPolicy layers a repository's policy. holdsOrganisation is set for the repository that keeps the organisation's file.
func NewPolicy(repo fact.Repo, organisation, repository Source, holdsOrganisation bool) *Policy {
	rules := config.Layer(organisation.Valid(), repository.Valid(), repo.FullName())
	policy := newPolicy(repo, *rules, organisation, repository, holdsOrganisation)
	if policy.Rules.Preview {
		policy.whereRequired = newPolicy(repo, *rules.WhereRequired, organisation, repository, holdsOrganisation)
		policy.previews, policy.whereRequired.previews = true, true
	}
	return policy
}

func newPolicy(repo fact.Repo, rules gate.Rules, organisation, repository Source, holdsOrganisation bool) *Policy {
	policy := &Policy{Rules: &rules, Organisation: organisation, Repository: repository, Paths: config.RepositoryPaths}
	if holdsOrganisation {
		policy.Paths = slices.Concat(config.RepositoryPaths, config.OrganisationPaths)
	}
	if organisation.broken() || repository.broken() {
		// The built-in policy stands in for an absent file, not a broken one: it would keep the repair from merging.
		rules.Policies = slices.DeleteFunc(slices.Clone(rules.Policies), func(p gate.Policy) bool { return p.Layer == gate.BuiltIn })
		lastValid := config.Layer(orLastValid(organisation), orLastValid(repository), repo.FullName())
		rules.Override = lastValid.Override
		// Under a broken floor, a repository's own file must not be able to choose preview.
		rules.Preview = rules.Preview && !organisation.broken()
	}

	named, conditions := slices.Clone(rules.Reviews.Security), slices.Concat(rules.Risk.Human, rules.Risk.Security)
	for _, each := range rules.Policies {
		policy.codeOwners = policy.codeOwners || each.Has(gate.NeedCodeOwners)
		named = append(named, each.Named()...)
		policy.overridesPolicies = policy.overridesPolicies || len(each.Override.By) > 0
		policy.requiresWorkflow = policy.requiresWorkflow || each.Has(gate.NeedWorkflow)
		policy.keepsApprovals = policy.keepsApprovals || slices.ContainsFunc(each.Requires, outlastsPush)
		namesLabels := func(condition gate.Condition) bool { return len(condition.Labels) > 0 }
		policy.exemptsByLabel = policy.exemptsByLabel || slices.ContainsFunc(each.Unless, namesLabels)
		conditions = append(append(conditions, each.When...), each.Unless...)
	}
	policy.usesDeleted = slices.ContainsFunc(conditions, func(k gate.Condition) bool { return k.DeletedPaths != nil })
	policy.teams = gate.TeamsAmong(named)
	return policy
}

func outlastsPush(r gate.Requirement) bool {
	return r.Lasts(gate.UntilDiffChanges) || r.Lasts(gate.UntilPathsChange)
}

// comparesDiffs reports whether an approval may outlast a push, which depends on the patches.
func (p *Policy) comparesDiffs() bool { return p.keepsApprovals || p.Rules.Reviews.KeepIfUnchanged }

func orLastValid(source Source) *config.File {
	if source.broken() {
		return source.LastValid
	}
	return source.Valid()
}

// Edits reports whether a diff touches, or may touch, a policy file.
func (p *Policy) Edits(diff *Diff) bool { return diff.PathsCapped || diff.touches(p.Paths) }

// touches reports whether one of the paths is among those that GitHub listed.
func (d *Diff) touches(paths []string) bool {
	return slices.ContainsFunc(d.Paths, func(path string) bool { return slices.Contains(paths, path) })
}

// blockers says how a broken file, on the default branch or in the change, shuts the gate.
func (p *Policy) blockers(facts *Facts) []gate.Blocker {
	layers := []struct {
		source  Source
		paths   []string
		invalid gate.ReasonCode
	}{
		{p.Organisation, config.OrganisationPaths, gate.OrganisationPolicyInvalid},
		{p.Repository, config.RepositoryPaths, gate.RepositoryPolicyInvalid},
	}
	var repairable []string
	for _, layer := range layers {
		if layer.source.broken() && slices.Contains(p.Paths, layer.paths[0]) {
			repairable = append(repairable, layer.paths...)
		}
	}

	isOtherFile := func(path string) bool { return !slices.Contains(repairable, path) }
	onlyRepairs := !facts.Diff.PathsCapped && !slices.ContainsFunc(facts.Diff.Paths, isOtherFile)

	var blockers []gate.Blocker
	for _, layer := range layers {
		inOtherLayer := func(f *PolicyFile) bool { return !slices.Contains(layer.paths, f.Path) }
		draft := Source{Files: slices.DeleteFunc(slices.Clone(facts.Drafts), inOtherLayer)}
		touched := facts.Diff.touches(layer.paths)
		mayBeEdited := touched || facts.Diff.PathsCapped
		repaired := touched && onlyRepairs
		if draft.broken() && mayBeEdited {
			blockers = append(blockers, gate.Blocker{
				Type: gate.InvalidPolicy, Problems: draft.Problems(), InChange: true,
				Reason: gate.Because(gate.ChangeBreaksPolicy),
			})
		} else if layer.source.broken() && !repaired {
			blockers = append(blockers, gate.Blocker{
				Type: gate.InvalidPolicy, Problems: layer.source.Problems(),
				Reason: gate.Because(layer.invalid),
			})
		}
	}
	return blockers
}
