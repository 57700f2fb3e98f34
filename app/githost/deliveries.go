package githost

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/go-github/v62/github"

	"github.com/madebook/madebook/app/fact"
)

// mostDeliveryPages bounds the look back to the App's last thousand deliveries.
const mostDeliveryPages = 10

// Delivery is one attempt by GitHub to send the App a webhook. https://docs.github.com/rest/apps/webhooks
type Delivery struct {
	ID            int64
	Event, Action string
	Repo          fact.RepoID
	// Code is the HTTP status, or 0 where nothing answered. Status is GitHub's words for it.
	Code   int
	Status string
}

func deliveryOf(attempt *github.HookDelivery) Delivery {
	return Delivery{
		ID: attempt.GetID(), Event: attempt.GetEvent(), Action: attempt.GetAction(), Repo: fact.RepoID(attempt.GetRepositoryID()),
		Code: attempt.GetStatusCode(), Status: attempt.GetStatus(),
	}
}

func (h *Host) deliveries(ctx context.Context, page github.ListCursorOptions) ([]*github.HookDelivery, *github.Response, error) {
	return get(h.app, func(api *github.Client) ([]*github.HookDelivery, *github.Response, error) {
		return api.Apps.ListHookDeliveries(ctx, &page)
	})
}

// LastDelivery is GitHub's newest attempt to send the App a webhook; nil if it has none on record.
func (h *Host) LastDelivery(ctx context.Context) (*Delivery, error) {
	attempts, _, err := h.deliveries(ctx, github.ListCursorOptions{PerPage: 1})
	if err != nil || len(attempts) == 0 {
		return nil, err
	}
	return new(deliveryOf(attempts[0])), nil
}

// FailedDeliveries lists, newest first, the webhooks since a time that nothing stored and that have not been sent again.
func (h *Host) FailedDeliveries(ctx context.Context, since time.Time) (failed []Delivery, err error) {
	seen, page := map[string]bool{}, github.ListCursorOptions{PerPage: pageSize}
	for range mostDeliveryPages {
		// GitHub's own filter for failures may miss a delivery that nothing answered.
		attempts, response, err := h.deliveries(ctx, page)
		if err != nil {
			return failed, fmt.Errorf("listing the webhook deliveries: %w", err)
		}
		for _, attempt := range attempts {
			if attempt.GetDeliveredAt().Before(since) {
				return failed, nil
			}
			// A 4xx would be the answer again.
			lost := attempt.GetStatusCode() == 0 || attempt.GetStatusCode() >= 500
			if lost && !seen[attempt.GetGUID()] && !attempt.GetRedelivery() {
				failed = append(failed, deliveryOf(attempt))
			}
			seen[attempt.GetGUID()] = true
		}
		if page.Cursor = response.Cursor; page.Cursor == "" {
			break
		}
	}
	return failed, nil
}

// Redeliver has GitHub send a webhook again.
func (h *Host) Redeliver(ctx context.Context, id int64) error {
	_, _, err := ask(h.app, func(api *github.Client) (*github.HookDelivery, *github.Response, error) {
		return api.Apps.RedeliverHookDelivery(ctx, id)
	})
	// go-github reports the expected answer, a 202, as an error.
	if _, accepted := errors.AsType[*github.AcceptedError](err); accepted {
		return nil
	}
	return err
}
