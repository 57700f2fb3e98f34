package fact_test

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/fact/facttest"
)

// The tests in this file fail when a new field is left out somewhere. CONTRIBUTING.md has the whole path.

func TestAddKeepsEveryQuestion(t *testing.T) {
	t.Parallel()
	var united fact.Questions
	all := facttest.Full[fact.Questions]()
	if united.Add(all); !reflect.DeepEqual(united, all) {
		t.Errorf("Questions.Add drops something:\n got %+v\nwant %+v", united, all)
	}
}

// comparesEveryField checks that same notices each field, but for those that it is said to leave out.
func comparesEveryField[T any](t *testing.T, same func(a, b T) bool, leftOut ...string) {
	t.Helper()
	full := facttest.Full[T]()
	for path, other := range facttest.EachLacking[T]() {
		excused := slices.ContainsFunc(leftOut, func(field string) bool { return strings.HasPrefix(path+".", field+".") })
		if same(full, other) != excused {
			t.Errorf("%T.%s: either compare it, or list it here with the reason why not", full, path)
		}
	}
}

func TestEveryFieldOfAPullRequestIsCompared(t *testing.T) {
	t.Parallel()
	comparesEveryField(t, fact.Pull.Same,
		"Number", "Author", "Fork", // They never change.
		"Body.Text", "Body.Closes", "Body.By", // They change with Body.Digest.
		"MergedAt", "MergedBy", "MergeCommit", // They change with State.
		"UpdatedAt", "Edited", "Reopened", "HeadSince", "Tenure", "Pushes", // They say when and how the rest changed.
	)
}

func TestEveryFieldOfAPolicySourceIsCompared(t *testing.T) {
	t.Parallel()
	comparesEveryField(t, fact.PolicySource.Same,
		"Commit",                          // Most pushes leave the files alone.
		"Earlier", "Replaced", "PushedAt", // They are history, which no read shows.
	)
}

func sameJSON[T any](a, b T) bool {
	first, _ := json.Marshal(a)
	second, _ := json.Marshal(b)
	return string(first) == string(second)
}

// The store compares these by their JSON.
func TestEveryFieldOfAReadIsStored(t *testing.T) {
	t.Parallel()
	comparesEveryField(t, sameJSON[fact.Reading])
	comparesEveryField(t, sameJSON[fact.Diff], "Changes") // Only the read itself needs them.
	comparesEveryField(t, sameJSON[fact.CI])
	comparesEveryField(t, sameJSON[fact.Review])
}

func TestEveryFileOfAReadingIsFetchedAndKept(t *testing.T) {
	t.Parallel()
	full := facttest.Full[fact.Reading]()
	for path := range facttest.EachLacking[fact.Reading]() {
		// Full sets each string to its own path.
		listed := slices.ContainsFunc(full.Files(), func(file fact.File) bool { return string(file.Blob) == path })
		if strings.HasSuffix(path, ".Blob") && !listed {
			t.Errorf("Reading.Files leaves out %s", path)
		}
	}
}
