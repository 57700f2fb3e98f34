package gate_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/gate"
)

const sampleOwners = `* @All
# A comment.
*.js    @web @acme/Web   # and another
docs/*	docs@example.com
/apps/ @acme/web @web @web
/apps/open
**/logs 12+Ops@users.noreply.github.com
my\ files/ @dana
\[id\]/ @dana
not a [valid line
!keep.js @never
[ab].go @never
\#x @never
*.go @never nobody
`

func TestCodeOwnersFollowGitHubsRules(t *testing.T) {
	want := map[string]string{
		"a.go": "[@all]", "keep.js": "[@acme/web @web]", "A.JS": "[@all]", "#x": "[@all]",
		"docs/a.md": "[docs@example.com]", "docs/deep/a.md": "[@all]", "x/docs/a.md": "[@all]",
		"apps/a/b.go": "[@acme/web @web]", "x/apps/b.go": "[@all]", "apps/open/a.js": "",
		"apps/open/logs/1": "[@ops]", "x/my files/a": "[@dana]", "[id]/a": "[@dana]",
	}
	var paths []string
	for path := range want {
		paths = append(paths, path)
	}
	for _, text := range []string{sampleOwners, "\uFEFF" + strings.ReplaceAll(sampleOwners, "\n", " \r\n\r\n")} {
		owners, got := gate.ParseCodeOwners([]byte(text)), map[string]string{}
		groups := owners.Groups(gate.NewFiles(paths))
		for _, group := range groups {
			for _, path := range group.Paths {
				got[path] = fmt.Sprint(group.Owners)
			}
		}
		for path := range want {
			if got[path] != want[path] {
				t.Errorf("%s is owned by %q, want %q", path, got[path], want[path])
			}
		}
		if len(groups) != 5 || len(owners.AllOwners()) != 5 {
			t.Errorf("want five sets of owners, got %v and %v", groups, owners.AllOwners())
		}
	}
}

func TestUnusableCodeOwnersSayWhy(t *testing.T) {
	for cause, text := range map[gate.ReasonCode]string{
		gate.CodeOwnersTooLarge: "* @a\n" + strings.Repeat("#", gate.MaxCodeOwnersBytes),
		gate.CodeOwnersNotText:  "\xff\xfe*\x00 \x00@\x00a\x00",
	} {
		if owners := gate.ParseCodeOwners([]byte(text)); !owners.Problem().Is(cause) || owners.AllOwners() != nil {
			t.Errorf("%s: got %v", cause, owners.Problem())
		}
	}
	var absent *gate.CodeOwners
	if absent.Problem() != nil || absent.AllOwners() != nil || absent.Groups(gate.NewFiles([]string{"a"})) != nil {
		t.Error("an absent file has something to say")
	}
}

func FuzzCodeOwners(f *testing.F) {
	f.Add(sampleOwners, "docs/a.md")
	f.Fuzz(func(t *testing.T, text, path string) {
		owners, seen := gate.ParseCodeOwners([]byte(text)), map[string]bool{}
		for _, group := range owners.Groups(gate.NewFiles([]string{path, path + "/a", "apps/a.js"})) {
			if !slices.ContainsFunc(owners.AllOwners(), func(set []gate.Principal) bool { return len(set) > 0 && slices.Equal(set, group.Owners) }) {
				t.Fatalf("AllOwners lacks %v", group.Owners)
			}
			for _, path := range group.Paths {
				if seen[path] {
					t.Fatalf("%q is in two groups", path)
				}
				seen[path] = true
			}
		}
	})
}

func BenchmarkCodeOwners3000FilesBy2000Lines(b *testing.B) {
	text := "* @acme/all\n"
	for i := range 2000 {
		text += fmt.Sprintf([]string{"/services/s%d/", "services/s%d/**/*.go", "**/gen%d/**", "file%d.go", "*.x%d"}[i%5]+" @acme/t%d\n", i/5, i%200)
	}
	owners, files := gate.ParseCodeOwners([]byte(text)), gate.NewFiles(monorepoPaths())
	for b.Loop() {
		owners.Groups(files)
	}
}
