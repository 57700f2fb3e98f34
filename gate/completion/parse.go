package completion

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/madebook/madebook/gate"
)

// Limits on an event, far above what producers send.
const (
	// MaxBytes is the size of the largest event.
	MaxBytes     = 1 << 20
	maxTextBytes = 256
)

var stageOfService = map[string]Stage{"pfactory": Plan, "aifactory": Build, "tfactory": Verify}

// Statuses are an open list. One that is in neither of these is progress.
var (
	successes = []string{"completed", "passed", "verified", "emitted", "succeeded", "success", "done", "merged", "triaged"}
	failures  = []string{
		"failed", "failure", "error", "errored", "rejected", "aborted",
		"cancelled", "canceled", "timeout", "timed_out", "stuck",
	}
)

// timeLayouts are RFC 3339, and the offsets that strftime's %z and PostgreSQL write. A space may stand for the T.
var timeLayouts = []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07"}

// object is a JSON object. Unlike a struct it matches keys exactly, so an unknown "Status" is ignored.
type object map[string]json.RawMessage

// Parse reads one event and judges it. An error names the field at fault.
// Evidence that is absent or malformed is no error: it leaves the event unproven.
func Parse(raw []byte) (Event, error) {
	fields, err := parseObject(raw)
	if err != nil {
		return Event{}, err
	}
	return fields.event()
}

func (o object) event() (event Event, err error) {
	var service string
	if err := errors.Join(o.text("id", &event.ID), o.text("service", &service), o.text("status", &event.Claimed)); err != nil {
		return Event{}, err
	}
	event.Stage = stageOfService[strings.ToLower(service)]
	if event.Stage == "" {
		return Event{}, errors.New(`"service" must be pfactory (plan), aifactory (build) or tfactory (verify)`)
	}
	if _, present := o["status"]; !present {
		return Event{}, errors.New(`"status" is missing: say how the stage ended, such as "completed" or "failed"`)
	}
	if event.Time, err = o.time(); err != nil {
		return Event{}, err
	}

	evidence := o.object("evidence")
	event.Commit = evidence.commit()
	switch status := strings.ToLower(event.Claimed); {
	case slices.Contains(successes, status):
		event.Terminal = true
		event.judge(evidence)
	case slices.Contains(failures, status) || strings.HasSuffix(status, "_failed"):
		event.Terminal, event.Status = true, gate.Failed
		event.Detail = fmt.Sprintf("Its status is %q.", event.Claimed)
		if o.word("reason") == string(gate.NoEvidence) {
			// The producer downgraded it.
			event.Reason = gate.NoEvidence
			if lacks := event.Stage.lacks(evidence); lacks != "" {
				event.Detail = "Its producer found no proof: " + lacks + "."
			}
		}
	default:
		event.Status = gate.NotRun
		event.Detail = fmt.Sprintf("The status %q is neither success nor failure, so it proves nothing.", event.Claimed)
	}
	return event, nil
}

// Downgrade returns an event as its producer must send it: an unproven claim of success
// becomes "failed" with the reason "no_evidence". Every other field is kept. The result is one line.
func Downgrade(raw []byte) ([]byte, Event, error) {
	fields, err := parseObject(raw)
	if err != nil {
		return nil, Event{}, err
	}
	event, err := fields.event()
	if err != nil {
		return nil, Event{}, err
	}
	if event.Reason == gate.NoEvidence {
		fields["status"], fields["reason"] = json.RawMessage(`"failed"`), json.RawMessage(`"`+gate.NoEvidence+`"`)
		if fields.word("outcome") == "success" {
			// Older consumers read this in place of the status.
			fields["outcome"] = json.RawMessage(`"failure"`)
		}
	}
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(fields); err != nil {
		return nil, Event{}, fmt.Errorf("write the event: %w", err)
	}
	return bytes.TrimSpace(line.Bytes()), event, nil
}

func parseObject(raw []byte) (object, error) {
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("the event is larger than %d bytes", MaxBytes)
	}
	var fields object
	err := json.Unmarshal(bytes.TrimPrefix(raw, []byte("\ufeff")), &fields)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return nil, fmt.Errorf("the event is not valid JSON: %w", err)
	}
	if err != nil || fields == nil {
		return nil, errors.New("the event must be a JSON object")
	}
	return fields, nil
}

// text reads a string that may be absent or null.
func (o object) text(key string, into *string) error {
	if raw, present := o[key]; present && json.Unmarshal(raw, into) != nil {
		return fmt.Errorf("%q must be a string", key)
	}
	*into = strings.TrimSpace(*into)
	if len(*into) > maxTextBytes || strings.ContainsRune(*into, 0) {
		return fmt.Errorf("%q must be text of at most %d bytes", key, maxTextBytes)
	}
	return nil
}

// word is a string in lower case, or empty for any other value.
func (o object) word(key string) string {
	var value string
	if o.text(key, &value) != nil {
		return ""
	}
	return strings.ToLower(value)
}

// object is a nested object, or nil for any other value.
func (o object) object(key string) object {
	var nested object
	if json.Unmarshal(o[key], &nested) != nil {
		return nil
	}
	return nested
}

// time reads "time", or the "updated_at" of older producers.
func (o object) time() (time.Time, error) {
	for _, key := range []string{"time", "updated_at"} {
		var text string
		if err := o.text(key, &text); err != nil {
			return time.Time{}, err
		}
		if text == "" {
			continue
		}
		for _, layout := range timeLayouts {
			at, err := time.Parse(layout, strings.Replace(strings.ToUpper(text), " ", "T", 1))
			at = at.UTC()
			if err == nil && at.Year() >= 1 && at.Year() <= 9999 {
				return at, nil
			}
		}
		return time.Time{}, fmt.Errorf("%q must be a date and time with a zone, such as 2026-06-13T22:55:08Z", key)
	}
	return time.Time{}, nil
}
