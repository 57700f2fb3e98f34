package main

import (
	"encoding/json"
	"io"
	"os"
	"strconv"

	"github.com/mattn/go-isatty"
)

// terminal is where a command reads and writes.
type terminal struct {
	in       io.Reader
	out, err io.Writer
}

// printJSON writes the --json form of a command's result.
func printJSON[T any](term *terminal, result T) error {
	encoder := json.NewEncoder(term.out)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(result)
}

// printResult writes a command's result in its --json form, or else as text.
func printResult[T any](term *terminal, asJSON bool, result T, text string) error {
	if asJSON {
		return printJSON(term, result)
	}
	_, err := io.WriteString(term.out, text)
	return err
}

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && isatty.IsTerminal(file.Fd()) && os.Getenv("TERM") != "dumb"
}

func wantsColour(w io.Writer) bool { return isTerminal(w) && os.Getenv("NO_COLOR") == "" }

// counted writes a number with the right one of two words: "1 record", "2 records".
func counted[N int | int64](number N, one, many string) string {
	if number == 1 {
		return "1 " + one
	}
	return strconv.FormatInt(int64(number), 10) + " " + many
}
