package gate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// requirementSet unites requirements that ask for the same thing of the same people.
type requirementSet struct {
	// security is who gives a security review that names nobody.
	security []Principal
	list     []Requirement
	index    map[requirementKey]int
	origins  map[originKey]struct{}
}

type requirementKey struct {
	need             Need
	kind             Kind
	check, reviewers string
	onlyIfFailed     bool
	// previewCount keeps a count that is only in preview from raising an enforced one.
	previewCount int
}

// defaultTo fills in who gives a review wherever the policy names nobody.
func (r *Requirement) defaultTo(people []Principal) {
	if len(r.From)+len(r.AnyOf) == 0 {
		r.From = people
	}
	r.AnyOf = slices.Clone(r.AnyOf)
	for i := range r.AnyOf {
		if len(r.AnyOf[i].From) == 0 {
			r.AnyOf[i].From = people
		}
	}
}

func (r *Requirement) key() requirementKey {
	key := requirementKey{need: r.Need, kind: r.Kind, check: r.Check, onlyIfFailed: r.onlyIfFailed}
	for _, name := range slices.Sorted(slices.Values(r.From)) {
		key.reviewers += string(name) + " "
	}
	if r.Permission != "" || r.Until != "" || r.AnyOf != nil {
		key.reviewers += fmt.Sprintf("%q %q %v", r.Permission, r.Until, r.AnyOf)
	}
	for _, set := range r.Watched {
		key.reviewers += fmt.Sprintf("%q", set.Patterns())
	}
	if r.Preview {
		key.previewCount = r.Count + 1
	}
	return key
}

type originKey struct {
	requirement int
	code        ReasonCode
	name        string
	count       int
}

func (s *requirementSet) requireKind(origin Reason, kind Kind) {
	s.ask(origin, Requirement{Need: NeedKind, Kind: kind})
}

func (s *requirementSet) ask(origin Reason, requirement Requirement) {
	if requirement.IsReview() {
		requirement.Count = max(requirement.Count, 1)
	}
	if requirement.Kind == SecurityReview {
		requirement.defaultTo(s.security)
	}
	requirement.OfRepository = !requirement.OfOrganisation
	origin.Asked = &requirement
	s.add(requirement, &origin)
}

func (s *requirementSet) add(requirement Requirement, origins ...*Reason) {
	if s.index == nil {
		s.index, s.origins = map[requirementKey]int{}, map[originKey]struct{}{}
	}
	key := requirement.key()
	at, found := s.index[key]
	if !found {
		at = len(s.list)
		s.index[key] = at
		s.list = append(s.list, requirement)
	}
	united := &s.list[at]
	united.Count, united.Request = max(united.Count, requirement.Count), united.Request || requirement.Request
	united.OfOrganisation = united.OfOrganisation || requirement.OfOrganisation
	united.OfRepository = united.OfRepository || requirement.OfRepository
	united.KindsSetBy = cmp.Or(united.KindsSetBy, requirement.KindsSetBy)
	for _, origin := range origins {
		key := originKey{at, origin.Code, origin.Name + strings.Join(origin.Names, "\n"), origin.Asked.Count}
		if _, said := s.origins[key]; !said {
			s.origins[key] = struct{}{}
			united.Origins = append(united.Origins, origin)
		}
	}
}

// sorted puts enforced requirements first, and within those CI before people.
func (s *requirementSet) sorted() []Requirement {
	kinds := Kinds()
	rank := func(r *Requirement) int {
		position := slices.Index(kinds, r.Kind)
		if position < 0 {
			position = len(kinds)
		}
		if r.Preview {
			position += 2 * len(kinds)
		}
		return position
	}
	slices.SortStableFunc(s.list, func(a, b Requirement) int { return cmp.Compare(rank(&a), rank(&b)) })
	return s.list
}
