package handlers

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
)

func TestPayloadsShareABoundedBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		budget, zeros := newPayloadBudget(), make([]byte, 2*ordinaryPayloadBytes)
		read := func(size int, announced bool) (*meteredBody, error) {
			request := httptest.NewRequest(http.MethodPost, "/", bytes.NewReader(zeros[:size]))
			if !announced {
				request.ContentLength = -1
			}
			body := budget.meter(httptest.NewRecorder(), request)
			_, err := io.Copy(io.Discard, body)
			return body, err
		}
		hold := func(what string, size int) *meteredBody {
			body, err := read(size, true)
			if err != nil {
				t.Fatalf("%s: %v", what, err)
			}
			return body
		}
		busy := func(what string, size int, announced bool) {
			body, err := read(size, announced)
			if body.release(); !errors.Is(err, errBusy) {
				t.Errorf("%s: %v, want it refused", what, err)
			}
		}

		large := hold("the first large payload", len(zeros))
		busy("a second large payload", len(zeros), true)
		busy("a large payload of unknown length", len(zeros), false)
		var ordinary *meteredBody
		for range ordinaryBytesInFlight / ordinaryPayloadBytes {
			ordinary = hold("an ordinary payload beside a large one", ordinaryPayloadBytes)
		}
		busy("one byte too many", 1, true)

		go ordinary.release()
		hold("an ordinary payload once there is room", ordinaryPayloadBytes)
		go large.release()
		hold("a large payload once it is its turn", len(zeros))
	})
}

// FuzzTooDeep wraps a text as a JSON string: whatever it holds, only the brackets around it count.
func FuzzTooDeep(f *testing.F) {
	for _, text := range []string{"", `"`, `\`, `\"[`, strings.Repeat("[{", maxPayloadDepth), strings.Repeat("]", 9)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		quoted, _ := json.Marshal(text)
		for _, depth := range []int{maxPayloadDepth, maxPayloadDepth + 1} {
			payload := "[[]," + string(quoted) + "," + strings.Repeat("[", depth-1) + strings.Repeat("]", depth)
			if got := tooDeep([]byte(payload)); got != (depth > maxPayloadDepth) {
				t.Errorf("%d levels after %s: too deep is %v", depth, quoted, got)
			}
		}
	})
}
