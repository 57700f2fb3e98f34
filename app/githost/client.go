package githost

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync"

	"github.com/bradleyfalzon/ghinstallation/v2"
	"github.com/google/go-github/v62/github"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/madebook/madebook/app/fact"
)

// mostPages bounds any one listing: 10,000 items.
const mostPages = 100

// Errors that callers act on.
var (
	// ErrNotFound is also what GitHub says of a repository that the caller may not see.
	ErrNotFound = errors.New("GitHub does not have it, or does not show it")
	// ErrRefused means that GitHub did not, and will not, do what was asked: the answer was a 4xx.
	ErrRefused = errors.New("GitHub refused")
	// ErrMoved means that a pull request changed while it was being read.
	ErrMoved = errors.New("the pull request changed while it was being read")
	// ErrRenamed means that a repository no longer has the name that it was asked for by. Policies can depend on that name.
	ErrRenamed = errors.New("the repository has been renamed or transferred")
)

// PermissionError means that the installation has not been granted a permission.
type PermissionError struct{ Permission string }

func (e *PermissionError) Error() string {
	return "the App lacks the permission " + e.Permission + ": read"
}

// Unwrap makes it a refusal.
func (*PermissionError) Unwrap() error { return ErrRefused }

// permissions names the one that GraphQL wants for a field.
var permissions = map[string]string{
	"defaultBranchRef": "contents", "ref": "contents", "pullRequest": "pull_requests",
	"checkSuites": "checks", "statusCheckRollup": "checks",
	"mergeQueue": "merge_queues", "workflowRun": "actions", "status": "statuses", "closingIssuesReferences": "issues", "team": "members",
}

// Client calls GitHub as one installation, as the App, or with a token. It is safe for concurrent use.
type Client struct {
	host         *Host
	installation fact.InstallationID
	quota        *quota
	connect      func() (*github.Client, error)

	mutex  sync.Mutex
	github *github.Client
}

func (h *Host) newClient(id fact.InstallationID, connect func(http.RoundTripper) (*github.Client, error)) *Client {
	limited := newQuota(h, id)
	return &Client{host: h, installation: id, quota: limited, connect: func() (*github.Client, error) { return connect(limited) }}
}

// current returns the authenticated client, making a new one in place of rejected.
func (c *Client) current(rejected *github.Client) (*github.Client, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.github == nil || c.github == rejected {
		fresh, err := c.connect()
		if err != nil {
			return nil, err
		}
		c.github = fresh
	}
	return c.github, nil
}

// ask makes one request through go-github. A token that was revoked early is replaced once.
func ask[T any](c *Client, request func(*github.Client) (T, *github.Response, error)) (T, *github.Response, error) {
	var none T
	var client *github.Client
	for retried := false; ; retried = true {
		var err error
		if client, err = c.current(client); err != nil {
			return none, nil, err
		}
		answer, response, err := request(client)
		status := statusOf(err)
		switch {
		case err == nil:
			return answer, response, nil
		case status == http.StatusUnauthorized && !retried && c.installation != 0:
		case status == http.StatusNotFound:
			return none, nil, fmt.Errorf("%w: %w: %w", ErrRefused, ErrNotFound, err)
		case status >= 400 && status < 500:
			return none, nil, fmt.Errorf("%w: %w", ErrRefused, err)
		default:
			return none, nil, err
		}
	}
}

// get is ask for an answer in JSON. go-github takes an empty body for an empty answer, such as a list of no statuses.
func get[T any](c *Client, request func(*github.Client) (T, *github.Response, error)) (T, *github.Response, error) {
	answer, response, err := ask(c, request)
	if err == nil && response.ContentLength == 0 {
		err = errors.New("GitHub's answer is empty")
	}
	return answer, response, err
}

// getAll reads a whole list, page by page.
func getAll[Page, Item any](
	c *Client, request func(*github.Client, github.ListOptions) (Page, *github.Response, error), items func(Page) []Item,
) ([]Item, error) {
	var all []Item
	for number := 1; number <= mostPages; number++ {
		page, response, err := get(c, func(api *github.Client) (Page, *github.Response, error) {
			return request(api, github.ListOptions{Page: number, PerPage: pageSize})
		})
		if err != nil {
			return nil, err
		}
		if all = append(all, items(page)...); response.NextPage == 0 {
			return all, nil
		}
	}
	return nil, fmt.Errorf("GitHub lists more than %d items", mostPages*pageSize)
}

func itself[T any](list []T) []T { return list }

// send makes a request that go-github has no method for, and returns the answer's body.
func send(ctx context.Context, api *github.Client, method, address string, body any) ([]byte, *github.Response, error) {
	request, err := api.NewRequest(method, address, body)
	if err != nil {
		return nil, nil, err
	}
	var answer bytes.Buffer
	response, err := api.Do(ctx, request, &answer)
	return answer.Bytes(), response, err
}

func statusOf(err error) int {
	if failure, ok := errors.AsType[*github.ErrorResponse](err); ok && failure.Response != nil {
		return failure.Response.StatusCode
	}
	if failure, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && failure.Response != nil {
		// ghinstallation leaves a refusal's body open.
		_ = failure.Response.Body.Close()
		return failure.Response.StatusCode
	}
	return 0
}

// getOwn decodes the answer into a type of our own. It is only for a call or a field that go-github lacks.
func getOwn[T any](ctx context.Context, api *github.Client, path string) (answer T, response *github.Response, err error) {
	raw, response, err := send(ctx, api, http.MethodGet, path, nil)
	if err == nil {
		if err = fastjson.Unmarshal(raw, &answer); err != nil {
			err = fmt.Errorf("decoding GitHub's answer to %s: %w", path, err)
		}
	}
	return answer, response, err
}

// rest is get for getOwn.
func rest[T any](ctx context.Context, c *Client, path string, answer *T) (response *github.Response, err error) {
	*answer, response, err = get(c, func(api *github.Client) (T, *github.Response, error) { return getOwn[T](ctx, api, path) })
	return response, err
}

// listPages is getAll for getOwn. path ends in "?" or "&".
func listPages[Page, Item any](ctx context.Context, c *Client, path string, items func(*Page) []Item) ([]Item, error) {
	return getAll(c, func(api *github.Client, page github.ListOptions) (Page, *github.Response, error) {
		return getOwn[Page](ctx, api, fmt.Sprintf("%sper_page=%d&page=%d", path, page.PerPage, page.Page))
	}, func(page Page) []Item { return items(&page) })
}

func repoPath(repo fact.Repo, rest string) string {
	return "repos/" + url.PathEscape(repo.Owner) + "/" + url.PathEscape(repo.Name) + rest
}
