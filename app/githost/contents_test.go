package githost_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/githost"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/gate"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestContentsReadsFilesAndFoldersInBatches(t *testing.T) {
	t.Parallel()
	world := servertest.NewWorld(t, "")
	files := sandbox.Files{"logo.png": "\x00PNG", "huge.txt": strings.Repeat("x", 600<<10), "ci/deep/run.sh": "make test\n"}
	for i := range 150 {
		files[fmt.Sprintf("ci/%d.txt", i)] = fmt.Sprint("file ", i)
	}
	commit := gate.SHA(world.Repo.Commit(files).SHA)
	at := func(path string) fact.Location { return fact.Location{Commit: commit, Path: path} }
	asked := []fact.Location{at("absent"), at("ci")}
	for path := range files {
		asked = append(asked, at(path))
	}
	address := world.GitHub.URL()
	host, err := githost.New(githost.Options{RESTURL: address + "/api/v3", GraphQLURL: address + "/api/graphql", Now: world.Clock.Now})
	if err != nil {
		t.Fatal(err)
	}
	client, repo := host.WithToken(sandbox.PersonalToken), fact.Repo{Owner: "acme", Name: "shop"}

	found, err := client.Contents(t.Context(), repo, asked, []fact.Location{at(""), at("ci"), at("nowhere")})
	if err != nil {
		t.Fatal(err)
	}
	if len(found.Files) != len(files) || string(found.Files[at("ci/149.txt")].Text) != "file 149" {
		t.Errorf("read %d of %d files, the last as %q", len(found.Files), len(files), found.Files[at("ci/149.txt")].Text)
	}
	for _, path := range []string{"logo.png", "huge.txt"} {
		if content := found.Files[at(path)]; !content.Unreadable || len(content.Text) > 0 {
			t.Errorf("%s is not marked unreadable", path)
		}
	}
	if len(found.Folders) != 2 || len(found.Folders[at("")]) != 4 || len(found.Folders[at("ci")]) != 151 {
		t.Errorf("listed %d folders, the root as %v", len(found.Folders), found.Folders[at("")])
	}
	if calls := len(world.GitHub.Calls()); calls != 2 {
		t.Errorf("took %d calls, want 2", calls)
	}

	unseen := fact.Location{Commit: gate.SHA(strings.Repeat("f", 40)), Path: "README.md"}
	if _, err := client.Contents(t.Context(), repo, []fact.Location{unseen}, nil); !errors.Is(err, githost.ErrMoved) {
		t.Errorf("a commit that GitHub does not show gave %v, and must not read as a missing file", err)
	}
}
