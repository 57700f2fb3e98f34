package main

import (
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/madebook/madebook/app/sandbox"
	"github.com/madebook/madebook/handlers/servertest"
)

func TestBrowserInsights(t *testing.T) {
	b, s := openTab(t), servertest.Start(t)
	mergeGreen(s, 1)
	s.Repo.Open(sandbox.Proposal{Author: s.Author}).Merge(s.Admin)
	s.Settle()

	b.do(chromedp.Navigate(s.URL + "/insights"))
	b.follow("#sign-in")
	b.follow(`button[value="reader"]`)
	b.follow(`a[href$="period=7d"]`)
	b.follow("#filter")
	b.reads("Insights", "Around the gate")
	// Two merges fill the scale, and one bypass half of it.
	const heights = `["merges", "around"].map(id => {
		const height = part => document.querySelector("#" + id + " " + part).getBoundingClientRect().height
		return (height("rect") / height("svg")).toFixed(1)
	}).join(" ")`
	if got := b.evaluate(heights); got != "1.0 0.5" {
		t.Errorf("the bars are drawn at %s of their plots", got)
	}
	b.do(chromedp.Click(chromedp.CSS("#around summary")))
	b.reads("Exemptions")
	b.do(chromedp.EmulateViewport(375, 700))
	if got := b.evaluate(`location.search + " " + (document.documentElement.scrollWidth <= innerWidth)`); got != "?period=7d&scope=&agent= true" {
		t.Errorf("the address, and whether the page fits a phone: %s", got)
	}
}
