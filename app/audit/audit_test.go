package audit

import (
	"bytes"
	"crypto/ed25519"
	"encoding/csv"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
	"github.com/madebook/madebook/gate"
)

var (
	privateKey = record.NewKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	publicKeys = NewKeys(privateKey.Public())
)

// chainOf makes a signed record for each title.
func chainOf(t testing.TB, titles ...string) (chain []record.Sealed) {
	t.Helper()
	previous := ""
	for i, title := range titles {
		draft := fact.MergeRecord{Repository: "acme/shop", PullRequest: i + 1, Title: title, Head: gate.SHA(strings.Repeat("a", 40))}
		draft.Link = fact.Link{Repository: 1, Sequence: int64(i + 1), Previous: previous}
		sealed, err := record.Seal(draft, privateKey)
		if err != nil {
			t.Fatal(err)
		}
		chain, previous = append(chain, sealed), record.Hash(sealed.JSON)
	}
	return chain
}

func writeAll(t testing.TB, format Format, titles ...string) {
	t.Helper()
	writeChain(t, format, chainOf(t, titles...)...)
}

func writeChain(t testing.TB, format Format, chain ...record.Sealed) {
	t.Helper()
	for i := range chain {
		if err := format.write(&chain[i]); err != nil {
			t.Fatal(err)
		}
	}
	if err := format.finish(Summary{Records: len(chain)}); err != nil {
		t.Fatal(err)
	}
}

func signedExport(t testing.TB, titles ...string) []byte {
	t.Helper()
	var file bytes.Buffer
	writeAll(t, Signed(&file, privateKey), titles...)
	return file.Bytes()
}

// onlyOne stands for a file that verifies, but not as an export.
const onlyOne = "a single envelope"

func faultIn(t testing.TB, file []byte) string {
	t.Helper()
	found, err := Verify(t.Context(), bytes.NewReader(file), publicKeys)
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault.Error()
	} else if err != nil {
		t.Fatal(err)
	}
	if found.Export == nil {
		return onlyOne
	}
	return ""
}

func TestVerifyFailsOnAnyOneByte(t *testing.T) {
	// The titles' lengths give the payloads each amount of base64 padding.
	file := signedExport(t, "a", "ab", "abc")
	if fault := faultIn(t, file); fault != "" {
		t.Fatal(fault)
	}
	for at, was := range file {
		// The lowest bit is the one that padding can hide, and 0x20 is letter case, which JSON's keys ignore.
		for change, changed := range map[string][]byte{
			"flipping bit 0 of": slices.Concat(file[:at], []byte{was ^ 0x01}, file[at+1:]),
			"flipping bit 5 of": slices.Concat(file[:at], []byte{was ^ 0x20}, file[at+1:]),
			"a space before":    slices.Concat(file[:at], []byte{' '}, file[at:]),
			"cutting from":      file[:at],
		} {
			if faultIn(t, changed) == "" {
				t.Errorf("%s byte %d (%q) went unnoticed", change, at, was)
			}
		}
	}
}

func TestVerifyNamesWhatWasDoneToTheFile(t *testing.T) {
	file := signedExport(t, "one", "two")
	line, other := slices.Collect(bytes.Lines(file)), slices.Collect(bytes.Lines(signedExport(t, "uno", "dos")))
	for _, each := range []struct {
		file []byte
		want string
	}{
		{nil, "empty"},
		{slices.Concat(line[1], line[2]), "removed or added"},
		{slices.Concat(line[0], line[0], line[1], line[2]), "repeated"},
		{slices.Concat(line[1], line[0], line[2]), "reordered"},
		{slices.Concat(other[0], line[1], line[2]), "the chain is broken"},
		{slices.Concat(other[0], other[1], line[2]), "another export"},
		{line[1], onlyOne},
		{slices.Concat([]byte("\uFEFF"), bytes.ReplaceAll(bytes.TrimSpace(line[1]), []byte(","), []byte(",\r\n  "))), onlyOne},
		{slices.Concat(line[0], line[1]), "cut short"},
		{slices.Concat(file, line[0]), "line 4: something was added"},
		{slices.Concat(file, []byte("\n")), "line 4: something was added"},
		{bytes.ReplaceAll(file, []byte("\n"), []byte("\r\n")), "line endings"},
		{bytes.TrimSpace(file), "last line break"},
		{slices.Concat([]byte("\uFEFF"), file), "encoding"},
		{[]byte("repository,pull_request\n"), "CSV"},
	} {
		if got := faultIn(t, each.file); !strings.Contains(got, each.want) {
			t.Errorf("got %q, want %q", got, each.want)
		}
	}
	if fault := faultIn(t, signedExport(t)); fault != "" {
		t.Errorf("a period without merges: %s", fault)
	}
}

// Whoever exports holds the key, and could leave a record out and sign the rest.
func TestVerifyFailsOnAMissingRecordEvenIfTheExportIsSignedSo(t *testing.T) {
	chain := chainOf(t, "one", "two", "three")
	var file bytes.Buffer
	writeChain(t, Signed(&file, privateKey), chain[0], chain[2])
	if fault := faultIn(t, file.Bytes()); !strings.Contains(fault, "record 2 is missing") {
		t.Errorf("got %q", fault)
	}
}

func TestAnExportByTheFirstReleaseStillVerifies(t *testing.T) {
	file, fileErr := os.ReadFile("testdata/first-release.jsonl")
	text, textErr := os.ReadFile("testdata/first-release.pub")
	key, err := record.ParsePublicKey(text)
	if err = errors.Join(fileErr, textErr, err); err != nil {
		t.Fatal(err)
	}
	whole, err := Verify(t.Context(), bytes.NewReader(file), NewKeys(key))
	if err != nil || whole.Export.Records != 1 || whole.Unsigned != 1 || whole.Lapsed != 0 {
		t.Errorf("the export: %+v, %v", whole, err)
	}
	first, _, _ := bytes.Cut(file, []byte("\n"))
	if one, err := Verify(t.Context(), bytes.NewReader(first), NewKeys(key)); err != nil || len(one.Single.Subject) != 2 {
		t.Errorf("its first envelope: %+v, %v", one, err)
	}
}

func TestUnsignedRecordsAfterSignedOnesAreCountedApart(t *testing.T) {
	var counts Signing
	for _, link := range []fact.Link{{Repository: 1}, {Repository: 1, Signed: true}, {Repository: 1}, {Repository: 2}} {
		counts.count(link)
	}
	if counts.Unsigned != 3 || counts.Lapsed != 1 {
		t.Errorf("got %+v", counts)
	}
}

func FuzzVerifyAcceptsOnlyTheOriginal(f *testing.F) {
	original := signedExport(f, "one")
	f.Add(original)
	f.Fuzz(func(t *testing.T, file []byte) {
		if (faultIn(t, file) == "") != bytes.Equal(file, original) {
			t.Errorf("wrong about %q", file)
		}
	})
}

func TestCSVKeepsTitlesText(t *testing.T) {
	for title, want := range map[string]string{
		`=HYPERLINK("x","y")`: `'=HYPERLINK("x","y")`,
		"\t +1":               "  '+1",
		"\r@SUM(A1)":          "'@SUM(A1)",
		"＝1":                  "'＝1",
		"a;-2":                "a;'-2",
		"a\n=b, c - d":        "a =b, c - d",
	} {
		var file bytes.Buffer
		writeAll(t, CSV(&file), title)
		if rows, err := csv.NewReader(&file).ReadAll(); err != nil || rows[1][2] != want {
			t.Errorf("%q became %q, %v; want %q", title, rows, err, want)
		}
	}
	if long := cell(strings.Repeat("é", 40000)); len(long) > 32767 || !strings.Contains(long, "cut") {
		t.Errorf("a long cell has %d bytes", len(long))
	}
}
