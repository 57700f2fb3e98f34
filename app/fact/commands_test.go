package fact_test

import (
	"testing"

	"github.com/madebook/madebook/app/fact"
)

func TestOnlyAReviewThatStartsWithTheCommandIsOne(t *testing.T) {
	t.Parallel()
	const none = "no command"
	for text, want := range map[string]string{
		"/madebook override The owner is away":    "The owner is away",
		" /Madebook  Override\r\nOne\r\ntwo \r\n": "One\ntwo",
		"/madebook override":                      "",
		"/madebook overrides nothing":             none,
		"> /madebook override quoted":             none,
		"Try:\n/madebook override REASON":         none,
		"```\n/madebook override an example\n```": none,
	} {
		got, isCommand := fact.ParseCommand(text)
		if !isCommand {
			got = none
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
