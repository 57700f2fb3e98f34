package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v4"
)

const (
	restRoot     = "/api/v3"
	graphQLPath  = "/api/graphql"
	mostBodySize = 4 << 20
)

// PersonalToken can read every repository, and write nothing.
const PersonalToken = "ghp_sandbox"

var errBroken = errors.New("the connection broke")

// ServeHTTP implements http.Handler.
func (g *GitHub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := g.answer(r)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	_, _ = answer.Body.WriteTo(w)
}

// RoundTrip implements http.RoundTripper, without a socket.
func (g *GitHub) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := g.answer(r.Clone(r.Context()))
	if err != nil {
		return nil, err
	}
	response := answer.Result()
	response.Request = r
	return response, nil
}

// answer serves a request whole, with the state held still.
func (g *GitHub) answer(r *http.Request) (*httptest.ResponseRecorder, error) {
	sent := cmp.Or[io.ReadCloser](r.Body, http.NoBody)
	body, err := io.ReadAll(io.LimitReader(sent, mostBodySize))
	if err := errors.Join(err, sent.Close(), r.Context().Err()); err != nil {
		return nil, err
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	defer g.look()()
	answer := httptest.NewRecorder()
	path, isAPI := strings.CutPrefix(r.URL.Path, "/api")
	if !isAPI {
		g.mux.ServeHTTP(answer, r)
		return answer, nil
	}

	call := Call{
		Method: r.Method, Path: strings.TrimPrefix(path, "/v3"), Header: r.Header,
		Body: string(body), Token: token(r), Step: g.step, At: g.options.Now(),
	}
	call.ToOlderServer = slices.Contains(g.absentFields, "runAttempt")
	if g.lagging && !call.IsWrite() {
		call.Step = g.shownStep
	}
	if g.enterpriseVersion != "" {
		answer.Header().Set("X-GitHub-Enterprise-Version", g.enterpriseVersion)
	}
	fault := g.strike(call)
	if fault == nil || fault.AfterEffect {
		g.mux.ServeHTTP(answer, r)
		call.Applied = answer.Code < http.StatusMultipleChoices
		if written := (struct{ ID int64 }{}); call.IsWrite() && json.Unmarshal(answer.Body.Bytes(), &written) == nil {
			call.Run = written.ID
		}
	}
	if fault != nil {
		answer = httptest.NewRecorder()
		maps.Copy(answer.Header(), fault.Header)
		answer.Code, answer.Body = fault.Status, bytes.NewBufferString(fault.Body)
	}
	call.Status = answer.Code
	if g.calls = append(g.calls, call); call.Status == 0 {
		return nil, errBroken
	}
	return answer, nil
}

// caller is whoever a credential stands for.
type caller struct {
	app          bool
	installation *Installation
	person       *Account
	// narrowed, if set, are the only permissions that an installation's token was asked with.
	narrowed   map[string]string
	everything bool
	expires    time.Time
}

func (c caller) sees(r *Repo) bool {
	switch {
	case r == nil:
		return false
	case c.installation != nil:
		return r.owner == c.installation.account
	default:
		// An App's user token reaches only where both the person and the App do.
		personReads := c.person != nil && r.owner.installation != nil && r.level(c.person) >= Read
		return c.everything || personReads
	}
}

func (c caller) may(permission string) bool {
	if c.narrowed != nil && c.narrowed[permission] == "" {
		return false
	}
	return c.installation == nil || c.installation.permissions[permission] != ""
}

func token(r *http.Request) string {
	_, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return credential
}

func (g *GitHub) identify(r *http.Request) (caller, bool) {
	if holder, found := g.tokens[token(r)]; found {
		removed := holder.installation != nil && holder.installation.account.installation != holder.installation
		unexpired := holder.expires.IsZero() || g.now().Before(holder.expires)
		return holder, !removed && unexpired
	}
	var claims jwt.RegisteredClaims
	publicKey := func(*jwt.Token) (any, error) { return &appKey().PublicKey, nil }
	_, err := jwt.ParseWithClaims(token(r), &claims, publicKey, jwt.WithValidMethods([]string{"RS256"}))
	return caller{app: true}, err == nil && g.app != nil && claims.Issuer == strconv.FormatInt(g.app.Credentials.AppID, 10)
}

// request is an authenticated call to the API.
type request struct {
	*http.Request
	caller
	// header is the answer's.
	header http.Header
}

// reply is an answer: JSON, or the bytes themselves for a string.
type reply struct {
	status int
	body   any
}

func ok(body any) reply { return reply{http.StatusOK, body} }

func refuse(status int, message string) reply { return reply{status, object{"message": message}} }

var (
	notFound     = refuse(http.StatusNotFound, "Not Found")
	inaccessible = refuse(http.StatusForbidden, "Resource not accessible by integration")
)

func (a reply) write(w http.ResponseWriter) {
	raw, isRaw := a.body.(string)
	if !isRaw {
		raw = string(encode(a.body))
		w.Header().Set("Content-Type", "application/json")
	}
	w.WriteHeader(a.status)
	_, _ = io.WriteString(w, raw)
}

// api adds a route that takes a credential, and spends an installation's quota.
func (g *GitHub) api(method, path string, serve func(request) reply) {
	quota := GraphQL
	if path != graphQLPath {
		quota, path = REST, restRoot+path
	}
	g.mux.HandleFunc(method+" "+path, func(w http.ResponseWriter, r *http.Request) {
		who, known := g.identify(r)
		switch i := who.installation; {
		case !known:
			refuse(http.StatusUnauthorized, "Bad credentials").write(w)
		case i != nil && !i.suspendedAt.IsZero():
			refuse(http.StatusForbidden, "This installation has been suspended").write(w)
		case i == nil || i.spend(quota, w.Header()):
			serve(request{r, who, w.Header()}).write(w)
		case quota == GraphQL:
			ok(object{"errors": []object{{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}}}).write(w)
		default:
			refuse(http.StatusForbidden, "API rate limit exceeded").write(w)
		}
	})
}

// repoAPI adds a route below /repos/OWNER/NAME that takes a permission.
func (g *GitHub) repoAPI(method, path, permission string, serve func(request, *Repo) reply) {
	g.api(method, "/repos/{owner}/{repo}"+path, func(r request) reply {
		asked := r.PathValue("owner") + "/" + r.PathValue("repo")
		switch repo := g.repo(asked); {
		case !r.sees(repo):
			return notFound
		case !strings.EqualFold(repo.fullName(), asked):
			r.header.Set("Location", g.URL()+strings.Replace(r.URL.RequestURI(), "/repos/"+asked, "/repos/"+repo.fullName(), 1))
			return refuse(http.StatusTemporaryRedirect, "Moved Permanently")
		case !r.may(permission):
			return inaccessible
		case method == http.MethodGet:
			return serve(r, repo.shown())
		default:
			return serve(r, repo)
		}
	})
}

// number is a numeric part of the path; 0 if it is none.
func (r request) number(name string) int64 {
	value, _ := strconv.ParseInt(r.PathValue(name), 10, 64)
	return value
}

// page cuts out the page that was asked for, and links to the next.
func (r request) page(items []object) []object {
	query := r.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(cmp.Or(max(size, 0), 30), mostPerPage), min(max(number, 1), len(items)+1)
	if number*size < len(items) {
		query.Set("page", strconv.Itoa(number+1))
		r.header.Set("Link", "<"+r.URL.Path+"?"+query.Encode()+`>; rel="next"`)
	}
	return items[min((number-1)*size, len(items)):min(number*size, len(items))]
}

// counted is a page inside an object that gives the total.
func (r request) counted(name string, items []object) reply {
	return ok(object{"total_count": len(items), name: r.page(items)})
}
