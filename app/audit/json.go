package audit

import (
	"fmt"
	"io"

	"github.com/madebook/madebook/app/record"
)

type array struct {
	out io.Writer
	// before is what precedes the next record.
	before string
}

// JSON writes the whole records, unsigned, as one array with a record on each line, in the bytes that are hashed.
func JSON(w io.Writer) Format { return &array{w, "[\n"} }

func (a *array) write(sealed *record.Sealed) error {
	_, err := fmt.Fprintf(a.out, "%s%s", a.before, sealed.JSON)
	a.before = ",\n"
	return err
}

func (a *array) finish(summary Summary) error {
	end := "\n]\n"
	if summary.Records == 0 {
		end = "[]\n"
	}
	_, err := io.WriteString(a.out, end)
	return err
}
