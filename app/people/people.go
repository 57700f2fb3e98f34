// Package people is the service behind the pages: what a signed-in person sees and does. GitHub says who they are
// and what they may read.
package people

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/madebook/madebook/app/admin"
	"github.com/madebook/madebook/app/apperr"
	"github.com/madebook/madebook/app/cache"
	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/loader"
	"github.com/madebook/madebook/app/missions"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/config"
	"github.com/madebook/madebook/gate"
)

// signInLasts is the life of the token that GitHub gives a person.
const signInLasts = 8 * time.Hour

// errSignedOut means that a sign-in has run out or been ended, here or on GitHub.
var errSignedOut = apperr.New(apperr.Unauthenticated, "the sign-in is no longer valid")

// Session is a person who has signed in with GitHub. Only Service.SignIn makes one,
// so nothing that holds a Madebook token can reach a method that takes it.
type Session struct {
	SignIn  string       `json:"sign_in"`
	Account gate.Account `json:"account"`
	// Token is their own, for asking GitHub what they can see.
	Token string `json:"token"`
}

// Service answers for one person at a time, within what GitHub lets them see.
type Service struct {
	// OAuth is nil where the App's client id and secret are not set.
	OAuth *githost.OAuth

	settings *config.Server
	store    *store.Store
	host     *githost.Host
	reader   *loader.Loader
	missions *missions.Service
	admin    *admin.Service
	tokens   admin.Tokens

	access        *cache.Cache[githost.RepoAccess]
	allAccess     *cache.Cache[githost.UserRepos]
	rosters       *cache.Cache[*fact.Reading]
	setupStatuses *cache.Cache[admin.SetupStatus]
	// sweepsAsked keeps a repository that is slow to appear from causing a sweep on each view.
	sweepsAsked *cache.Cache[bool]
	installing  installing
}

// Options are what the service is built on.
type Options struct {
	Settings *config.Server
	Store    *store.Store
	Host     *githost.Host
	Reader   *loader.Loader
	Missions *missions.Service
	Admin    *admin.Service
	Tokens   admin.Tokens
}

// New returns the service, with empty caches.
func New(options Options) *Service {
	now := options.Store.Now
	s := &Service{
		settings: options.Settings, store: options.Store, host: options.Host, reader: options.Reader,
		missions: options.Missions, admin: options.Admin, tokens: options.Tokens,
		access:        cache.New[githost.RepoAccess](now),
		allAccess:     cache.New[githost.UserRepos](now),
		rosters:       cache.New[*fact.Reading](now),
		sweepsAsked:   cache.New[bool](now),
		setupStatuses: cache.New[admin.SetupStatus](now),
	}
	if settings := options.Settings; settings.ClientID != "" {
		s.OAuth = s.host.OAuth(settings.WebURL, settings.ClientID, settings.ClientSecret, settings.PublicURL+admin.CallbackPath)
	}
	return s
}

// Now is the time by the store's clock.
func (s *Service) Now() time.Time { return s.store.Now() }

// SignIn finishes what OAuth.URL began.
func (s *Service) SignIn(ctx context.Context, code, verifier string) (Session, error) {
	session := Session{SignIn: rand.Text()}
	var err error
	if session.Token, err = s.OAuth.Exchange(ctx, code, verifier); err == nil {
		session.Account, err = s.host.WithToken(session.Token).Self(ctx)
	}
	if err != nil {
		return Session{}, apperr.FromGitHub(err)
	}
	return session, s.store.SaveSignIn(ctx, session.SignIn, s.Now().Add(signInLasts))
}

// CheckSignIn is Unauthenticated once a sign-in has run out or been ended.
func (s *Service) CheckSignIn(ctx context.Context, session Session) error {
	err := s.store.CheckSignIn(ctx, session.SignIn)
	if errors.Is(err, store.ErrNotFound) {
		return errSignedOut
	}
	return err
}

// SignOut ends a sign-in on every replica.
func (s *Service) SignOut(ctx context.Context, session Session) error {
	return s.store.EndSignIn(ctx, session.SignIn)
}

// VisibleRepo is a repository as one person sees it.
type VisibleRepo struct {
	store.RepoState
	githost.RepoAccess
}

// VisibleRepo finds the repository "owner/name". One that the person cannot read is NotFound, like one that does not exist.
func (s *Service) VisibleRepo(ctx context.Context, session Session, name string) (VisibleRepo, error) {
	repo, err := s.store.RepoNamed(ctx, name)
	if err != nil {
		return VisibleRepo{}, err
	}
	return s.checkRead(ctx, session, repo)
}

func accessKey(session Session, repo fact.RepoID) string {
	return fmt.Sprint(session.SignIn, " ", repo)
}

func (s *Service) checkRead(ctx context.Context, session Session, repo store.RepoState) (VisibleRepo, error) {
	access, err := s.access.Get(ctx, accessKey(session, repo.ID), func(ctx context.Context) (githost.RepoAccess, error) {
		return s.host.WithToken(session.Token).RepoAccess(ctx, repo.Repo)
	})
	return VisibleRepo{repo, access}, s.explainUserCall(ctx, session, err)
}

// checkWrite asks GitHub, and not the cache, who a person is and that they can write to a repository. A login can pass to
// somebody else, and a mere reader must not be able to spend the installation's quota.
func (s *Service) checkWrite(ctx context.Context, session Session, repo store.RepoState) (gate.Account, VisibleRepo, error) {
	s.access.Forget(accessKey(session, repo.ID))
	visible, err := s.checkRead(ctx, session, repo)
	if err == nil {
		err = mayWrite(visible)
	}
	if err != nil {
		return gate.Account{}, VisibleRepo{}, err
	}
	account, err := s.host.WithToken(session.Token).Self(ctx)
	return account, visible, s.explainUserCall(ctx, session, err)
}

// explainUserCall says what a failure of a call with a person's token means for them.
func (s *Service) explainUserCall(ctx context.Context, session Session, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, githost.ErrTokenRejected):
		return errors.Join(errSignedOut, s.SignOut(ctx, session))
	case errors.Is(err, githost.ErrNotFound):
		return apperr.ErrNotFound
	default:
		return apperr.FromGitHub(err)
	}
}

// VisibleRepos lists the repositories that a person has been given access to, by name.
func (s *Service) VisibleRepos(ctx context.Context, session Session) ([]VisibleRepo, error) {
	all, err := s.allAccess.Get(ctx, session.SignIn, s.host.WithToken(session.Token).AllRepoAccess)
	if err != nil {
		return nil, s.explainUserCall(ctx, session, err)
	}
	repos, err := s.store.Repos(ctx, 0)
	if err != nil {
		return nil, err
	}
	var visibleRepos []VisibleRepo
	for _, repo := range repos {
		if access, found := all.Repos[repo.ID]; found {
			visibleRepos = append(visibleRepos, VisibleRepo{repo, access.RepoAccess})
		}
	}
	if len(all.Repos) == 0 {
		// Whoever has just installed the App should not have to wait to see it.
		s.allAccess.Forget(session.SignIn)
	}
	return visibleRepos, nil
}

func mayWrite(visible VisibleRepo) error {
	if !visible.Permission.CanWrite() {
		return apperr.New(apperr.Forbidden, "That takes write access to %s, which you do not have.", visible.FullName())
	}
	return nil
}
