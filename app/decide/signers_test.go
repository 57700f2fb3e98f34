package decide_test

import (
	"slices"
	"testing"

	"github.com/madebook/madebook/app/decide"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
	"github.com/madebook/madebook/gate"
)

func TestAReviewThatNobodyNamedCanGiveNeedsIntervention(t *testing.T) {
	t.Parallel()
	unread := func(p *pull) { p.Reading.Access, p.Reading.Writers = nil, nil }
	for _, each := range []struct {
		review string
		tell   func(*pull)
		want   gate.Disposition
	}{
		{"{from: [eli, nobody]}", func(*pull) {}, gate.Intervene},
		{"{from: [eli, ben], count: 2}", func(*pull) {}, gate.Intervene},
		{"{from: [eli, ben]}", func(*pull) {}, gate.Review},
		{"{any_of: [{from: eli}, {from: nobody}]}", func(*pull) {}, gate.Intervene},
		{"{any_of: [{from: eli}, {from: acme/security}]}", func(*pull) {}, gate.Review},
		{"{from: acme/security}", func(p *pull) { p.Reading.Access["cy"] = fact.ReadAccess }, gate.Intervene},
		{"{from: nobody}", func(p *pull) { p.Reading.Writers.Capped = true }, gate.Review},
		{"{from: eli}", unread, gate.Review},
		{"{from: eli}", func(p *pull) { unread(p); p.review(reader, fact.Approved) }, gate.Intervene},
	} {
		p := newPull(t, everyChange("require_human_review: "+each.review))
		each.tell(p)
		if got := report.Attention(gate.Verifying, report.Progress{Opened: true}, p.verdict()); got.Disposition != each.want {
			t.Errorf("%s: got %+v, want %s", each.review, got, each.want)
		}
	}
}

func TestThoseKnownNotToWriteAreNotAskedForAReview(t *testing.T) {
	t.Parallel()
	p := newPull(t, everyChange("require_human_review: {from: [ben, eli, nobody], request: true}"))
	decision := decide.Pull(p.Facts)
	if got := decide.ReviewersToRequest(p.Facts, &decision); !slices.Equal(got, []gate.Principal{"ben"}) {
		t.Errorf("asked %v, want only ben", got)
	}
}
