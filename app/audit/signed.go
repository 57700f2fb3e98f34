package audit

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"hash"
	"io"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"github.com/madebook/madebook/app/record"
)

// closingPredicate is the type of an export's last statement.
const closingPredicate = "https://github.com/madebook/madebook/attestation/export/v1"

type statement[Predicate any] struct {
	Type          string           `json:"_type"`
	Subject       []record.Subject `json:"subject"`
	PredicateType string           `json:"predicateType"`
	Predicate     Predicate        `json:"predicate"`
}

// signature is one key's, over an envelope's payload.
type signature struct {
	keyID string
	bytes []byte
}

type signer struct {
	out   io.Writer
	key   *record.Key
	lines hash.Hash
}

// Signed writes one DSSE envelope a line, each holding an in-toto statement. A closing statement signs
// the digest of all the lines before it, so that none can be removed, added or moved unnoticed.
func Signed(w io.Writer, key *record.Key) Format {
	return &signer{out: w, key: key, lines: sha256.New()}
}

// write keeps the signature that a record was made with. Signing it afresh would hide an edit of the database.
func (s *signer) write(sealed *record.Sealed) error {
	payload := sealed.Statement()
	var signatures []signature
	if sealed.Link.Key != s.key.ID {
		signatures = append(signatures, signature{s.key.ID, s.key.Sign(payload)})
	}
	if sealed.Link.Key != "" {
		signatures = append(signatures, signature{sealed.Link.Key, sealed.Signature})
	}
	_, err := io.MultiWriter(s.out, s.lines).Write(envelopeLine(payload, signatures))
	return err
}

func (s *signer) finish(summary Summary) error {
	payload, err := json.Marshal(statement[Summary]{record.StatementType, linesSubject(s.lines), closingPredicate, summary})
	if err == nil {
		_, err = s.out.Write(envelopeLine(payload, []signature{{s.key.ID, s.key.Sign(payload)}}))
	}
	return err
}

func linesSubject(lines hash.Hash) []record.Subject {
	return []record.Subject{{Name: "the lines before this one", Digest: record.Digest{SHA256: hex.EncodeToString(lines.Sum(nil))}}}
}

func envelope(payload []byte, signatures []signature) dsse.Envelope {
	sealed := dsse.Envelope{PayloadType: record.PayloadType, Payload: base64.StdEncoding.EncodeToString(payload)}
	for _, each := range signatures {
		sealed.Signatures = append(sealed.Signatures, dsse.Signature{KeyID: each.keyID, Sig: base64.StdEncoding.EncodeToString(each.bytes)})
	}
	return sealed
}

// envelopeLine is the one way in which an envelope is written. A signature covers only the
// payload, so verifying compares each line with this to cover the rest.
func envelopeLine(payload []byte, signatures []signature) []byte {
	line, _ := json.Marshal(envelope(payload, signatures)) // Strings always encode.
	return append(line, '\n')
}
