package sandbox

import (
	"crypto/rand"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/oauth2"
)

const (
	grantLife     = 10 * time.Minute
	userTokenLife = 8 * time.Hour
)

// grant is a person's consent, until the App trades its code for a token.
type grant struct {
	person              *Account
	redirect, challenge string
	expires             time.Time
}

func (g *GitHub) routeOAuth() {
	g.mux.HandleFunc("/login/oauth/authorize", g.authorize)
	g.mux.HandleFunc("POST /login/oauth/access_token", g.exchange)
}

// authorize offers the people to sign in as. A POST to the same address, with the field "login", picks one.
func (g *GitHub) authorize(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	if g.app == nil || query.Get("client_id") != g.app.Credentials.ClientID {
		page{Title: "Not found", Text: "No App has this client id."}.write(w, http.StatusNotFound)
		return
	}
	callbacks, redirect := g.app.Manifest.CallbackURLs, query.Get("redirect_uri")
	if redirect == "" && len(callbacks) > 0 {
		redirect = callbacks[0]
	}
	people := where(g.accounts, func(a *Account) bool { return a.kind == user })
	switch person := g.account(r.PostFormValue("login")); {
	case !slices.Contains(callbacks, redirect):
		page{Title: "Be careful!", Text: "The redirect_uri is not associated with this application."}.write(w, http.StatusBadRequest)
	case query.Has("code_challenge") && query.Get("code_challenge_method") != "S256":
		page{Title: "Invalid request", Text: "The code_challenge_method must be S256."}.write(w, http.StatusBadRequest)
	case !slices.Contains(people, person):
		choose := page{Title: "Sign in to " + g.app.Manifest.Name, Text: "Choose who to be.", Field: "login"}
		choose.Choices = choicesOf(people)
		choose.write(w, http.StatusOK)
	default:
		code := rand.Text()
		g.grants[code] = grant{person, redirect, query.Get("code_challenge"), g.now().Add(grantLife)}
		sendBack(w, r, redirect, map[string]string{"code": code, "state": query.Get("state")})
	}
}

// exchange answers 200 even when it refuses, and with a form unless JSON is asked for, as GitHub does.
func (g *GitHub) exchange(w http.ResponseWriter, r *http.Request) {
	id, secret, basic := r.BasicAuth()
	if !basic {
		id, secret = r.FormValue("client_id"), r.FormValue("client_secret")
	}
	answer, granted := url.Values{}, g.grants[r.FormValue("code")]
	switch redirect := r.FormValue("redirect_uri"); {
	case g.app == nil || id != g.app.Credentials.ClientID || secret != g.app.Credentials.ClientSecret:
		answer.Set("error", "incorrect_client_credentials")
	case !g.now().Before(granted.expires),
		granted.challenge != "" && granted.challenge != oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")):
		answer.Set("error", "bad_verification_code")
	case redirect != "" && redirect != granted.redirect:
		answer.Set("error", "redirect_uri_mismatch")
	default:
		delete(g.grants, r.FormValue("code"))
		answer = url.Values{
			"access_token": {g.userToken(granted.person)}, "token_type": {"bearer"},
			"expires_in": {strconv.Itoa(int(userTokenLife.Seconds()))},
		}
	}
	if !strings.Contains(r.Header.Get("Accept"), "json") {
		w.Header().Set("Content-Type", "application/x-www-form-urlencoded")
		ok(answer.Encode()).write(w)
		return
	}
	fields := object{}
	for name := range answer {
		fields[name] = answer.Get(name)
	}
	if answer.Has("expires_in") {
		fields["expires_in"] = userTokenLife.Seconds()
	}
	ok(fields).write(w)
}

func (g *GitHub) userToken(person *Account) string {
	minted := "ghu_" + rand.Text()
	g.tokens[minted] = caller{person: person, expires: g.now().Add(userTokenLife)}
	return minted
}

// Token is a user token of the App's, as if the person had signed in.
func (a *Account) Token() string {
	defer a.github.look()()
	return a.github.userToken(a)
}

// RevokeTokens ends the person's user tokens.
func (a *Account) RevokeTokens() {
	defer a.github.look()()
	maps.DeleteFunc(a.github.tokens, func(_ string, holder caller) bool { return holder.person == a })
}
