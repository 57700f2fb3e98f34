package githost

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/go-github/v62/github"
	fastjson "github.com/segmentio/encoding/json"

	"github.com/madebook/madebook/app/fact"
)

// queryError is one of the errors that GraphQL returns under HTTP 200.
type queryError struct {
	Type    string                `json:"type"`
	Message string                `json:"message"`
	Path    []fastjson.RawMessage `json:"path"`
}

func (e *queryError) Error() string { return "GitHub's GraphQL API: " + e.Message }

// at is the name of the field at one end of the error's path: 0 for the first, -1 for the last.
func (e *queryError) at(index int) string {
	if len(e.Path) == 0 {
		return ""
	}
	return strings.Trim(string(e.Path[(index+len(e.Path))%len(e.Path)]), `"`)
}

// query is a GraphQL document under construction. Values travel as variables, so its text
// depends on its shape alone and users' words never become part of it.
type query struct {
	declared  []string
	fields    strings.Builder
	variables map[string]any
}

// with declares a variable, and returns its name as the document writes it.
func (q *query) with(name, kind string, value any) string {
	if q.variables == nil {
		q.variables = map[string]any{}
	}
	if _, declared := q.variables[name]; !declared {
		q.declared = append(q.declared, "$"+name+":"+kind)
	}
	q.variables[name] = value
	return "$" + name
}

// ask adds a field at the top level.
func (q *query) ask(alias, field string) { q.fields.WriteString(alias + ":" + field + "\n") }

// askRepo adds fields of a repository, under an alias of their own.
func (q *query) askRepo(alias string, repo fact.Repo, fields string) {
	q.ask(alias, "repository(owner:"+q.with("owner", "String!", repo.Owner)+",name:"+q.with("name", "String!", repo.Name)+"){"+fields+"}")
}

// answer is a query's top-level fields, with the errors that the caller chose to bear.
type answer struct {
	Data   map[string]fastjson.RawMessage `json:"data"`
	Errors []*queryError                  `json:"errors"`
	// failure is the first field that did not decode.
	failure error
}

// field decodes a top-level field; the zero value where it is null.
func field[T any](a *answer, alias string) T {
	var value T
	if raw := a.Data[alias]; len(raw) > 0 {
		if err := fastjson.Unmarshal(raw, &value); err != nil && a.failure == nil {
			a.failure = fmt.Errorf("decoding GitHub's answer for %s: %w", alias, err)
		}
	}
	return value
}

// graphQL runs a query. Data can be partial, so any error that bearable does not accept fails it.
func (c *Client) graphQL(ctx context.Context, q *query, bearable func(*queryError) bool) (*answer, error) {
	body := struct {
		Query     string         `json:"query"`
		Variables map[string]any `json:"variables"`
	}{"query(" + strings.Join(q.declared, ",") + "){\n" + q.fields.String() + "}", q.variables}
	var raw []byte
	if err := c.quota.time.spend(ctx, purposeOf(ctx).paced, func() (err error) {
		raw, _, err = ask(c, func(api *github.Client) ([]byte, *github.Response, error) {
			return send(ctx, api, http.MethodPost, c.host.options.GraphQLURL, body)
		})
		return err
	}); err != nil {
		return nil, err
	}
	var result answer
	if _, err := fastjson.Parse(raw, &result, fastjson.DontCopyRawMessage); err != nil {
		return nil, fmt.Errorf("decoding GitHub's GraphQL answer: %w", err)
	}
	if slices.ContainsFunc(result.Errors, func(e *queryError) bool { return strings.HasPrefix(e.Type, "RATE_LIMIT") }) {
		return nil, c.quota.exhausted(ctx, graphQLResource)
	}
	var refusal error
	for _, failure := range result.Errors {
		switch permission := permissions[failure.at(-1)]; {
		case bearable != nil && bearable(failure):
		case failure.Type == "NOT_FOUND":
			return nil, fmt.Errorf("%w: %w", ErrNotFound, failure)
		case failure.Type == "FORBIDDEN" && permission != "":
			return nil, &PermissionError{permission}
		case failure.Type == "FORBIDDEN":
			refusal = fmt.Errorf("%w to show %s: %w", ErrRefused, failure.at(-1), failure)
		default:
			return nil, failure
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	if result.Data == nil {
		return nil, errors.New("GitHub's GraphQL answer has no data")
	}
	return &result, nil
}

type connection[T any] struct {
	TotalCount int `json:"totalCount"`
	Nodes      []T `json:"nodes"`
	PageInfo   struct {
		HasNextPage bool   `json:"hasNextPage"`
		EndCursor   string `json:"endCursor"`
	} `json:"pageInfo"`
}

const pageInfo = "pageInfo{hasNextPage endCursor}"

// complete reads the rest of a connection, which selection names on the node with that id and type.
// selection takes the cursor as $after.
func complete[T any](
	ctx context.Context, c *Client, list *connection[T], id, nodeType, selection string, bearable func(*queryError) bool,
) error {
	for pages := 1; list.PageInfo.HasNextPage; pages++ {
		if pages == mostPages {
			return fmt.Errorf("a %s has more than %d pages of one list", nodeType, mostPages)
		}
		var q query
		q.with("after", "String", unlessEmpty(list.PageInfo.EndCursor))
		q.ask("node", "node(id:"+q.with("id", "ID!", id)+"){... on "+nodeType+"{list:"+selection+"}}")
		result, err := c.graphQL(ctx, &q, bearable)
		if err != nil {
			return err
		}
		next := field[struct {
			List *connection[T] `json:"list"`
		}](result, "node").List
		if next == nil {
			return errors.Join(result.failure, fmt.Errorf("a %s vanished between two pages", nodeType))
		}
		list.Nodes, list.PageInfo = append(list.Nodes, next.Nodes...), next.PageInfo
	}
	return nil
}
