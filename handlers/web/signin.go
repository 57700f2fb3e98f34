package web

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"regexp"

	"github.com/rs/zerolog"
	"golang.org/x/oauth2"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
)

// maxFlows is how many tabs of one browser can be signing in at once. It keeps its cookies from outgrowing a header.
const maxFlows = 10

// flow is a sign-in under way. Each has its own cookie.
type flow struct {
	State    string `json:"state"`
	Verifier string `json:"verifier"`
	Next     string `json:"next"`
}

type signInPage struct {
	// Start is empty where signing in is not set up.
	Start, Callback, Message string
}

// localPath matches an address on this server. Browsers read "//", a backslash or a tab as the way to another.
var localPath = regexp.MustCompile(`^(/[\w%~-][\w%~.-]*|/\.\w[\w%~.-]*)*/?(\?[^\x00-\x20\x7f\\]*)?$`)

// local is next if that is a page of this server, and otherwise the queue.
func local(next string) string {
	const longest = 1000
	if len(next) > longest || next == "" || next[0] != '/' || !localPath.MatchString(next) {
		return "/"
	}
	return next
}

func signInURL(next string, expired bool) string {
	query := url.Values{"next": {local(next)}}
	if expired {
		query.Set("expired", "1")
	}
	return "/signin?" + query.Encode()
}

func (s *site) signInPage(v *request) error {
	var message string
	if v.query("expired") != "" {
		message = "Your sign-in has expired. Sign in again to carry on where you were."
	}
	return s.offerSignIn(v, http.StatusOK, v.query("next"), message)
}

func (s *site) offerSignIn(v *request, status int, next, message string) error {
	// The flow's cookie must be set on the host that GitHub comes back to, by whatever name this page was reached.
	public := s.settings.PublicURL
	page := signInPage{Callback: public + admin.CallbackPath, Message: message}
	if s.people.OAuth != nil {
		page.Start = public + "/auth/start?" + url.Values{"next": {local(next)}}.Encode()
	}
	return render(v.w, status, "signin", v.frame, page)
}

func (s *site) startSignIn(v *request) error {
	if s.people.OAuth == nil {
		return v.redirect("/signin")
	}
	s.cookies.trim(v.w, v.Request, flowCookie, maxFlows-1)
	begun := flow{State: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: local(v.query("next"))}
	if err := seal(s.cookies, v.w, flowCookie.of(begun.State), begun); err != nil {
		return err
	}
	// Set now, so that tabs which finish signing in together do not each set their own.
	s.cookies.csrf(v.w, v.Request)
	return v.redirect(s.people.OAuth.URL(begun.State, begun.Verifier))
}

func (s *site) finishSignIn(v *request) error {
	begun, ok := unseal[flow](s.cookies, v.Request, flowCookie.of(v.query("state")))
	if !ok || s.people.OAuth == nil || !same(begun.State, v.query("state")) {
		return s.offerSignIn(v, http.StatusBadRequest, begun.Next,
			"That sign-in was not started in this browser, or took too long. Start it again.")
	}
	s.cookies.put(v.w, flowCookie.of(begun.State), "")
	switch refusal := v.query("error"); {
	case refusal == "redirect_uri_mismatch":
		return s.offerSignIn(v, http.StatusBadGateway, begun.Next,
			"The App's settings on GitHub must list "+s.settings.PublicURL+admin.CallbackPath+" as a callback URL.")
	case refusal != "":
		return s.offerSignIn(v, http.StatusForbidden, begun.Next,
			"GitHub did not authorise the sign-in. If you cancelled it, you can start again.")
	}
	session, err := s.people.SignIn(v.Context(), v.query("code"), begun.Verifier)
	if apperr.CodeOf(err) == apperr.GitHubUnavailable {
		zerolog.Ctx(v.Context()).Warn().Err(err).Msg("a sign-in failed")
		return s.offerSignIn(v, http.StatusBadGateway, begun.Next, "GitHub did not confirm the sign-in. "+
			"Try again; if it keeps failing, the server's client id or secret may be wrong.")
	} else if err != nil {
		return err
	}
	if err := seal(s.cookies, v.w, sessionCookie, session); err != nil {
		return err
	}
	return v.redirect(begun.Next)
}

func (s *site) signOut(v *request) error {
	if session, err := s.cookies.session(v.Request); err == nil {
		if err := s.people.SignOut(v.Context(), session); err != nil {
			return err
		}
	}
	s.cookies.put(v.w, sessionCookie, "")
	return v.redirect("/signin")
}
