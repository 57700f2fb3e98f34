package audit

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"
	"github.com/segmentio/encoding/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/record"
)

// mostLineBytes is far above the record of a pull request with 10,000 checks.
const mostLineBytes = 64 << 20

// Fault is why a file does not verify.
type Fault struct {
	// Line counts from 1; it is 0 for a fault of the whole file.
	Line   int    `json:"line,omitempty"`
	Reason string `json:"reason"`
}

func (f *Fault) Error() string {
	if f.Line == 0 {
		return f.Reason
	}
	return fmt.Sprintf("line %d: %s", f.Line, f.Reason)
}

// Verified is what a file that verifies holds. One of Export and Single is set.
type Verified struct {
	// Key is the fingerprint of the key that signed the export, or the single envelope.
	Key    string
	Export *Summary
	Single *Single
	Signing
	// OtherKeys counts the records that were made with a key which was not given.
	OtherKeys int
}

// Single is one envelope on its own, which says nothing of any other.
type Single struct {
	Subject []record.Subject `json:"subject"`
	// Result is PASSED or FAILED for a verification summary, and empty for a record.
	Result string `json:"verification_result,omitempty"`
}

// said is all that verifying reads of a statement, of any of the types.
type said = statement[struct {
	Link   fact.Link `json:"chain"`
	Result string    `json:"verificationResult"`
}]

// Verify checks that a file is a whole export, byte for byte as a key's holder wrote it, or else one envelope.
// The error is a *Fault where it is neither, and any other where the file could not be read.
func Verify(ctx context.Context, file io.Reader, keys Keys) (Verified, error) {
	var read bytes.Buffer
	if only, isAlone := loneEnvelope(io.TeeReader(file, &read)); isAlone {
		if verified, err := verifySingle(only, keys); verified.Single != nil || err != nil {
			return verified, err
		}
	}
	scanner := bufio.NewScanner(io.MultiReader(&read, file))
	scanner.Buffer(nil, mostLineBytes)
	scanner.Split(wholeLines)
	v := &verifier{keys: keys, lines: sha256.New()}
	for ctx.Err() == nil && scanner.Scan() {
		v.number++
		if err := v.line(scanner.Bytes()); err != nil {
			return Verified{}, &Fault{v.number, err.Error()}
		}
	}
	if err := errors.Join(scanner.Err(), ctx.Err()); errors.Is(err, bufio.ErrTooLong) {
		return Verified{}, &Fault{v.number + 1, "it is longer than any record"}
	} else if err != nil {
		return Verified{}, err
	}
	if reason := v.wholeFault(); reason != "" {
		return Verified{}, &Fault{Reason: reason}
	}
	v.Export = &v.closing.Predicate
	return v.Verified, nil
}

// loneEnvelope reads a file that holds one JSON object, laid out in any way, as after jq.
func loneEnvelope(file io.Reader) (only dsse.Envelope, isAlone bool) {
	text := transform.NewReader(io.LimitReader(file, mostLineBytes), unicode.BOMOverride(transform.Nop))
	decoder := stdjson.NewDecoder(text)
	if decoder.Decode(&only) != nil || len(only.Signatures) == 0 {
		return only, false
	}
	_, err := decoder.Token()
	return only, errors.Is(err, io.EOF)
}

// verifySingle leaves a closing statement, which is an export of no records, to be verified as one.
func verifySingle(only dsse.Envelope, keys Keys) (Verified, error) {
	opened, err := open(only, keys)
	switch {
	case err != nil:
		return Verified{}, &Fault{Line: 1, Reason: err.Error()}
	case opened.PredicateType == closingPredicate:
		return Verified{}, nil
	}
	verified := Verified{Key: opened.signedBy, Single: &Single{opened.Subject, opened.Predicate.Result}}
	if opened.PredicateType == record.PredicateType {
		verified.count(opened.Predicate.Link)
	}
	return verified, nil
}

// verifier checks an export line by line.
type verifier struct {
	Verified
	keys    Keys
	number  int
	lines   hash.Hash
	closing *statement[Summary]
	// last and lastHash are of the record on the line before.
	last     fact.Link
	lastHash string
	// skipped is the first record that the chain passes over, which only the ends of a period can explain.
	skipped string
}

func (v *verifier) line(line []byte) error {
	if v.closing != nil {
		return errors.New("something was added after the closing statement")
	}
	opened, err := openLine(line, v.keys)
	if err != nil {
		return err
	}
	switch opened.PredicateType {
	case closingPredicate:
		v.Key = opened.signedBy
		return json.Unmarshal(opened.payload, &v.closing)
	case record.PredicateType:
		v.lines.Write(line)
		return v.record(opened)
	default:
		return errors.New("the key signed it, but it is not a statement of a Madebook export")
	}
}

// record holds a record against the one before it. Those of the first release are in no chain.
func (v *verifier) record(opened opened) error {
	link := opened.Predicate.Link
	v.count(link)
	if _, given := v.keys[link.Key]; link.Key != "" && !given {
		v.OtherKeys++
	}
	var whole statement[json.RawMessage]
	if err := json.Unmarshal(opened.payload, &whole); err != nil {
		return err
	}
	last, lastHash := v.last, v.lastHash
	v.last, v.lastHash = link, record.Hash(whole.Predicate)
	switch {
	case link.Sequence == 0 || link.Repository != last.Repository:
	case link.Sequence <= last.Sequence:
		return errors.New("records were reordered or repeated")
	case link.Sequence == last.Sequence+1 && link.Previous != lastHash:
		return fmt.Errorf("the chain is broken: record %d is not what record %d says it was", last.Sequence, link.Sequence)
	case link.Sequence > last.Sequence+1 && v.skipped == "":
		v.skipped = fmt.Sprintf("record %d is missing before line %d", last.Sequence+1, v.number)
	}
	return nil
}

func (v *verifier) wholeFault() string {
	switch {
	case v.number == 0:
		return "the file is empty"
	case v.closing == nil:
		return "the closing statement is missing, so the file was cut short"
	}
	summary := &v.closing.Predicate
	switch {
	case summary.Records != v.number-1:
		return fmt.Sprintf("records were removed or added: the export had %d, and the file has %d", summary.Records, v.number-1)
	case !slices.Equal(v.closing.Subject, linesSubject(v.lines)):
		return "records were reordered, or replaced by those of another export"
	case len(summary.Gaps) > 0:
		gap := summary.Gaps[0]
		return fmt.Sprintf("the chain of %s was broken in the database: %s", gap.Repository, strings.TrimSuffix(gap.Reason, "."))
	case summary.Since.IsZero() && summary.Before.IsZero():
		return v.skipped
	default:
		return ""
	}
}

// wholeLines splits like bufio.ScanLines, but keeps every byte.
func wholeLines(data []byte, atEOF bool) (int, []byte, error) {
	end := bytes.IndexByte(data, '\n') + 1
	if end == 0 && atEOF {
		end = len(data)
	}
	if end == 0 {
		return 0, nil, nil
	}
	return end, data[:end], nil
}

// opened is an envelope that one of the keys signed.
type opened struct {
	said
	payload    []byte
	signatures []signature
	signedBy   string
}

// openLine opens an envelope that must be exactly as it was written.
func openLine(line []byte, keys Keys) (opened, error) {
	var sealed dsse.Envelope
	reencoded := bytes.HasPrefix(line, []byte("\uFEFF")) || bytes.HasPrefix(line, []byte("\xff\xfe"))
	switch {
	case reencoded || bytes.HasSuffix(line, []byte("\r\n")):
		return opened{}, errors.New("an editor, a shell or Git has changed the file's line endings or encoding; verify the original")
	case json.Unmarshal(line, &sealed) != nil || len(sealed.Signatures) == 0:
		return opened{}, errors.New("it is not a signed envelope (a CSV export cannot be verified)")
	case !bytes.HasSuffix(line, []byte("\n")):
		return opened{}, errors.New("the file's last line break is gone, as after copying and pasting; verify the original")
	}
	found, err := open(sealed, keys)
	if err == nil && !bytes.Equal(line, envelopeLine(found.payload, found.signatures)) {
		err = errors.New("the envelope was changed")
	}
	return found, err
}

var errChanged = errors.New("the signature does not match, so the record was changed")

// open checks each signature that is by one of the keys. There must be one, and one by the key that the record
// says it was made with, if that was given.
func open(sealed dsse.Envelope, keys Keys) (found opened, err error) {
	if found.payload, err = sealed.DecodeB64Payload(); err != nil || sealed.PayloadType != record.PayloadType {
		return found, errChanged
	}
	var checked []string
	for _, each := range sealed.Signatures {
		decoded, err := base64.StdEncoding.DecodeString(each.Sig)
		key, given := keys[each.KeyID]
		if given && !record.Verifies(key, found.payload, decoded) {
			err = errChanged
		}
		if err != nil {
			return found, errChanged
		}
		if found.signatures = append(found.signatures, signature{each.KeyID, decoded}); given {
			checked = append(checked, each.KeyID)
		}
	}
	if len(checked) == 0 {
		given := strings.Join(slices.Sorted(maps.Keys(keys)), " and ")
		return found, fmt.Errorf("it names another key, %.60q, and you gave %s", sealed.Signatures[0].KeyID, given)
	}
	found.signedBy = checked[0]
	known := []string{record.PredicateType, closingPredicate, summaryPredicate}
	if json.Unmarshal(found.payload, &found.said) != nil || !slices.Contains(known, found.PredicateType) {
		return found, errors.New("the key signed it, but it is not a statement of Madebook's")
	}
	madeWith := found.Predicate.Link.Key
	if _, given := keys[madeWith]; given && !slices.Contains(checked, madeWith) {
		return found, errors.New("the signature that the record was made with is gone")
	}
	return found, nil
}
