package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"os"
	"strings"
	"testing"
)

func inOrder(t *testing.T, text string, phrases ...string) {
	t.Helper()
	rest := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		var found bool
		if _, rest, found = strings.Cut(rest, phrase); !found {
			t.Fatalf("%q is missing, or out of order, in:\n%s", phrase, text)
		}
	}
}

// emptyTempDir gives the demo a temporary folder of its own, which it must leave empty.
func emptyTempDir(t *testing.T) {
	t.Helper()
	folder := t.TempDir()
	t.Setenv("TMPDIR", folder)
	t.Cleanup(func() {
		if left, err := os.ReadDir(folder); err != nil || len(left) > 0 {
			t.Errorf("the demo left %v behind (%v)", left, err)
		}
	})
}

func TestDemoTellsItsStory(t *testing.T) {
	emptyTempDir(t)
	inOrder(t, expectOutput(t, "demo --exit", exitHolds),
		`claims the source "observed"`, `stored as: "reported"`, "only its own word: unit tests", "still required: a review by @acme/payments",
		"failure: Integration tests failed", "The re-run passes. action required: Waiting for a review by @acme/payments",
		"is not in @acme/payments. action required:", "approves. success: Every requirement is met", "pushes again", "action required:",
		"deletes the test", "Waiting for a human review (weakens tests)", "TestRefusesAnExpiredCoupon” is gone",
		"attention queue", "intervene", "review", "inform")
}

func TestDemoKeepsServingItsQueue(t *testing.T) {
	emptyTempDir(t)
	ctx, interrupt := context.WithCancel(t.Context())
	output, out := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- run(ctx, []string{"demo"}, &terminal{out: out, err: t.Output()})
		_ = out.Close()
	}()
	defer func() {
		if interrupt(); <-status != exitHolds {
			t.Error("an interrupted demo must end cleanly")
		}
	}()
	var address string
	for lines := bufio.NewScanner(output); !strings.HasPrefix(address, "http://127.0.0.1:") && lines.Scan(); {
		address = strings.TrimSpace(lines.Text())
	}

	read := func(response *http.Response, err error) (at, page string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		body, _ := io.ReadAll(response.Body)
		return response.Request.URL.String(), string(body)
	}
	for login, title := range map[string]string{"demo-payments": refundTitle, "demo-solo": "Export notes as Markdown"} {
		jar, _ := cookiejar.New(nil)
		browser := &http.Client{Jar: jar}
		consent, choices := read(browser.Get(address + "/auth/start")) //nolint:noctx // the demo answers at once, or ends
		inOrder(t, choices, "fictional", login)
		_, queue := read(browser.PostForm(consent, url.Values{"login": {login}})) //nolint:noctx // the demo answers at once, or ends
		inOrder(t, queue, title)
		_, insights := read(browser.Get(address + "/insights")) //nolint:noctx // the demo answers at once, or ends
		if filled := strings.Contains(insights, "Flakiest jobs") && !strings.Contains(insights, "None in"); filled != (login == "demo-payments") {
			t.Errorf("the insights of %s are %s", login, insights)
		}
	}
}

func TestDemoServesOnLoopbackOnly(t *testing.T) {
	for _, address := range []string{":0", "0.0.0.0:0", "8080"} {
		expectOutput(t, "demo --exit --listen "+address, exitCouldNotTell, "--listen", "loopback only")
	}
}
