package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/apperr"
)

// Problem is an error in the form of RFC 9457.
type Problem = huma.ErrorModel

var partOfRequest = regexp.MustCompile(`^(body|query|path)(\.|$)`)

// NewProblem is an error with that HTTP status.
func NewProblem(status int, detail string) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Detail: detail}
}

// Explain turns a service's error into an answer. One that is not the caller's fault is logged, and its cause withheld.
func Explain(ctx context.Context, err error) *Problem {
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem
	}
	switch coded := apperr.From(err); coded.Code {
	case apperr.Invalid:
		problem := NewProblem(http.StatusUnprocessableEntity, coded.Error())
		problem.Errors = []*huma.ErrorDetail{{Location: coded.Field, Message: coded.Message}}
		return problem
	case apperr.Refused:
		return NewProblem(http.StatusUnprocessableEntity, coded.Message)
	case apperr.Busy:
		return NewProblem(http.StatusTooManyRequests, coded.Message)
	case apperr.Conflict:
		return NewProblem(http.StatusConflict, coded.Message)
	case apperr.Forbidden:
		return NewProblem(http.StatusForbidden, coded.Message)
	case apperr.Unauthenticated:
		return NewProblem(http.StatusUnauthorized,
			"Refused: "+coded.Message+`. Send a token from madebook token create as "Authorization: Bearer TOKEN".`)
	case apperr.NotFound:
		return NewProblem(http.StatusNotFound, "No such mission or repository is in this token's scope. "+
			"Check the name, and that Madebook is installed there; a branch has no mission until one is started.")
	}
	if ctx.Err() == nil {
		zerolog.Ctx(ctx).Error().Err(err).Msg("an agent's request failed")
	}
	return NewProblem(http.StatusServiceUnavailable, "Madebook could not answer; its log says why. Try again.")
}

// Reword gives a schema's complaints the form of a service's: each field by its
// plain name, all of them in Detail, and nothing of the request sent back.
func Reword(problem *Problem) *Problem {
	faults := make([]string, len(problem.Errors))
	for i, fault := range problem.Errors {
		fault.Location = partOfRequest.ReplaceAllString(fault.Location, "")
		fault.Value = nil
		faults[i] = fault.Message
		if fault.Location != "" {
			faults[i] = fault.Location + ": " + fault.Message
		}
	}
	problem.Detail = cmp.Or(strings.Join(faults, "; "), problem.Detail)
	return problem
}

// WriteProblem answers a request that never reached a handler.
func WriteProblem(w http.ResponseWriter, problem *Problem) {
	w.Header().Set("Content-Type", "application/problem+json")
	w.WriteHeader(problem.Status)
	_ = json.NewEncoder(w).Encode(problem)
}
