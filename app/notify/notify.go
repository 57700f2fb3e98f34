// Package notify posts notices to MADEBOOK_NOTIFY_URL. Each is stored with its event, and posted from the store
// under a lease, so neither a restart nor a second replica loses or repeats one.
package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/store"
	"github.com/madebook/madebook/app/timing"
	"github.com/madebook/madebook/config"
)

const (
	// SignatureHeader holds "sha256=" and the hexadecimal HMAC of the body, as on GitHub's webhooks.
	SignatureHeader = "X-Madebook-Signature-256"
	// DeliveryHeader holds the notice's id, which is the same on every try.
	DeliveryHeader = "X-Madebook-Delivery"

	postTimeout = 10 * time.Second
	// giveUpAfter is when a notice is too old to be useful, and stops holding up those behind it.
	giveUpAfter = 24 * time.Hour
)

// aboutTheNotice are the refusals that trying again cannot mend, and that later notices need not share.
var aboutTheNotice = []int{http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity}

// Poster posts the pending notices.
type Poster struct {
	store      *store.Store
	settings   *config.Server
	missionURL func(fact.MissionID) string
	client     *http.Client
}

// New returns a Poster. missionURL gives a mission's page.
func New(facts *store.Store, settings *config.Server, missionURL func(fact.MissionID) string) *Poster {
	// A redirect would send private titles to an address that nobody configured.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Poster{facts, settings, missionURL, &http.Client{Timeout: postTimeout, CheckRedirect: stay}}
}

// Run posts notices, oldest first, until none is left or one fails. It returns when to go on if the receiver has
// asked for a pause.
func (p *Poster) Run(ctx context.Context) (resume time.Time, err error) {
	for ctx.Err() == nil {
		notice, err := p.store.NextNotice(ctx)
		if errors.Is(err, store.ErrNotFound) {
			return time.Time{}, nil
		} else if err != nil {
			return time.Time{}, err
		}
		status, pause, err := p.post(ctx, notice)
		hopeless := slices.Contains(aboutTheNotice, status) || p.store.Now().Sub(notice.At) > giveUpAfter
		switch {
		case err == nil:
		case hopeless:
			zerolog.Ctx(ctx).Error().Err(err).Str("notice", notice.ID).Str("repository", notice.Repository).Msg("giving up on a notice")
		case pause > 0:
			return p.store.Now().Add(min(pause, timing.SlowRetry)), nil
		default:
			return time.Time{}, err
		}
		// It has gone out, so even a shutdown must not keep that from being stored.
		if err := p.store.FinishNotice(context.WithoutCancel(ctx), notice.ID); err != nil {
			return time.Time{}, err
		}
	}
	return time.Time{}, ctx.Err()
}

func (p *Poster) post(ctx context.Context, notice fact.Notice) (status int, pause time.Duration, err error) {
	link := cmp.Or(p.missionURL(notice.Mission), p.settings.WebURL+"/"+notice.Repository+"/commit/"+string(notice.Commit))
	body, err := json.Marshal(newMessage(notice, link))
	if err != nil {
		return 0, 0, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.settings.NotifyURL, bytes.NewReader(body))
	if err != nil {
		return 0, 0, errors.New("MADEBOOK_NOTIFY_URL is not a URL")
	}
	signature := hmac.New(sha256.New, []byte(cmp.Or(p.settings.NotifySecret, p.settings.NotifyURL)))
	signature.Write(body)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(SignatureHeader, "sha256="+hex.EncodeToString(signature.Sum(nil)))
	request.Header.Set(DeliveryHeader, notice.ID)
	response, err := p.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// The wrapper quotes the whole address, and the cause may name its host. With some services that is the secret.
		err = errors.New(strings.ReplaceAll(failure.Err.Error(), request.URL.Hostname(), "its host"))
	}
	if err != nil {
		return 0, 0, fmt.Errorf("posting to MADEBOOK_NOTIFY_URL: %w", err)
	}
	_ = response.Body.Close()
	if response.StatusCode/100 == 2 {
		return response.StatusCode, 0, nil
	}
	seconds, _ := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32)
	return response.StatusCode, time.Duration(seconds) * time.Second,
		fmt.Errorf("MADEBOOK_NOTIFY_URL answered with status %d", response.StatusCode)
}
