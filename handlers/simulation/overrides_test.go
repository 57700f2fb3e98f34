package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
)

// override is one that a replica accepted, or may have accepted as it died. Only the team may give one.
type override struct {
	by     *sandbox.Account
	pull   *sandbox.Pull
	stay   int
	target people.Target
	// endedAt is when a replica had certainly heard that it was over.
	askedAt, endedAt time.Time
	// doubtful is set where it is as right for the override to stand as not.
	doubtful bool
}

func (w world) mayOverride(person *sandbox.Account) bool { return w.core[person] && w.writers[person] }

func (w world) waives(p pull) bool {
	return slices.ContainsFunc(w.overrides, func(o *override) bool { return o.stay == p.stay && w.mayOverride(o.by) })
}

// restsOnOverride reports whether a pull request passes only by an override. It then asks nothing of a merge group.
func (w world) restsOnOverride(p pull) bool {
	waived := w.waives(p)
	w.overrides = nil
	return waived && w.judgePull(p) != sandbox.Success
}

// overridesAt lists those that may have stood at a moment.
func (h *history) overridesAt(moment time.Time) []*override {
	return slices.DeleteFunc(slices.Clone(h.overrides), func(o *override) bool {
		ended := !o.endedAt.IsZero() && o.endedAt.Before(moment)
		return ended || o.askedAt.After(moment)
	})
}

// choicesOf lists each set of overrides that may stand, by leaving out doubtful ones.
func choicesOf(overrides []*override) [][]*override {
	choices := [][]*override{nil}
	for _, o := range overrides {
		var with [][]*override
		for _, choice := range choices {
			with = append(with, append(slices.Clone(choice), o))
		}
		if !o.doubtful {
			choices = nil
		}
		choices = append(choices, with...)
	}
	return choices
}

func sessionOf(person *sandbox.Account) people.Session {
	return people.Session{Account: gate.Account{ID: person.ID, Login: person.Login}, Token: person.Token()}
}

// giveOverride has someone try, whether or not they may.
func (h *history) giveOverride(p *sandbox.Pull) {
	by, up := pick(h, h.reviewers...), h.cluster.running()
	if entitled := slices.IndexFunc(h.reviewers, h.now().mayOverride); entitled >= 0 && h.chance(0.7) {
		by = h.reviewers[entitled]
	}
	// While reads lag, there is no telling which stay it would be for.
	if len(up) == 0 || h.catchUp != nil {
		return
	}
	to := up[rand.N(len(up))]
	mission, _, err := to.app.Missions.Locate(h.t.Context(), missions.Ref{Repository: "acme/shop", Number: p.Number})
	if err != nil {
		return
	}
	// GitHub dates what ends a stay in whole seconds.
	defer time.Sleep(time.Second)
	given := &override{by: by, pull: p, stay: h.stays[p], askedAt: time.Now()}
	given.target = people.Target{Mission: mission.ID, Commit: gate.SHA(p.Head().SHA), Base: p.Base(), Nonce: fmt.Sprint(given.askedAt.UnixNano())}
	err = to.app.People.Override(h.t.Context(), sessionOf(by), given.target, "It cannot wait.")
	h.journal.printf("%s overrides #%d: %v", by.Login, p.Number, err)
	if given.doubtful = err != nil; given.doubtful && !to.dead.Load() {
		return
	}
	if err == nil && !h.now().mayOverride(by) {
		h.t.Errorf("%s overrode #%d without the right to", by.Login, p.Number)
	}
	// Late news of a closing or a reopening cannot be told from news of another one in the same second, and ends it.
	given.doubtful = given.doubtful || h.justReopened[p]
	// It takes the place of the person's earlier one.
	for _, earlier := range h.overridesAt(time.Now()) {
		if earlier.by == by && earlier.stay == given.stay && err == nil {
			earlier.endedAt = time.Now()
		}
	}
	h.overrides = append(h.overrides, given)
}

func (h *history) withdrawOverride(p *sandbox.Pull) {
	standing, up := h.overridesAt(time.Now()), h.cluster.running()
	at := slices.IndexFunc(standing, func(o *override) bool { return o.stay == h.stays[p] })
	if at < 0 || len(up) == 0 {
		return
	}
	given := standing[at]
	err := up[rand.N(len(up))].app.People.WithdrawOverride(h.t.Context(), sessionOf(given.by), given.target)
	h.journal.printf("%s withdraws the override of #%d: %v", given.by.Login, p.Number, err)
	if given.doubtful = true; err == nil {
		given.endedAt = time.Now()
	}
}

// doubtOverrides follows a change of rights. An override whose giver loses them ends only once a replica has noticed.
func (h *history) doubtOverrides() {
	for _, o := range h.overrides {
		o.doubtful = o.doubtful || !h.now().mayOverride(o.by)
	}
}

// settleOverrides ends those that the settled checks show to have been noticed, so that they must not return.
func (h *history) settleOverrides() {
	w := h.now()
	for _, o := range h.overridesAt(time.Now()) {
		state, open := w.pulls[o.pull]
		over := !open || state.stay != o.stay
		shared := slices.ContainsFunc(h.pulls, func(other *sandbox.Pull) bool { return other != o.pull && other.Head() == o.pull.Head() })
		noticed := !w.mayOverride(o.by) && !shared && !state.previewed() && o.pull.Check().Conclusion != sandbox.Success
		if over || noticed {
			o.endedAt = time.Now()
		}
	}
}
