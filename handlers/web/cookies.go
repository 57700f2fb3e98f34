package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/gorilla/securecookie"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
	"github.com/madebook/madebook/config"
)

// cookie is one of the cookies that the pages set.
type cookie struct {
	name  string
	lasts time.Duration
}

var (
	// sessionCookie outlives the sign-in that it holds, so that a page can say that it has run out.
	sessionCookie = cookie{"madebook_session", 7 * 24 * time.Hour}
	// csrfCookie outlives a sign-in too, so that a form can be sent again after a new one.
	csrfCookie = cookie{"madebook_csrf", 365 * 24 * time.Hour}
	flowCookie = cookie{"madebook_signing_in", 15 * time.Minute}
	doneCookie = cookie{"madebook_done", 10 * time.Second}
)

// of is one of a family of cookies that a browser holds side by side, each for its own subject.
func (c cookie) of(subject string) cookie {
	return cookie{c.name + "_" + fact.Digest(subject)[:12], c.lasts}
}

// cookies seals what the browser keeps. Its keys follow from the App's client
// secret, so every replica has the same, and changing the secret signs everyone out.
type cookies struct {
	codec   *securecookie.SecureCookie
	csrfKey []byte
	https   bool
}

func newCookies(settings *config.Server) *cookies {
	secret := settings.ClientSecret
	if secret == "" {
		// Nobody can sign in, so no cookie may be believed.
		secret = rand.Text()
	}
	key := func(purpose string) []byte { return mac([]byte(secret), "madebook cookie "+purpose) }
	return &cookies{
		codec:   securecookie.New(key("signature"), key("encryption")).SetSerializer(securecookie.JSONEncoder{}),
		csrfKey: key("forms"), https: strings.HasPrefix(strings.ToLower(settings.PublicURL), "https:"),
	}
}

func mac(key []byte, text string) []byte {
	hash := hmac.New(sha256.New, key)
	hash.Write([]byte(text))
	return hash.Sum(nil)
}

func (c *cookies) name(which cookie) string {
	if c.https {
		// The prefix keeps a neighbouring host from setting it.
		return "__Host-" + which.name
	}
	return which.name
}

// put sets a cookie, or with "" removes it. Lax lets a link on GitHub lead to a page that is signed in.
func (c *cookies) put(w http.ResponseWriter, which cookie, value string) {
	age := int(which.lasts.Seconds())
	if value == "" {
		age = -1
	}
	http.SetCookie(w, &http.Cookie{ //nolint:gosec // Secure wherever the site is https
		Name: c.name(which), Value: value, Path: "/", MaxAge: age,
		HttpOnly: true, Secure: c.https, SameSite: http.SameSiteLaxMode,
	})
}

func (c *cookies) get(r *http.Request, which cookie) string {
	found, err := r.Cookie(c.name(which))
	if err != nil {
		return ""
	}
	return found.Value
}

// trim removes all but the newest few cookies of a family. Browsers send the oldest first.
func (c *cookies) trim(w http.ResponseWriter, r *http.Request, family cookie, keep int) {
	for _, each := range slices.Backward(r.Cookies()) {
		if suffix, found := strings.CutPrefix(each.Name, c.name(family)+"_"); found {
			if keep--; keep < 0 {
				c.put(w, cookie{name: family.name + "_" + suffix}, "")
			}
		}
	}
}

func seal[T any](c *cookies, w http.ResponseWriter, which cookie, value T) error {
	sealed, err := c.codec.Encode(which.name, value)
	if err == nil {
		c.put(w, which, sealed)
	}
	return err
}

func unseal[T any](c *cookies, r *http.Request, which cookie) (value T, ok bool) {
	err := c.codec.Decode(which.name, c.get(r, which), &value)
	return value, err == nil
}

func (c *cookies) session(r *http.Request) (people.Session, error) {
	session, ok := unseal[people.Session](c, r, sessionCookie)
	if !ok {
		return people.Session{}, errAnonymous
	}
	return session, nil
}

// csrf is the value that this browser's forms must carry.
func (c *cookies) csrf(w http.ResponseWriter, r *http.Request) string {
	browser := c.get(r, csrfCookie)
	if browser == "" {
		browser = rand.Text()
		c.put(w, csrfCookie, browser)
	}
	return c.formValue(browser)
}

func (c *cookies) formValue(browser string) string {
	return base64.RawURLEncoding.EncodeToString(mac(c.csrfKey, browser))
}

func (c *cookies) matchesCSRF(r *http.Request) bool {
	browser := c.get(r, csrfCookie)
	return browser != "" && same(r.PostFormValue("csrf"), c.formValue(browser))
}

// same compares secrets in constant time.
func same(a, b string) bool { return hmac.Equal([]byte(a), []byte(b)) }
