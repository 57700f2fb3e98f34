package web

import (
	"errors"
	"net/http"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/people"
)

// problem is a page that says why a request came to nothing. A form's text is never lost on it.
type problem struct {
	Title, Message string
	Typed          string
	// SignIn, when set, leads to signing in without leaving the page.
	SignIn string
	// Resend holds the form's fields, where sending it to Action again could work.
	Action string
	Resend map[string]string
	Links  []link
	// Absences may explain why a page was not found.
	Absences people.Absences
}

var toQueue = []link{{Text: "Go to the attention queue", URL: "/"}}

// refusal is the message and status for an error that is the answer to what a person asked.
func refusal(err error) (message string, status int, ok bool) {
	switch coded := apperr.From(err); coded.Code {
	case apperr.Forbidden:
		return coded.Message, http.StatusForbidden, true
	case apperr.Conflict:
		return coded.Message, http.StatusConflict, true
	case apperr.Refused:
		return coded.Message, http.StatusUnprocessableEntity, true
	case apperr.Invalid:
		return "The " + coded.Field + " " + coded.Message + ".", http.StatusBadRequest, true
	default:
		return "", 0, false
	}
}

func (s *site) noSuchPage(v *request) error {
	page := problem{Title: "Not found", Message: "There is no page at this address.", Links: toQueue}
	return render(v.w, http.StatusNotFound, "problem", v.frame, page)
}

func (s *site) fail(v *request, err error) {
	posted, expired := v.Method == http.MethodPost, apperr.CodeOf(err) == apperr.Unauthenticated
	signedOut := expired || errors.Is(err, errAnonymous)
	if signedOut && !posted {
		_ = v.redirect(signInURL(v.home(), expired))
		return
	}
	page, status, retry := explain(v, err, signedOut)
	if signedOut {
		v.frame.Login = ""
	}
	if apperr.CodeOf(err) == apperr.GitHubUnavailable && !posted {
		// A withdrawal from an earlier commit is recorded without GitHub, though its page cannot then be shown.
		s.showFormResult(v, false)
	}
	if status == http.StatusNotFound && v.session.SignIn != "" {
		// They do not depend on the address, so they show nothing of what exists there.
		page.Absences, _ = s.people.Absences(v.Context(), v.session)
	}
	if posted {
		// Another site's form was never parsed, so its text is not repeated.
		page.Typed = v.PostForm.Get("note") + v.PostForm.Get("reason") + v.PostForm.Get("name")
		page.Links = []link{{Text: "Go back", URL: local(v.home())}}
	}
	if posted && retry {
		page.Action, page.Resend = v.URL.EscapedPath(), map[string]string{}
		for name := range v.PostForm {
			page.Resend[name] = v.PostForm.Get(name)
		}
		delete(page.Resend, "csrf")
	}
	if err := render(v.w, status, "problem", v.frame, page); err != nil {
		zerolog.Ctx(v.Context()).Error().Err(err).Msg("the error page could not be made")
		http.Error(v.w, page.Message, status)
	}
}

// explain words an error, and says whether the same request could work later.
func explain(v *request, err error, signedOut bool) (page problem, status int, retry bool) {
	again := []link{{Text: "Try again", URL: local(v.home())}}
	if message, status, ok := refusal(err); ok {
		return problem{Title: "That cannot be done", Message: message, Links: toQueue}, status, false
	}
	switch {
	case signedOut:
		return problem{
			Title:   "Your sign-in has expired",
			Message: "Nothing was recorded. Sign in again, then come back to this tab and send it again.",
			SignIn:  signInURL(v.home(), false),
		}, http.StatusUnauthorized, true
	case errors.Is(err, errCrossSite):
		return problem{
			Title:   "That form came from another site",
			Message: "Nothing was recorded. Use the form on Madebook's own page.",
		}, http.StatusForbidden, false
	case errors.Is(err, errNoCSRF):
		return problem{
			Title:   "That form is out of date",
			Message: "Nothing was recorded. Check that cookies are allowed, then go back and fill it in again.",
		}, http.StatusForbidden, false
	case errors.Is(err, errBadForm):
		return problem{
			Title:   "That form could not be read",
			Message: "It is malformed or far too long. Nothing was recorded.",
		}, http.StatusBadRequest, false
	case apperr.CodeOf(err) == apperr.NotFound:
		return problem{
			Title:   "Not found",
			Message: "It does not exist, or it is in a repository that you cannot read on GitHub or where Madebook is not running.",
			Links:   toQueue,
		}, http.StatusNotFound, false
	case apperr.CodeOf(err) == apperr.GitHubUnavailable:
		zerolog.Ctx(v.Context()).Warn().Err(err).Msg("a page needed GitHub")
		message := "Madebook shows nothing until GitHub confirms what you may see. Try again in a moment."
		if v.Method == http.MethodPost {
			message = "Nothing was recorded, since Madebook could not confirm the change and your access. Try again in a moment."
		}
		return problem{Title: "GitHub did not answer", Message: message, Links: again}, http.StatusBadGateway, true
	default:
		if v.Context().Err() == nil {
			zerolog.Ctx(v.Context()).Error().Err(err).Msg("a page failed")
		}
		return problem{
			Title:   "Something went wrong",
			Message: "The server's log says what. Try again in a moment.",
			Links:   again,
		}, http.StatusInternalServerError, true
	}
}
