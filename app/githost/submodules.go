package githost

import (
	"regexp"
	"slices"
	"strings"

	"github.com/madebook/madebook/app/fact"
)

// GitHub lists a changed submodule as it does a file, so .gitmodules has to tell them apart.

var submodulePath = regexp.MustCompile(`(?im)^[ \t]*path[ \t]*=(.*)$`)

// askSubmodules asks for .gitmodules at both ends of a change, since it may add a submodule or remove one.
func askSubmodules(q *query, alias string, repo fact.Repo, base, head string) {
	lookup := func(end, revision string) string {
		return " " + end + ":object(expression:" + q.with(alias+end, "String!", revision+":.gitmodules") + "){... on Blob{text}}"
	}
	q.askRepo(alias, repo, lookup("base", base)+lookup("head", head))
}

// submodulesAmong lists the paths that are submodules at either end.
func submodulesAmong(paths []string, result *answer, alias string) []string {
	type blob struct {
		Text string `json:"text"`
	}
	files := field[struct {
		Base blob `json:"base"`
		Head blob `json:"head"`
	}](result, alias)
	declared := map[string]bool{}
	for _, match := range submodulePath.FindAllStringSubmatch(files.Base.Text+"\n"+files.Head.Text, -1) {
		declared[strings.Trim(match[1], " \t\r\"/")] = true
	}
	if len(declared) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return !declared[path] })
}
