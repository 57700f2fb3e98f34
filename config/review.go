package config

import (
	"cmp"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v4"

	"github.com/madebook/madebook/gate"
)

const maxReviewers = 100

var (
	role = choice([]gate.Role{gate.Maintain, gate.Admin}, map[string]string{
		"write": "Leave it out: every review needs write access.", "maintainer": "Did you mean maintain?",
	})
	// until remembers where paths_change stands, since only the whole policy shows whether that can be used.
	until = refine(choice([]gate.Until{gate.UntilPush, gate.UntilDiffChanges, gate.UntilPathsChange}, nil),
		func(r *reader, node *yaml.Node, value gate.Until) gate.Until {
			if value == gate.UntilPathsChange {
				r.pathsChangeAt = node
			}
			return value
		})
)

// writtenReview is a review requirement as the file has it.
type writtenReview struct {
	gate.ReviewOption
	anyOf []writtenReview
	at    *yaml.Node
}

func reviewForm(more ...field[writtenReview]) form[writtenReview] {
	fields := append([]field[writtenReview]{
		newField("from", "Only these logins and teams count.", nonEmptyListOf(principal),
			func(w *writtenReview, v []gate.Principal) { w.From = v }),
		newField("count", "How many different people must approve. The default is 1.", number(1, maxReviewers),
			func(w *writtenReview, v int) { w.Count = v }),
		newField("permission", "Only people with at least this role in the repository count.", role,
			func(w *writtenReview, v gate.Role) { w.Permission = v }),
		newField("until", "What ends an approval: a push (the default), a change to the diff, "+
			"or a change to the files in when.paths.",
			until, func(w *writtenReview, v gate.Until) { w.Until = v }),
		newField("request", "Ask the people and teams in from for their review once CI has passed.", boolean,
			func(w *writtenReview, v bool) { w.Request = v }),
	}, more...)
	hints := map[string]string{"any_of": "List every alternative in the outer any_of.", "role": "Did you mean permission?"}
	return refine(nonEmpty(mapping(hints, fields...)), func(_ *reader, node *yaml.Node, w writtenReview) writtenReview {
		w.at = node
		return w
	})
}

var reviewKeys = reviewForm(newField("any_of", "Alternatives, of which one must be met.", nonEmptyListOf(reviewForm()),
	func(w *writtenReview, v []writtenReview) { w.anyOf = v }))

// review reads a review requirement of one kind. It gives nil for false.
func review(kind gate.Kind) form[*gate.Requirement] {
	schema := jsonschema.Schema{AnyOf: []*jsonschema.Schema{{Type: "boolean"}, {Ref: "#/definitions/review"}}}
	return form[*gate.Requirement]{schema, func(r *reader, key string, node *yaml.Node) *gate.Requirement {
		switch {
		case node.Kind == yaml.MappingNode:
			if written, ok := reviewKeys.from(r, key, node); ok {
				return written.requirement(r, kind)
			}
		case node.ShortTag() != "!!bool":
			r.failType(node, key, "true, false or from and count",
				`Write true, or {from: ["@organisation/team"], count: 2}.`)
		case boolean.read(r, key, node):
			return &gate.Requirement{Need: gate.NeedKind, Kind: kind, Count: 1}
		}
		return nil
	}}
}

func (w writtenReview) requirement(r *reader, kind gate.Kind) *gate.Requirement {
	requirement := &gate.Requirement{
		Need: gate.NeedKind, Kind: kind,
		From: w.From, Count: max(w.Count, 1), Permission: w.Permission, Until: w.Until, Request: w.Request,
	}
	saysWho := len(w.From) > 0 || w.Count > 0 || w.Permission != ""
	if len(w.anyOf) > 0 && saysWho {
		r.fail(w.at, "any_of cannot stand beside from, count or permission.", "Put those keys in each alternative.")
	}
	// A security review that names nobody falls to reviews.security.
	namesNobody := func(option gate.ReviewOption) bool { return kind == gate.HumanReview && len(option.From) == 0 }
	const nobodyToAsk, nameThem = "request has nobody to ask.", "Name people or teams with from."
	for _, alternative := range w.anyOf {
		option := alternative.ReviewOption
		if option.Request && namesNobody(option) {
			r.fail(alternative.at, nobodyToAsk, nameThem)
		}
		option.Count, option.Until, option.Request = max(option.Count, 1), cmp.Or(option.Until,
			w.Until), option.Request || w.Request
		requirement.AnyOf = append(requirement.AnyOf, option)
	}
	if w.Request && len(slices.DeleteFunc(slices.Clone(requirement.Options()), namesNobody)) == 0 {
		r.fail(w.at, nobodyToAsk, nameThem)
	}
	return requirement
}

// watchPaths gives a policy's reviews the paths that their approvals depend on.
func watchPaths(r *reader, _ *yaml.Node, p gate.Policy) gate.Policy {
	var watched []*gate.PathSet
	for _, condition := range p.When {
		watched = append(watched, condition.Paths)
	}
	for i := range p.Requires {
		if !p.Requires[i].Lasts(gate.UntilPathsChange) {
			continue
		}
		if len(watched) == 0 || slices.Contains(watched, nil) {
			r.fail(r.pathsChangeAt, "until: paths_change needs paths in every condition of the policy's when.",
				"Add when: {paths: […]}, or use until: diff_changes.")
		}
		p.Requires[i].Watched = watched
	}
	return p
}
