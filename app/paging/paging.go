// Package paging cuts the services' lists into pages, with opaque cursors.
package paging

import (
	"cmp"
	"encoding/base64"
	"encoding/json"

	"github.com/madebook/madebook/app/apperr"
)

// How many items a page holds.
const (
	DefaultSize = 100
	MaxSize     = 500
)

// Request asks for one page of a list. The zero value is the first, of DefaultSize.
type Request struct {
	// Cursor is the Next of the page before.
	Cursor string
	Limit  int
}

// Page is part of a list.
type Page[T any] struct {
	// Items is never nil.
	Items []T
	// Next is the cursor of the following page; empty on the last.
	Next string
}

// ErrCursor is for a cursor that does not point into the list.
var ErrCursor = apperr.InvalidField("cursor", "is not one that this list gave; start again from the first page")

// Decode returns the page's size. If the request has a cursor, it is decoded into position.
func Decode[T any](request Request, position *T) (int, error) {
	if request.Limit < 0 || request.Limit > MaxSize {
		return 0, apperr.InvalidField("limit", "must be between 1 and %d", MaxSize)
	}
	if request.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(request.Cursor)
		if err != nil || json.Unmarshal(text, position) != nil {
			return 0, ErrCursor
		}
	}
	return cmp.Or(request.Limit, DefaultSize), nil
}

// Cursor encodes a position in a list.
func Cursor[T any](position T) string {
	text, _ := json.Marshal(position) // A position is made of numbers and strings.
	return base64.RawURLEncoding.EncodeToString(text)
}
