package gate

import (
	"slices"
	"strings"
)

// ReasonCode names one explanation that a verdict can give. Package report has the sentence for each.
type ReasonCode string

// Quoted is text that is already written: somebody else's words, or a sentence in a stored verdict.
const Quoted ReasonCode = "quoted"

// Reason is an explanation as data: a code, and the values that its sentence mentions. A nil Reason is none.
// It is immutable.
//
// A verdict is stored in the words that people saw, so a Reason's JSON is a string. See report.Freeze.
type Reason struct {
	Code ReasonCode
	// Name is a login, a policy, a check or a branch. For Quoted, it is the text.
	Name string
	// Names are paths, patterns or checks.
	Names        []string
	People       []Principal
	Commit       SHA
	Count, Total int
	// Layer is the file that has to be edited, where it is not the repository's.
	Layer Layer
	// Asked is what a policy, a contract or a risk band requires.
	Asked *Requirement
	// Cause is a further reason that the sentence includes.
	Cause *Reason
}

// Because is a reason that mentions no values.
func Because(code ReasonCode) *Reason { return &Reason{Code: code} }

// Quote is text to be shown as it is. It is nil for an empty text.
func Quote(text string) *Reason {
	if text == "" {
		return nil
	}
	return &Reason{Code: Quoted, Name: text}
}

// Is reports whether there is a reason, and it has one of the codes.
func (r *Reason) Is(codes ...ReasonCode) bool { return r != nil && slices.Contains(codes, r.Code) }

// MarshalText gives a quoted reason's text. Any other should have been frozen first, and gives only its code.
func (r *Reason) MarshalText() ([]byte, error) {
	if r.Code == Quoted {
		return []byte(r.Name), nil
	}
	return []byte(r.Code), nil
}

// UnmarshalText reads a stored sentence.
func (r *Reason) UnmarshalText(text []byte) error {
	*r = Reason{Code: Quoted, Name: string(text)}
	return nil
}

// Explanation is several reasons that are shown, and stored, as one paragraph.
type Explanation []*Reason

// Add appends a reason, unless it is nil.
func (e *Explanation) Add(reason *Reason) {
	if reason != nil {
		*e = append(*e, reason)
	}
}

// Has reports whether one of the reasons has the code.
func (e Explanation) Has(code ReasonCode) bool {
	return slices.ContainsFunc(e, func(reason *Reason) bool { return reason.Is(code) })
}

// MarshalText joins the texts of the reasons.
func (e Explanation) MarshalText() ([]byte, error) {
	sentences := make([]string, len(e))
	for i, reason := range e {
		text, _ := reason.MarshalText()
		sentences[i] = string(text)
	}
	return []byte(strings.Join(sentences, " ")), nil
}

// UnmarshalText reads a stored paragraph.
func (e *Explanation) UnmarshalText(text []byte) error {
	*e = nil
	e.Add(Quote(string(text)))
	return nil
}
