// Package web serves the pages: set-up, sign-in, the attention queue, missions,
// repositories and tokens. They are rendered on the server and run no script.
package web

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app"
	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/config"
)

// maxForm is far above the longest form, so that a note that is too long is answered with a message.
const maxForm = 256 << 10

// site serves the pages of one replica.
type site struct {
	people   *people.Service
	settings *config.Server
	cookies  *cookies
	origins  *http.CrossOriginProtection
	log      zerolog.Logger
}

// request is one request for a page.
type request struct {
	*http.Request
	w http.ResponseWriter
	// session is zero where nobody is signed in, which only an open route allows.
	session people.Session
	frame   frame
}

// route is a page or a form. Unless it is open to all, it needs a person who has signed in.
type route struct {
	pattern string
	serve   func(*site, *request) error
	open    bool
}

var routes = []route{
	{pattern: "GET /{$}", serve: (*site).queue},
	{pattern: "GET /missions/{id}", serve: (*site).mission},
	{pattern: "POST /missions/{id}/attest", serve: (*site).attest},
	{pattern: "POST /missions/{id}/withdraw", serve: (*site).withdraw},
	{pattern: "POST /missions/{id}/override", serve: (*site).override},
	{pattern: "POST /missions/{id}/withdraw-override", serve: (*site).withdrawOverride},
	{pattern: "POST /missions/{id}/remove-clause", serve: (*site).removeClause},
	{pattern: "GET /insights", serve: (*site).insights},
	{pattern: "GET /repos", serve: (*site).repos},
	{pattern: "GET /repos/{owner}/{name}", serve: (*site).repo},
	{pattern: "GET /repos/{owner}/{name}/tokens", serve: (*site).tokens},
	{pattern: "POST /repos/{owner}/{name}/tokens", serve: (*site).createToken},
	{pattern: "POST /repos/{owner}/{name}/tokens/{id}/revoke", serve: (*site).revokeToken},

	{pattern: "GET /missions/{id}/{action}", serve: (*site).backToMission, open: true},
	{pattern: "GET /repos/{owner}/{name}/tokens/{id}/revoke", serve: (*site).backToTokens, open: true},
	{pattern: "GET /signin", serve: (*site).signInPage, open: true},
	{pattern: "GET /auth/start", serve: (*site).startSignIn, open: true},
	{pattern: "GET " + admin.CallbackPath, serve: (*site).finishSignIn, open: true},
	{pattern: "POST /auth/signout", serve: (*site).signOut, open: true},
	{pattern: "GET /install", serve: (*site).install, open: true},
	{pattern: "GET " + admin.InstalledPath, serve: (*site).installed, open: true},
	{pattern: "GET /ruleset.json", serve: (*site).ruleset, open: true},
	{pattern: "GET /setup", serve: (*site).setupIsOver, open: true},
	{pattern: "GET /setup/{step}", serve: (*site).setupIsOver, open: true},
	{pattern: "/", serve: (*site).noSuchPage, open: true},
}

// Mount adds the pages to a server's routes.
func Mount(mux *http.ServeMux, madebook *app.App, log zerolog.Logger) {
	s := &site{
		people: madebook.People, settings: &madebook.Settings,
		cookies: newCookies(&madebook.Settings), origins: http.NewCrossOriginProtection(), log: log,
	}
	// A proxy may change the Host header. A public URL that is no origin leaves the check stricter.
	_ = s.origins.AddTrustedOrigin(madebook.Settings.PublicURL)
	mountAssets(mux)
	for _, each := range routes {
		mux.HandleFunc(each.pattern, func(w http.ResponseWriter, r *http.Request) { s.handle(w, r, each) })
	}
}

func (s *site) handle(w http.ResponseWriter, r *http.Request, route route) {
	// The route is logged in place of the address, whose query may hold a code.
	log := s.log.With().Str("route", route.pattern).Logger()
	v := &request{Request: r.WithContext(log.WithContext(r.Context())), w: w, frame: frame{Now: s.people.Now(), Nonce: rand.Text()}}
	secure(w)
	err := s.admit(v, route)
	if err == nil {
		err = route.serve(s, v)
	}
	if err != nil {
		s.fail(v, err)
	}
}

var (
	errCrossSite = errors.New("the form came from another site")
	errNoCSRF    = errors.New("the form does not match the browser's cookie")
	errBadForm   = errors.New("the form could not be read")
	errAnonymous = errors.New("nobody is signed in")
)

// admit checks a form's origin, and who is asking. The Authorization header is never read: a token opens no page.
func (s *site) admit(v *request, route route) error {
	if strings.HasPrefix(route.pattern, http.MethodPost) {
		v.Body = http.MaxBytesReader(v.w, v.Body, maxForm)
		switch {
		case s.origins.Check(v.Request) != nil:
			return errCrossSite
		case v.ParseForm() != nil:
			return errBadForm
		case !s.cookies.matchesCSRF(v.Request):
			return errNoCSRF
		}
		v.frame.CSRF = s.cookies.csrf(v.w, v.Request)
	}
	session, err := s.cookies.session(v.Request)
	if err == nil {
		err = s.people.CheckSignIn(v.Context(), session)
	}
	if err == nil {
		v.session, v.frame.Login, v.frame.CSRF = session, session.Account.Login, s.cookies.csrf(v.w, v.Request)
	}
	if route.open {
		return nil
	}
	return err
}

// secure sets the headers of every page.
func secure(w http.ResponseWriter) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy("'self'"))
	header.Set("Cache-Control", "no-store")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("X-Frame-Options", "DENY")
}

func contentPolicy(formAction string) string {
	return "default-src 'none'; style-src 'self'; img-src 'self'; base-uri 'none'; frame-ancestors 'none'; form-action " + formAction
}

func (v *request) redirect(to string) error {
	http.Redirect(v.w, v.Request, to, http.StatusSeeOther)
	return nil
}

func (v *request) query(name string) string { return v.URL.Query().Get(name) }

func (v *request) repository() string { return v.PathValue("owner") + "/" + v.PathValue("name") }

// home is the page that a request is for, or that its form is on.
func (v *request) home() string {
	switch {
	case v.Method != http.MethodPost:
		return v.URL.RequestURI()
	case v.PathValue("owner") != "":
		return "/repos/" + url.PathEscape(v.PathValue("owner")) + "/" + url.PathEscape(v.PathValue("name")) + "/tokens"
	case strings.HasPrefix(v.URL.Path, "/missions/"):
		return "/missions/" + url.PathEscape(v.PathValue("id"))
	default:
		return "/"
	}
}

// link is a labelled address.
type link struct {
	Text, URL string
	Current   bool
}

// pager leads through a list. Each address is empty where there is no such page.
type pager struct{ First, Next string }

func (v *request) pager(next, anchor string) pager {
	var p pager
	if v.query("cursor") != "" {
		p.First = v.with("cursor", "") + anchor
	}
	if next != "" {
		p.Next = v.with("cursor", next) + anchor
	}
	return p
}

// with is the address of this page from its start, with one parameter changed.
func (v *request) with(name, value string) string {
	path, _, _ := strings.Cut(v.home(), "?")
	query := v.URL.Query()
	query.Del("cursor")
	query.Del(name)
	if value != "" {
		query.Set(name, value)
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
