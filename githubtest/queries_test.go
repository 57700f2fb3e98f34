package githubtest

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/handlers/servertest"
)

// These tests are of the stand-in alone. With the schemas that .ci/run fetches, they validate every query.

func TestEveryReadWorksOnTheOldestServer(t *testing.T) {
	t.Parallel()
	github := newStandIn(t)
	github.standIn.PlayEnterpriseServer(githost.OldestServer.Minor)
	everyReadWorks(t, github.install(t, nil))
}

// selection finds GraphQL in a string: a field with a selection or a page size after it.
var selection = regexp.MustCompile(`[\w)]\{[\w.]|^\{[\w.]|\((first|last):`)

func TestTryReadsSendsEveryQuery(t *testing.T) {
	t.Parallel()
	github := newStandIn(t)
	everyReadWorks(t, github.install(t, nil))
	var sent strings.Builder
	for _, call := range github.standIn.Calls() {
		sent.WriteString(servertest.QueryOf(call))
	}

	files, err := filepath.Glob("../app/githost/*.go")
	must(t, err)
	fragments := 0
	for _, path := range files {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		positions := token.NewFileSet()
		file, err := parser.ParseFile(positions, path, nil, 0)
		must(t, err)
		for node := range ast.Preorder(file) {
			literal, isLiteral := node.(*ast.BasicLit)
			if !isLiteral || literal.Kind != token.STRING {
				continue
			}
			text, err := strconv.Unquote(literal.Value)
			if must(t, err); !selection.MatchString(text) || strings.Contains(text, `\`) {
				continue
			}
			fragments++
			// A format is compared up to its first verb.
			if fixed, _, _ := strings.Cut(text, "%"); !strings.Contains(sent.String(), fixed) {
				t.Errorf("%s: doctor and this suite never send %q: add its read to probes, in app/githost/probes.go", positions.Position(node.Pos()), text)
			}
		}
	}
	if fragments == 0 {
		t.Error("no GraphQL was found in app/githost")
	}
}
