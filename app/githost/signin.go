package githost

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/google/go-github/v62/github"
	"golang.org/x/oauth2"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

// ErrTokenRejected means that a person's token has expired or been revoked.
var ErrTokenRejected = errors.New("GitHub no longer accepts this sign-in")

// OAuth is the App's side of signing in with GitHub.
// https://docs.github.com/apps/creating-github-apps/authenticating-with-a-github-app/generating-a-user-access-token-for-a-github-app
type OAuth struct {
	config oauth2.Config
	client *http.Client
}

// OAuth returns the sign-in flow of the GitHub at webURL, which comes back to callbackURL.
func (h *Host) OAuth(webURL, clientID, clientSecret, callbackURL string) *OAuth {
	return &OAuth{
		config: oauth2.Config{ClientID: clientID, ClientSecret: clientSecret, RedirectURL: callbackURL, Endpoint: oauth2.Endpoint{
			AuthURL: webURL + "/login/oauth/authorize", TokenURL: webURL + "/login/oauth/access_token", AuthStyle: oauth2.AuthStyleInParams,
		}},
		client: &http.Client{
			Transport: h.options.Transport, Timeout: callTimeout,
			// A redirect could carry the client secret to another host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// URL is where a person goes to sign in. verifier is the PKCE secret that Exchange needs again.
func (o *OAuth) URL(state, verifier string) string {
	return o.config.AuthCodeURL(state, oauth2.S256ChallengeOption(verifier))
}

// Exchange turns the code that a person came back with into their token.
func (o *OAuth) Exchange(ctx context.Context, code, verifier string) (string, error) {
	token, err := o.config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, o.client), code, oauth2.VerifierOption(verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		// Its own text holds the whole answer.
		return "", fmt.Errorf("%w the code: %s %s", ErrRefused, refusal.Response.Status, refusal.ErrorCode)
	} else if err != nil {
		return "", err
	}
	return token.AccessToken, nil
}

// asPerson tells a token that is no longer good from any other refusal.
func asPerson(err error) error {
	if statusOf(err) == http.StatusUnauthorized {
		return ErrTokenRejected
	}
	return err
}

// Self is the person whose token the client holds.
func (c *Client) Self(ctx context.Context) (gate.Account, error) {
	user, _, err := get(c, func(api *github.Client) (*github.User, *github.Response, error) {
		return api.Users.Get(ctx, "")
	})
	if err == nil && user.GetID() == 0 {
		err = errors.New("GitHub did not say whose token it is")
	}
	return userOf(user).Fact(), asPerson(err)
}

// RepoAccess is how a person sees a repository.
type RepoAccess struct {
	Permission fact.Permission
	// Public is set where anyone with an account could see as much.
	Public bool
}

func accessTo(repo *github.Repository) RepoAccess {
	switch can := repo.GetPermissions(); {
	case can["admin"]:
		return RepoAccess{Permission: fact.AdminAccess}
	case can["maintain"]:
		return RepoAccess{Permission: fact.MaintainAccess}
	case can["push"]:
		return RepoAccess{Permission: fact.WriteAccess}
	default:
		return RepoAccess{Permission: fact.ReadAccess, Public: !repo.GetPrivate()}
	}
}

// RepoAccess is how the person whose token the client holds sees a repository. It is ErrNotFound where they do not.
func (c *Client) RepoAccess(ctx context.Context, repo fact.Repo) (RepoAccess, error) {
	seen, _, err := get(c, func(api *github.Client) (*github.Repository, *github.Response, error) {
		return api.Repositories.Get(ctx, repo.Owner, repo.Name)
	})
	// Single sign-on and address lists answer 403, and a name may have passed to another repository.
	another := err == nil && seen.GetID() != int64(repo.ID)
	if another || statusOf(err) == http.StatusForbidden {
		return RepoAccess{}, ErrNotFound
	}
	return accessTo(seen), asPerson(err)
}

// UserRepos is where the App is installed, as far as one person can see.
type UserRepos struct {
	// Repos leaves out archived ones, which take no checks.
	Repos map[fact.RepoID]UserRepo
	// Suspended names the accounts whose installation is suspended.
	Suspended []string
}

// UserRepo is a repository that a person has been given access to.
type UserRepo struct {
	RepoAccess
	FullName     string
	Installation fact.InstallationID
}

// AllRepoAccess lists the repositories with the App that the person whose token the client holds has been given access to.
func (c *Client) AllRepoAccess(ctx context.Context) (UserRepos, error) {
	installations, err := getAll(c, func(api *github.Client, page github.ListOptions) ([]*github.Installation, *github.Response, error) {
		return api.Apps.ListUserInstallations(ctx, &page)
	}, itself)
	if err != nil {
		return UserRepos{}, asPerson(err)
	}
	all := UserRepos{Repos: map[fact.RepoID]UserRepo{}}
	for _, installation := range installations {
		if installation.SuspendedAt != nil {
			all.Suspended = append(all.Suspended, installation.GetAccount().GetLogin())
			continue
		}
		listed, err := getAll(c, func(api *github.Client, page github.ListOptions) (*github.ListRepositories, *github.Response, error) {
			return api.Apps.ListUserRepos(ctx, installation.GetID(), &page)
		}, repositoriesOn)
		// One account that shuts them out must not hide the others.
		if status := statusOf(err); err != nil && status != http.StatusForbidden && status != http.StatusNotFound {
			return UserRepos{}, asPerson(err)
		}
		for _, seen := range listed {
			if !seen.GetArchived() {
				installed := fact.InstallationID(installation.GetID())
				all.Repos[fact.RepoID(seen.GetID())] = UserRepo{accessTo(seen), seen.GetFullName(), installed}
			}
		}
	}
	return all, nil
}

// People answers the questions about teams and access alone, without reading a commit.
func (c *Client) People(ctx context.Context, repo fact.Repo, questions fact.Questions) (*fact.Reading, error) {
	var q query
	askPeople(&q, repo, questions)
	result, err := c.graphQL(ctx, &q, bearable)
	if err != nil {
		return nil, err
	}
	var reading fact.Reading
	err = (&read{Client: c, repo: repo, questions: questions}).readPeople(ctx, result, &reading)
	return &reading, errors.Join(err, result.failure)
}
