package main

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

// another opens a second tab of the same browser, which shares its cookies.
func (b *tab) another() *tab {
	ctx, closeTab := chromedp.NewContext(b.ctx)
	b.t.Cleanup(closeTab)
	return &tab{b.t, ctx}
}

func (b *tab) evaluate(script string) string {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](script))
	if err != nil {
		b.t.Fatalf("%s: %v", script, err)
	}
	return value
}

// tabOrderBreak names the first element that the Tab key reaches after one that lies wholly below it.
const tabOrderBreak = `(() => {
	const stops = [...document.querySelectorAll("a, button, summary, textarea, select")]
		.filter(stop => stop.checkVisibility() && !stop.matches(".skip"))
	const box = stop => stop.getBoundingClientRect()
	return stops.find((stop, i) => i > 0 && box(stop).bottom <= box(stops[i - 1]).top)?.outerHTML ?? ""
})()`

func TestBrowserQueueTabsAndRepeatedForms(t *testing.T) {
	first, s := openTab(t), servertest.Start(t)
	theirs := s.Repo.Open(sandbox.Proposal{Author: s.Author, Title: "Round the totals"})
	own := s.Repo.Open(sandbox.Proposal{Author: s.Reviewer, Title: "Rename the basket"})
	theirs.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	own.Head().Run("CI", sandbox.Jobs{"unit tests": sandbox.Success})
	mission := s.Await(theirs, sandbox.ActionRequired).DetailsURL
	s.Settle()

	// Two tabs go to GitHub to sign in, and each comes back to its own page.
	first.do(chromedp.Navigate(mission))
	first.follow("#sign-in")
	second := first.another()
	second.do(chromedp.Navigate(s.URL + "/?repository=acme/shop"))
	second.follow("#sign-in")
	first.follow(`button[value="reviewer"]`)
	first.reads("Round the totals", "Gate shut")
	second.follow(`button[value="reviewer"]`)
	second.reads("Needs your review", "Round the totals", "by author")
	if address := second.evaluate("location.search"); address != "?repository=acme/shop" {
		t.Errorf("the second tab came back to %q", address)
	}
	if strings.Contains(second.text(), "Rename the basket") {
		t.Error("the queue asks the reviewer to review their own change")
	}

	// A reload sends the form again, and makes no second token.
	second.do(chromedp.Navigate(s.URL+"/repos/acme/shop/tokens"), chromedp.SendKeys(chromedp.ID("name"), "robot"))
	second.follow("#create-token")
	secret := second.evaluate(`document.querySelector("#secret").value`)
	if !second.until(func() bool { return second.evaluate("document.activeElement.id") == "secret" }) {
		t.Error("the new token does not have the focus")
	}
	second.do(chromedp.Reload())
	second.reads(secret[:8] + "…")
	tokens, err := s.App.Tokens.List(t.Context())
	if err != nil || len(tokens) != 1 {
		t.Fatalf("there are %d tokens (%v)", len(tokens), err)
	}
	second.do(chromedp.Click(chromedp.ID("revoke-" + string(tokens[0].ID))))
	if token, err := s.App.Admin.Authenticate(t.Context(), secret); err != nil || token.State(s.Clock.Now()) != fact.TokenActive {
		t.Errorf("the token ended before that was confirmed: %v", err)
	}
	second.follow("#confirm-" + string(tokens[0].ID))
	second.reads("The token is revoked")

	first.do(chromedp.EmulateViewport(375, 700))
	if stop := first.evaluate(tabOrderBreak); stop != "" {
		t.Errorf("on a phone, the Tab key goes back up to %s", stop)
	}
	first.follow("#attest-human_review")
	first.awaitCheck(theirs, sandbox.Success, "")
	first.awaitPage(s.URL, "Ready to ship")
	first.awaitPage(mission, "Gate open")

	// While GitHub refuses the write that would shut the check, the page must not say that it is shut.
	mend := s.GitHub.Inject(sandbox.Fault{Match: sandbox.Call.IsWrite, Status: http.StatusUnprocessableEntity})
	first.follow("#withdraw-human_review")
	first.reads("Madebook keeps trying to shut the check")
	if text := first.text(); strings.Contains(text, "Gate shut") || theirs.Check().Conclusion != sandbox.Success {
		t.Errorf("the check is %s, and the page says: %s", theirs.Check().Conclusion, text)
	}
	mend()
	first.awaitCheck(theirs, sandbox.ActionRequired, "a human review")
	first.awaitPage(mission, "Gate shut")
}
