package config

import (
	"reflect"
	"slices"
	"strconv"

	"github.com/madebook/madebook/gate"
)

// Layer gives the effective rules of a repository, named owner/name. Either file may be nil.
func Layer(org, repo *File, repository string) *gate.Rules {
	rules := newLayering(org, repo, repository, false).rules()
	if rules.Preview {
		rules.WhereRequired = newLayering(org, repo, repository, true).rules()
	}
	return rules
}

// Explain lists the parts of what Layer gives, and where each comes from.
func Explain(org, repo *File, repository string) []Setting {
	l := newLayering(org, repo, repository, false)
	l.explaining = true
	l.rules()
	return l.settings
}

// layering serves both Layer and Explain, so that the explanation is of what really happens.
type layering struct {
	org, repo  *File
	repository string
	// previewed holds the organisation's file, in place of org, while its rules are only shown on an enforced check.
	previewed *File
	// isFloor is set where the organisation requires something here. Only then are the settings its own.
	isFloor bool
	// preview is set where the whole check is only shown.
	preview bool
	notices []*gate.Reason

	explaining bool
	settings   []Setting
}

// newLayering works out which rules are enforced. checkRequired is set for a branch that requires the check,
// where a preview would leave every pull request unable to merge.
func newLayering(org, repo *File, repository string, checkRequired bool) *layering {
	l := &layering{org: org, repo: repo, repository: repository, isFloor: org.requiresAnythingOf(repository)}
	ownMode := mode("")
	if repo != nil && repo.mode != nil {
		ownMode = *repo.mode
	}
	optsIn := ownMode == enforce && org.delegates("mode")
	orgPreviews := org.previewsIn(repository) && !optsIn
	mayPreview := orgPreviews || l.maySet("mode")

	var overruled gate.ReasonCode
	switch {
	case ownMode == preview && mayPreview:
		l.preview, overruled = true, gate.PreviewOverruled
	case ownMode == preview:
		l.ignore("mode")
	case repo == nil && orgPreviews:
		l.preview, overruled = true, gate.BuiltInWhilePreviewed
	}
	if l.preview && checkRequired {
		l.preview = false
		l.notices = append(l.notices, gate.Because(overruled))
	}
	if orgPreviews && !l.preview {
		l.org, l.previewed, l.isFloor = nil, org, false
	}
	return l
}

// previewsIn reports whether an organisation's file is only shown in a repository. The last pattern to match decides.
func (f *File) previewsIn(repository string) bool {
	if f == nil {
		return false
	}
	for _, pattern := range slices.Backward(f.enforceIn) {
		if pattern.glob.MatchRepository(repository) {
			return pattern.excluded
		}
	}
	modeIsPreview := f.mode != nil && *f.mode == preview
	return f.enforceIn != nil || modeIsPreview
}

// requiresAnythingOf reports whether the file, once enforced, can hold up a change to a repository.
func (f *File) requiresAnythingOf(repository string) bool {
	return f != nil && slices.ContainsFunc(slices.Concat(f.policies, f.impliedPolicies()), func(policy gate.Policy) bool {
		return canHoldUp(policy, repository)
	})
}

func canHoldUp(policy gate.Policy, repository string) bool {
	return !policy.Preview && policy.AsksAnything() && policy.CanFireIn(repository)
}

// impliedPolicies restates an organisation's risk bands and guarded paths as policies.
func (f *File) impliedPolicies() []gate.Policy {
	var policies []gate.Policy
	add := func(name string, when []gate.Condition, kinds ...gate.Kind) {
		policy := gate.Policy{Name: "The organisation's " + name, Layer: gate.Organisation, When: when}
		for _, kind := range kinds {
			policy.Requires = append(policy.Requires, gate.Requirement{Need: gate.NeedKind, Kind: kind, Count: 1})
		}
		policies = append(policies, policy)
	}
	addBand := func(band gate.Band, when []gate.Condition, kinds ...gate.Kind) {
		if f.risk.Default == band {
			add(string(band)+" risk band", nil, kinds...)
		} else if len(when) > 0 {
			add(string(band)+" risk band", when, kinds...)
		}
	}
	addBand(gate.BandHuman, f.risk.Human, gate.HumanReview)
	addBand(gate.BandSecurity, f.risk.Security, gate.HumanReview, gate.SecurityReview)
	if slices.ContainsFunc(f.guarded, func(pattern string) bool { return !isNegated(pattern) }) {
		add("list of guarded paths", []gate.Condition{{Paths: fixedPaths(f.guarded...)}}, gate.HumanReview)
	}
	return policies
}

func (l *layering) rules() *gate.Rules {
	l.explainMode()
	rules := &gate.Rules{
		Preview:  l.preview,
		Policies: l.policies(),
		Risk:     l.risk(),
		Guarded:  l.guarded(),
		Checks:   l.checks(),
		Reviews: gate.ReviewRules{
			Security: list(l, "reviews.security", func(f *File) *[]gate.Principal { return f.reviews.security }),
			AllowContributors: l.allowance("reviews.allow_contributors",
				func(f *File) *bool { return f.reviews.allowContributors }),
			KeepIfUnchanged: l.allowance("reviews.keep_if_unchanged",
				func(f *File) *bool { return f.reviews.keepIfUnchanged }),
		},
		Agents: gather(l, "agents", asWritten, func(f *File) []string { return f.agents }),
		Override: gate.OverrideRules{
			By:          list(l, "override.by", func(f *File) *[]gate.Principal { return f.override.by }),
			AllowAuthor: l.allowance("override.allow_author", func(f *File) *bool { return f.override.allowAuthor }),
		},
		Tests:      l.tests(),
		MergeQueue: l.mergeQueue(),
	}
	if l.isFloor {
		note(l, "repositories_may_set", gate.Organisation, false, l.org.maySet, listWords)
	}
	l.addReadings(rules)
	rules.Notices = l.notices
	return rules
}

func (l *layering) explainMode() {
	shown, from := enforce, gate.BuiltIn
	if l.preview {
		shown, from = preview, gate.Organisation
	}
	setsOwn := l.repo != nil && l.repo.mode != nil
	if setsOwn && *l.repo.mode == shown {
		from = gate.Repository
	}
	note(l, "mode", from, false, shown, asWritten)
	if setsOwn && *l.repo.mode != shown {
		note(l, "mode", gate.Repository, true, *l.repo.mode, asWritten)
	}
	for _, org := range []*File{l.org, l.previewed} {
		if org != nil && org.enforceIn != nil {
			note(l, "enforce_in", gate.Organisation, false, org.enforceIn, repositoryPatternWords)
		}
	}
}

func (l *layering) checks() gate.CheckRules {
	onlyIssuers := setting[bool]{
		key: "checks.only_issuers", words: strconv.FormatBool, get: func(f *File) *bool { return f.checks.onlyIssuers },
		combine: func(org, repo bool) bool { return org || repo },
	}
	return gate.CheckRules{
		Kinds:       gather(l, "checks.kinds", kindRuleWords, func(f *File) []gate.KindRule { return f.checks.kinds }),
		Ignore:      list(l, "checks.ignore", func(f *File) *[]gate.Glob { return f.checks.ignore }),
		Issuers:     list(l, "checks.issuers", func(f *File) *[]string { return f.checks.issuers }),
		OnlyIssuers: onlyIssuers.settle(l),
	}
}

// addReadings adds the other ways in which CI has to be read: without the repository's settings for the
// organisation's requirements, and with all of them for the repository's own.
func (l *layering) addReadings(rules *gate.Rules) {
	org := l.org
	if org == nil {
		org = l.previewed
	}
	if org == nil {
		return
	}
	if !l.maySet("checks.issuers") {
		rules.IssuersSetBy = gate.Organisation
	}
	reading := func(checks gate.CheckRules, agents []string) *gate.Rules {
		if reflect.DeepEqual(checks, rules.Checks) && slices.Equal(agents, rules.Agents) {
			return nil
		}
		return &gate.Rules{Checks: checks, Agents: agents, IssuersSetBy: rules.IssuersSetBy}
	}
	if org.hasPolicy(func(r gate.Requirement) bool { return r.IsCI() }) {
		checks := (&layering{org: org, repo: l.repo, isFloor: true}).checks()
		if !org.delegates("checks.kinds") {
			checks.Kinds, rules.KindsSetBy = slices.Clone(org.checks.kinds), gate.Organisation
		}
		rules.ForOrganisation = reading(checks, rules.Agents)
		asksForKinds := org.hasPolicy(func(r gate.Requirement) bool { return r.IsCI() && r.Need == gate.NeedKind })
		if asksForKinds && len(checks.Kinds) < len(rules.Checks.Kinds) {
			l.notices = append(l.notices, gate.Because(gate.KindsAreOwn))
		}
	}
	if l.org != nil {
		var ownAgents []string
		if l.repo != nil {
			ownAgents = l.repo.agents
		}
		rules.ForRepository = reading((&layering{org: org, repo: l.repo}).checks(), ownAgents)
	}
}

func (f *File) hasPolicy(requiring func(gate.Requirement) bool) bool {
	return slices.ContainsFunc(f.policies, func(policy gate.Policy) bool { return slices.ContainsFunc(policy.Requires, requiring) })
}

func (l *layering) tests() gate.TestRules {
	weakened := setting[weakenedMode]{
		key: "tests.weakened", initial: reviewWeakened, words: asWritten[weakenedMode],
		get: func(f *File) *weakenedMode { return f.tests.weakened },
		combine: func(org, repo weakenedMode) weakenedMode {
			if org == showWeakened {
				return repo
			}
			return org
		},
	}
	return gate.TestRules{OnlyShowWeakened: weakened.settle(l) == showWeakened}
}

func (l *layering) mergeQueue() gate.MergeQueueRules {
	const key = "merge_queue.require"
	again := setting[[]gate.Kind]{
		key: key, words: mergeQueueWords, get: func(f *File) *[]gate.Kind { return f.mergeQueue.require },
		combine: func(_, repo []gate.Kind) []gate.Kind { return repo },
	}.settle(l)
	ownChoice := l.repo != nil && l.repo.mergeQueue.require != nil && l.maySet(key)
	return gate.MergeQueueRules{Narrowed: again != nil, Require: again, ByOrganisation: again != nil && !ownChoice}
}

func (l *layering) policies() []gate.Policy {
	all := gather(l, "policies", policyWords, func(f *File) []gate.Policy { return f.policies })
	var added []gate.Policy
	if l.previewed != nil {
		added = slices.Concat(l.previewed.policies, l.previewed.impliedPolicies())
		for i := range added {
			added[i].Preview = true
		}
	}
	// An organisation's policy that asks nothing of this repository must not leave it with less than it had.
	takesItsPlace := func(policy gate.Policy) bool { return replacesBuiltIn(policy) && canHoldUp(policy, l.repository) }
	switch {
	case l.repo != nil && slices.ContainsFunc(l.repo.policies, replacesBuiltIn):
	case l.org != nil && slices.ContainsFunc(l.org.policies, takesItsPlace):
		added = append(added, builtInUnderFloor)
	default:
		added = append(added, builtInPolicies...)
	}
	for _, policy := range added {
		note(l, "policies", policy.Layer, false, policy, policyWords)
	}
	return append(all, added...)
}

func (l *layering) risk() gate.Risk {
	band, from := gate.BandNone, gate.BuiltIn
	l.each(func(f *File, layer gate.Layer) {
		if band.Higher(f.risk.Default) != band {
			band, from = f.risk.Default, layer
		}
	})
	note(l, "risk.default", from, false, band, asWritten)
	l.each(func(f *File, layer gate.Layer) {
		if f.risk.Default != "" && f.risk.Default != band {
			note(l, "risk.default", layer, true, f.risk.Default, asWritten)
		}
	})
	return gate.Risk{
		Default: band,
		Human:   gather(l, "risk.human_review", triggerWords, func(f *File) []gate.Condition { return f.risk.Human }),
		Security: gather(l, "risk.security_review", triggerWords,
			func(f *File) []gate.Condition { return f.risk.Security }),
	}
}

// guarded continues the default list with each file's. Under a floor the repository's list is a set of its own,
// so that its "!" patterns take nothing from the organisation's.
func (l *layering) guarded() []*gate.PathSet {
	note(l, "guarded_paths", gate.BuiltIn, false, slices.Concat(policyFiles.Patterns(), defaultGuarded.Patterns()),
		listWords)
	sets := []*gate.PathSet{policyFiles, defaultGuarded}
	l.each(func(f *File, layer gate.Layer) {
		if len(f.guarded) == 0 {
			return
		}
		note(l, "guarded_paths", layer, false, f.guarded, listWords)
		continued := fixedPaths(slices.Concat(sets[1].Patterns(), f.guarded)...)
		if layer == gate.Organisation || !l.isFloor {
			sets[1] = continued
			return
		}
		sets = append(sets, fixedPaths(f.guarded...))
		if guarded := examplesOf(sets[1]); len(continued.Inside(guarded)) < len(sets[1].Inside(guarded)) {
			l.notices = append(l.notices, gate.Because(gate.UnguardingIgnored))
		}
	})
	return sets
}
