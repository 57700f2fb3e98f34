package madebook_test

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the import rules in .golangci.yml from docs/architecture.md")

const module = "github.com/madebook/madebook"

var (
	packageRow = regexp.MustCompile("(?m)^\\|([^|]*)\\| `([^`]+)` \\|")
	lintRules  = regexp.MustCompile(`(?s)(# Begin import order[^\n]*\n).*?( *# End import order)`)
)

// layer is a run of rows in the manual's table. Its packages may import only those of lower layers.
type layer struct {
	name     string
	packages []string
}

// documentedLayers reads the table of packages, lowest layer first.
func documentedLayers(t *testing.T) []layer {
	_, section, _ := strings.Cut(readFile(t, "docs/architecture.md"), "\n## Packages\n")
	section, _, _ = strings.Cut(section, "\n## ")
	var layers []layer
	for _, row := range packageRow.FindAllStringSubmatch(section, -1) {
		if name := strings.TrimSpace(row[1]); name != "" {
			layers = append(layers, layer{name: strings.ToLower(strings.ReplaceAll(name, " ", "-"))})
		}
		last := &layers[len(layers)-1]
		last.packages = append(last.packages, row[2])
	}
	slices.Reverse(layers)
	return layers
}

func readFile(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestTheManualListsEveryPackageOnce(t *testing.T) {
	listed := map[string]int{}
	for _, each := range documentedLayers(t) {
		for _, name := range each.packages {
			listed[name]++
		}
	}
	exists := map[string]bool{}
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != "." && strings.HasPrefix(entry.Name(), ".")
		if ignored := hidden || entry.Name() == "testdata"; ignored && entry.IsDir() {
			return fs.SkipDir
		}
		if strings.HasSuffix(path, ".go") {
			exists[filepath.ToSlash(filepath.Dir(path))] = true
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for name := range exists {
		if listed[name] != 1 {
			t.Errorf("docs/architecture.md lists the package %s %d times, want once", name, listed[name])
		}
	}
	for name := range listed {
		if !exists[name] {
			t.Errorf("docs/architecture.md lists the package %s, which does not exist", name)
		}
	}
}

func TestTheLinterEnforcesTheManualsImportOrder(t *testing.T) {
	var rules strings.Builder
	below := ""
	for _, each := range documentedLayers(t) {
		var folders, denied []string
		for _, name := range each.packages {
			folders = append(folders, strings.TrimPrefix(name+"/", "./"))
			denied = append(denied, "{pkg: "+strings.TrimSuffix(module+"/"+name, "/.")+"$, desc: *order}")
		}
		pattern := folders[0]
		if len(folders) > 1 {
			pattern = "{" + strings.Join(folders, ",") + "}"
		}
		fmt.Fprintf(&rules, "        %s:\n", each.name)
		fmt.Fprintf(&rules, "          files: [&%s \"${base-path}/%s*.go\", %s\"!$test\"]\n", each.name, pattern, below)
		fmt.Fprintf(&rules, "          deny:\n            - %s\n", strings.Join(denied, "\n            - "))
		below = "*" + each.name + ", " + below
	}
	text := strings.Replace(rules.String(), "*order", "&order see the order of packages in docs/architecture.md", 1)

	have := readFile(t, ".golangci.yml")
	at := lintRules.FindStringSubmatchIndex(have)
	if at == nil {
		t.Fatal(".golangci.yml has lost the comments that mark the import order")
	}
	want := have[:at[3]] + text + have[at[4]:]
	if *update {
		if err := os.WriteFile(".golangci.yml", []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if have != want {
		t.Error(".golangci.yml and docs/architecture.md disagree on the import order; run go test . -update")
	}
}
