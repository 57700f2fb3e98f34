package record

import (
	"crypto/ed25519"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/madebook/madebook/app/fact"
)

// The types of https://github.com/in-toto/attestation/tree/main/spec/v1, and the predicate of a record.
const (
	PayloadType   = "application/vnd.in-toto+json"
	StatementType = "https://in-toto.io/Statement/v1"
	PredicateType = "https://github.com/madebook/madebook/attestation/merge/v1"
)

// Sealed is a record with the exact bytes that its hash and its signature cover.
type Sealed struct {
	fact.MergeRecord
	JSON []byte
	// Signature is over Statement; empty for an unsigned record.
	Signature []byte
}

// Seal fixes a record's bytes, and signs them unless key is nil. Its Link must hold its place in the chain.
func Seal(record fact.MergeRecord, key *Key) (Sealed, error) {
	if key != nil {
		record.Link.Signed, record.Link.Key = true, key.ID
	}
	text, err := json.Marshal(record)
	sealed := Sealed{MergeRecord: record, JSON: text}
	if key != nil {
		sealed.Signature = key.Sign(sealed.Statement())
	}
	return sealed, err
}

// Adopt gives the JSON of a record from before there were chains its place in one. The fields are added to the
// text, since decoding and encoding it would restate an old record in today's terms.
func Adopt(old []byte, link fact.Link) ([]byte, error) {
	added, err := json.Marshal(fact.Chained{Type: fact.MergeType, Made: fact.Migrated, Link: link})
	if err != nil || len(old) == 0 {
		return old, err
	}
	return slices.Concat(old[:len(old)-1], []byte(","), added[1:]), nil
}

// Hash is how the next record of a chain names the one with this JSON.
func Hash(text []byte) string {
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:])
}

// Subject is what an in-toto statement is about.
type Subject struct {
	Name   string `json:"name"`
	Digest Digest `json:"digest"`
}

// Digest identifies a subject.
type Digest struct {
	GitCommit string `json:"gitCommit,omitempty"`
	SHA256    string `json:"sha256,omitempty"`
}

// Statement is the in-toto statement whose predicate is the record. Stored signatures cover these bytes, so
// how they are put together must never change.
func (s *Sealed) Statement() []byte {
	var subjects []Subject
	if s.PullRequest != 0 {
		name := fmt.Sprintf("%s#%d", s.Repository, s.PullRequest)
		subjects = append(subjects, Subject{name, Digest{GitCommit: string(s.Head)}})
	}
	if s.MergeCommit != "" {
		subjects = append(subjects, Subject{s.Repository + "@" + s.Base, Digest{GitCommit: string(s.MergeCommit)}})
	}
	listed, _ := json.Marshal(subjects) // Strings always encode.
	const form = `{"_type":%q,"subject":%s,"predicateType":%q,"predicate":%s}`
	return fmt.Appendf(nil, form, StatementType, listed, PredicateType, s.JSON)
}

// SignedBy reports whether the record's signature is that key's, over these very bytes.
func (s *Sealed) SignedBy(key ed25519.PublicKey) bool {
	return Verifies(key, s.Statement(), s.Signature)
}

// Verifies reports whether signature is the key's, over a statement in a DSSE envelope.
func Verifies(key ed25519.PublicKey, statement, signature []byte) bool {
	return ed25519.Verify(key, dsse.PAE(PayloadType, statement), signature)
}
