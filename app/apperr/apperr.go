// Package apperr is the one error type that the services return. Handlers and commands branch on its code, show its
// message, and log its cause.
package apperr

import (
	"errors"
	"fmt"
	"unicode/utf8"
)

// Code says what kind of failure an error is.
type Code string

// The codes. An error that carries none is Internal.
const (
	// Internal is a fault of the server. Its text is for the log alone.
	Internal Code = "internal"
	// Invalid is input of the wrong form. Nothing of it was stored.
	Invalid Code = "invalid"
	// Refused is well-formed input that a rule or a stated limit does not allow.
	Refused Code = "refused"
	// Conflict is a request that the mission's present state rules out.
	Conflict Code = "conflict"
	// Unauthenticated is a token or a sign-in that is unknown, expired or revoked.
	Unauthenticated Code = "unauthenticated"
	// Forbidden is something that this caller may not do.
	Forbidden Code = "forbidden"
	// NotFound is what does not exist and, so that nobody can tell the two apart, what the caller may not see.
	NotFound Code = "not_found"
	// Busy is a request that there is no room for now. It may be sent again shortly.
	Busy Code = "busy"
	// GitHubUnavailable means that GitHub did not give an answer that the request needed.
	GitHubUnavailable Code = "github_unavailable"
)

// Error is a failure with a code.
type Error struct {
	Code Code
	// Field is the API's name for the input at fault, such as "counts.passed". Only Invalid has one.
	Field string
	// Message is safe to show to the caller. After a Field it continues the sentence: "must not be negative".
	Message string
	// Cause is for the log, and is never shown.
	Cause error
}

// ErrNotFound is the one error with the code NotFound, so that no message can tell hidden from absent.
var ErrNotFound error = &Error{Code: NotFound, Message: "not found"}

func (e *Error) Error() string {
	switch {
	case e.Field != "":
		return e.Field + ": " + e.Message
	case e.Cause != nil:
		return e.Message + ": " + e.Cause.Error()
	default:
		return e.Message
	}
}

// New returns an error with a code, and a message for the caller.
func New(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// InvalidField says what is wrong with one field of the input.
func InvalidField(field, format string, args ...any) error {
	return &Error{Code: Invalid, Field: field, Message: fmt.Sprintf(format, args...)}
}

// CheckLength is Invalid for text of more than limit characters, and otherwise nil.
func CheckLength(field, text string, limit int) error {
	if utf8.RuneCountInString(text) > limit {
		return InvalidField(field, "must be at most %d characters", limit)
	}
	return nil
}

// FromGitHub reports a failed call to GitHub. The cause is not unwrapped: what GitHub hides from the App must not
// read as NotFound to the caller.
func FromGitHub(cause error) error {
	return &Error{Code: GitHubUnavailable, Message: "GitHub did not answer", Cause: cause}
}

// From finds the coded error in err's chain. Any other error is Internal, and nil has no code.
func From(err error) *Error {
	if err == nil {
		return &Error{}
	}
	if coded, ok := errors.AsType[*Error](err); ok {
		return coded
	}
	return &Error{Code: Internal, Message: "internal error", Cause: err}
}

// CodeOf is the code of From(err).
func CodeOf(err error) Code { return From(err).Code }
