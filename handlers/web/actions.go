package web

import (
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/gate"
)

func target(v *request) people.Target {
	return people.Target{
		Mission: fact.MissionID(v.PathValue("id")), Commit: gate.SHA(v.PostForm.Get("commit")), Base: v.PostForm.Get("base"),
		Nonce: v.nonce(),
	}
}

// nonce is the same only when one person sends one copy of a form again, unchanged.
func (v *request) nonce() string {
	if v.PostForm.Get("nonce") == "" {
		return ""
	}
	fields := maps.Clone(v.PostForm)
	fields.Del("csrf")
	return "form " + fact.Digest(strconv.FormatInt(v.session.Account.ID, 10), v.URL.Path, fields.Encode())
}

func (s *site) attest(v *request) error {
	kind, note := gate.Kind(v.PostForm.Get("kind")), v.PostForm.Get("note")
	return s.afterAction(v, attested, s.people.Attest(v.Context(), v.session, target(v), kind, note))
}

func (s *site) withdraw(v *request) error {
	return s.afterAction(v, withdrawn, s.people.Withdraw(v.Context(), v.session, target(v), gate.Kind(v.PostForm.Get("kind"))))
}

func (s *site) override(v *request) error {
	return s.afterAction(v, overridden, s.people.Override(v.Context(), v.session, target(v), v.PostForm.Get("reason")))
}

func (s *site) withdrawOverride(v *request) error {
	return s.afterAction(v, overrideWithdrawn, s.people.WithdrawOverride(v.Context(), v.session, target(v)))
}

func (s *site) removeClause(v *request) error {
	return s.afterAction(v, removed, s.people.RemoveClause(v.Context(), v.session, target(v), v.PostForm.Get("clause")))
}

// afterAction leads back to the mission, or shows it as it stands now with the refusal and what was typed.
func (s *site) afterAction(v *request, done outcome, err error) error {
	if err == nil {
		return s.finish(v, done)
	}
	message, status, refused := refusal(err)
	if !refused {
		return err
	}
	page, err := s.missionPage(v)
	if err != nil {
		return err
	}
	page.Refusal, page.Note, page.Reason = message, v.PostForm.Get("note"), v.PostForm.Get("reason")
	// A message about what was typed stands beside its field, and any other at the top.
	aboutText := status == http.StatusUnprocessableEntity
	switch {
	case v.PostForm.Has("note") && len(page.Allowed.Attest) == 0, v.PostForm.Has("reason") && !page.Allowed.Override:
		page.Orphaned = page.Note + page.Reason
	case aboutText && v.PostForm.Has("note"):
		page.NoteRefusal, page.Refusal = message, ""
	case aboutText && v.PostForm.Has("reason"):
		page.ReasonRefusal, page.Refusal = message, ""
	}
	return render(v.w, status, "mission", v.frame, page)
}

// outcome is what a form did, as the cookie that carries it to the next page has it.
type outcome string

const (
	attested          outcome = "attested"
	withdrawn         outcome = "withdrawn"
	overridden        outcome = "overridden"
	overrideWithdrawn outcome = "override-withdrawn"
	removed           outcome = "removed"
	revoked           outcome = "revoked"
)

var outcomes = map[outcome]string{
	attested:          "Your attestation is recorded.",
	withdrawn:         "Your attestation is withdrawn.",
	overridden:        "Your override is recorded.",
	overrideWithdrawn: "Your override is withdrawn.",
	removed:           "The clause is removed from the contract.",
	revoked:           "The token is revoked.",
}

// doneCookie belongs to one page, so that what was done on one mission is never said of another.
func (v *request) doneCookie() cookie {
	path, _, _ := strings.Cut(v.home(), "?")
	return doneCookie.of(path)
}

// finish sends the browser back to the form's page, which says what was done.
func (s *site) finish(v *request, done outcome) error {
	s.cookies.put(v.w, v.doneCookie(), string(done))
	return v.redirect(v.home())
}

// showFormResult has the page say what the last form did: once, unless keep is set.
func (s *site) showFormResult(v *request, keep bool) {
	v.frame.Done = outcomes[outcome(s.cookies.get(v.Request, v.doneCookie()))]
	if v.frame.Done != "" && !keep {
		s.cookies.put(v.w, v.doneCookie(), "")
	}
}
