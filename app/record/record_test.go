package record

import (
	"crypto/ed25519"
	"encoding/json"
	"slices"
	"testing"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/gate"
)

var mergedAt = time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)

func evidence(source gate.Source, kind gate.Kind, label string, status gate.Status) gate.Evidence {
	return gate.Evidence{
		Source: source, Kind: kind, Label: label, Status: status, Standing: gate.Current,
		Provenance: gate.Provenance{Issuer: label}, At: mergedAt.Add(-time.Hour),
	}
}

func tests(status gate.Status) gate.Evidence {
	return evidence(gate.Observed, gate.UnitTest, "CI / test", status)
}

func approval() gate.Evidence { return evidence(gate.Attested, gate.HumanReview, "bob", gate.Passed) }

func green(known ...gate.Evidence) *fact.Decided {
	return &fact.Decided{
		Commit: "head", Since: mergedAt.Add(-time.Minute), Check: gate.Success,
		Verdict: gate.Verdict{Outcome: gate.Success, Evidence: known},
	}
}

func merge(decided *fact.Decided) *fact.MergeRecord {
	return &fact.MergeRecord{
		Head: "head", Author: gate.Account{Login: "alice"}, MergedAt: mergedAt, Decided: decided,
		Chained: fact.Chained{Type: fact.MergeType},
	}
}

func typesOf(record *fact.MergeRecord) (types []ExceptionType) {
	for _, each := range Exceptions(record) {
		types = append(types, each.Type)
	}
	return types
}

func TestTheControlsHoldWhateverThePolicySaid(t *testing.T) {
	type types = []ExceptionType
	// Each change starts with the tests first in its evidence, and the approval second.
	for name, each := range map[string]struct {
		change func(*fact.MergeRecord, []gate.Evidence)
		want   types
	}{
		"reviewed and tested": {func(*fact.MergeRecord, []gate.Evidence) {}, nil},
		"tests only reported": {func(_ *fact.MergeRecord, e []gate.Evidence) { e[0].Source = gate.Reported }, types{NoPassingTests}},
		"only lint":           {func(_ *fact.MergeRecord, e []gate.Evidence) { e[0].Kind = gate.Lint }, types{NoPassingTests}},
		"tests still running": {func(_ *fact.MergeRecord, e []gate.Evidence) { e[0].Status = gate.NotRun }, types{NoPassingTests}},
		"an old approval":     {func(_ *fact.MergeRecord, e []gate.Evidence) { e[1].Standing = gate.Superseded }, types{NoIndependentReview}},
		"the author's own":    {func(_ *fact.MergeRecord, e []gate.Evidence) { e[1].Issuer = "Alice" }, types{NoIndependentReview}},
		"self-signed":         {func(_ *fact.MergeRecord, e []gate.Evidence) { e[1].SelfSigned = true }, types{NoIndependentReview, SelfSigned}},
		"a failure that the policy ignored": {func(r *fact.MergeRecord, _ []gate.Evidence) {
			failed := evidence(gate.Observed, gate.Browser, "e2e", gate.Failed)
			failed.NotCounted = gate.Quote("Ignored.")
			r.Unpublished = append(r.Unpublished, failed)
		}, types{NoPassingTests}},
		"a failure that a later run mended": {func(r *fact.MergeRecord, e []gate.Evidence) {
			e[0].Status, r.Unpublished = gate.Failed, []gate.Evidence{tests(gate.Passed)}
			r.Unpublished[0].At = mergedAt
		}, nil},
		"tested in the queue alone": {func(r *fact.MergeRecord, e []gate.Evidence) {
			e[0].Kind, r.Group = gate.Lint, &fact.GroupRecord{Evidence: []gate.Evidence{tests(gate.Passed)}}
		}, nil},
		"overridden": {func(r *fact.MergeRecord, _ []gate.Evidence) { r.Decided.Verdict.Waiver = &gate.Waiver{} }, types{Override}},
		"bypassed":   {func(r *fact.MergeRecord, _ []gate.Evidence) { r.PastShutGate = true }, types{Bypass}},
		"the policy": {func(r *fact.MergeRecord, _ []gate.Evidence) { r.PolicyFiles = []string{"madebook.yml"} }, types{PolicyChange}},
		"pushed": {func(r *fact.MergeRecord, _ []gate.Evidence) {
			r.Type, r.Decided, r.PastShutGate = fact.DirectPush, nil, true
		}, types{DirectPush, NoIndependentReview, NoPassingTests}},
		"the rest of a rebase": {func(r *fact.MergeRecord, _ []gate.Evidence) { r.Continues, r.Decided = 4, nil }, nil},
	} {
		record := merge(green(tests(gate.Passed), approval()))
		each.change(record, record.Decided.Verdict.Evidence)
		if got := typesOf(record); !slices.Equal(got, each.want) {
			t.Errorf("%s: got %v, want %v", name, got, each.want)
		}
	}
}

func TestARecordHoldsWhatTheCheckHadYetToShow(t *testing.T) {
	late := approval()
	late.Label, late.Issuer, late.At = "carol", "carol", mergedAt.Add(time.Second)
	record := merge(nil)
	Complete(record, Known{
		Published: []*fact.Decided{green(tests(gate.Passed))},
		Latest:    &gate.Verdict{Evidence: []gate.Evidence{tests(gate.Passed), approval(), late}},
	})
	if len(record.Unpublished) != 1 || record.Unpublished[0].Label != "bob" || typesOf(record) != nil {
		t.Errorf("unpublished: %+v, with the exceptions %v", record.Unpublished, typesOf(record))
	}
}

func TestOnlyASignatureTakenBackBeforeTheMergeCountsAgainstIt(t *testing.T) {
	revoked := approval()
	revoked.Standing = gate.Revoked
	for _, tookBack := range [][]string{nil, {"carol"}, {"bob"}} {
		record := merge(nil)
		Complete(record, Known{
			Published: []*fact.Decided{green(approval())}, TookBack: tookBack,
			Latest: &gate.Verdict{Outcome: gate.ActionRequired, Evidence: []gate.Evidence{revoked}},
		})
		want := slices.Contains(tookBack, "bob")
		if record.PastShutGate != want || (len(record.Withdrawn) == 1) != want || record.Decided.Verdict.Passes() == want {
			t.Errorf("after %v took theirs back: %+v", tookBack, record)
		}
	}
}

// Databases hold signatures over these bytes.
func TestAStatementNeverChanges(t *testing.T) {
	sealed := Sealed{JSON: []byte(`{"any":"thing"}`), MergeRecord: fact.MergeRecord{
		Repository: "acme/shop", PullRequest: 7, Base: "main", Head: "aa", MergeCommit: "bb",
	}}
	const want = `{"_type":"https://in-toto.io/Statement/v1","subject":[{"name":"acme/shop#7","digest":{"gitCommit":"aa"}},` +
		`{"name":"acme/shop@main","digest":{"gitCommit":"bb"}}],` +
		`"predicateType":"https://github.com/madebook/madebook/attestation/merge/v1","predicate":{"any":"thing"}}`
	if got := string(sealed.Statement()); got != want {
		t.Errorf("got %s", got)
	}
}

func TestARecordSaysWhetherItIsSigned(t *testing.T) {
	key := NewKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	for _, signer := range []*Key{key, nil} {
		sealed, err := Seal(*merge(nil), signer)
		var read fact.MergeRecord
		if err != nil || json.Unmarshal(sealed.JSON, &read) != nil {
			t.Fatal(err)
		}
		if want := signer != nil; read.Link.Signed != want || sealed.SignedBy(key.Public()) != want {
			t.Errorf("with the key %v: %s", signer, sealed.JSON)
		}
	}
}
