package web

import (
	"net/http"
	"path"
	"strconv"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/people"
)

type tokensPage struct {
	Repo      people.VisibleRepo
	Tokens    []people.TokenRow
	PublicURL string
	Lifetimes []int
	// Asked fills the form. Secret is that of the token just made, and Refusal why none was.
	Asked           admin.TokenRequest
	Secret, Refusal string
}

func (s *site) tokens(v *request) error {
	s.showFormResult(v, false)
	return s.showTokens(v, http.StatusOK, tokensPage{})
}

func (s *site) showTokens(v *request, status int, page tokensPage) (err error) {
	if page.Repo, page.Tokens, err = s.people.RepoTokens(v.Context(), v.session, v.repository()); err != nil {
		return err
	}
	page.PublicURL, page.Lifetimes = s.settings.PublicURL, []int{7, 30, admin.DefaultTokenDays, 365}
	if page.Asked.Days == 0 {
		page.Asked.Days = admin.DefaultTokenDays
	}
	return render(v.w, status, "tokens", v.frame, page)
}

// createToken answers with the page itself, so that the secret is in no address and no cookie.
func (s *site) createToken(v *request) error {
	asked := admin.TokenRequest{Name: v.PostForm.Get("name"), Kind: fact.TokenKind(v.PostForm.Get("kind")), Nonce: v.nonce()}
	var err error
	if asked.Days, err = strconv.Atoi(v.PostForm.Get("days")); err != nil {
		asked.Days = -1
	}
	secret, err := s.people.CreateToken(v.Context(), v.session, v.repository(), asked)
	if message, status, refused := refusal(err); refused {
		return s.showTokens(v, status, tokensPage{Asked: asked, Refusal: message})
	} else if err != nil {
		return err
	}
	return s.showTokens(v, http.StatusCreated, tokensPage{Secret: secret})
}

func (s *site) revokeToken(v *request) error {
	if err := s.people.RevokeToken(v.Context(), v.session, v.repository(), fact.TokenID(v.PathValue("id"))); err != nil {
		return err
	}
	return s.finish(v, revoked)
}

// backToTokens answers a browser that opens a revocation's address, as it does when it restores a tab.
func (s *site) backToTokens(v *request) error {
	return v.redirect(local(path.Dir(path.Dir(v.URL.EscapedPath()))))
}
