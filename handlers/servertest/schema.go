package servertest

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"sync"
	"testing"

	"github.com/vektah/gqlparser/v2"
	"github.com/vektah/gqlparser/v2/ast"
	"github.com/vektah/gqlparser/v2/parser"
	"github.com/vektah/gqlparser/v2/validator"

	"github.com/madebook/madebook/app/sandbox"
)

// SchemasVariable names a folder that holds GitHub's published GraphQL schemas, which .ci/run fetches. With it set,
// each test fails if the sandbox was sent a query that GitHub would refuse.
const SchemasVariable = "MADEBOOK_TEST_GRAPHQL_SCHEMAS"

// The schema of github.com today, and one from before the oldest Enterprise Server that Madebook supports.
var currentSchema, olderSchema = schemaIn("current.graphql"), schemaIn("older.graphql")

// schema validates each distinct query once.
type schema struct {
	name   string
	load   func() (*ast.Schema, error)
	passed sync.Map
}

func schemaIn(name string) *schema {
	return &schema{name: name, load: sync.OnceValues(func() (*ast.Schema, error) {
		text, err := fs.ReadFile(os.DirFS(os.Getenv(SchemasVariable)), name)
		if err != nil {
			return nil, err
		}
		document, err := parser.ParseSchemas(validator.Prelude, &ast.Source{Name: name, Input: string(text)})
		if err != nil {
			return nil, err
		}
		// GitHub deprecates fields that their interfaces do not, which the validator refuses.
		for _, definition := range document.Definitions {
			for _, field := range definition.Fields {
				field.Directives = nil
			}
		}
		return validator.ValidateSchemaDocument(document)
	})}
}

func (s *schema) validate(query string) error {
	if _, passed := s.passed.Load(query); passed {
		return nil
	}
	loaded, err := s.load()
	if err != nil {
		return err
	}
	if _, problems := gqlparser.LoadQueryWithRules(loaded, query, nil); len(problems) > 0 {
		return fmt.Errorf("%s refuses a query: %w\n%s", s.name, problems, query)
	}
	s.passed.Store(query, true)
	return nil
}

// QueryOf is the text of a GraphQL call; empty for any other.
func QueryOf(call sandbox.Call) string {
	var body struct {
		Query string `json:"query"`
	}
	if call.IsQuery() {
		_ = json.Unmarshal([]byte(call.Body), &body) // A body that is not JSON holds no query.
	}
	return body.Query
}

// ValidateQueries holds every query that the sandbox gets during a test to GitHub's schema.
func ValidateQueries(tb testing.TB, github *sandbox.GitHub) {
	if os.Getenv(SchemasVariable) == "" {
		return
	}
	tb.Cleanup(func() {
		// Only an answer says which server it is, so the first call to an older one cannot be written for it.
		told := false
		for _, call := range github.Calls() {
			against := currentSchema
			if call.ToOlderServer && told {
				against = olderSchema
			}
			told = call.ToOlderServer
			if query := QueryOf(call); query != "" {
				if err := against.validate(query); err != nil {
					tb.Error(err)
					return
				}
			}
		}
	})
}
