package remote

import (
	"context"
	"time"

	"github.com/enstest/enstest/ens"
)

// A relay follows one scenario's client through the endpoint's feed, and checks each event against the window.
// It fetches an event once, so a client's retries, replays and early calls never reach the endpoint.
type relay struct {
	endpoint *Endpoint
	events   []ens.Event
	fetched  int
	cookie   string
	at       int // where the cookie leads
}

const maxReopenings = 5

func (r *relay) fetch(ctx context.Context, upTo int) (wait time.Duration, err error) {
	r.endpoint.mu.Lock()
	defer r.endpoint.mu.Unlock()
	for empty, reopened := 0, 0; r.fetched < upTo; {
		if r.cookie == "" {
			for r.at = r.fetched; r.at > 0 && r.events[r.at-1].Date.Equal(r.events[r.fetched].Date); {
				r.at--
			}
		}
		page, err := r.endpoint.page(ctx, ens.GetEventsRequest{StartDate: r.events[r.at].Date}, r.cookie, upTo-r.at)
		if ens.FaultOf(err).Code.DeadCookie() {
			if r.cookie, reopened = "", reopened+1; reopened > maxReopenings {
				return 0, blame("keeps answering %s to its own cookies", Describe(err))
			}
			continue
		} else if err != nil {
			return 0, err
		}
		for _, event := range page.Events[:min(len(page.Events), len(r.events)-r.at)] {
			if want := r.events[r.at].ID; event.ID != want {
				return 0, blame("loses or repeats events: it sent %q where an earlier read had %q", event.ID, want)
			}
			r.at, empty = r.at+1, 0
		}
		if empty++; r.at < upTo && (!page.MorePagesAvailable || empty > MaxEmptyPages) {
			return 0, blame("loses events: a read ended before %q, which an earlier read had", r.events[r.at].ID)
		}
		r.fetched, r.cookie, wait = max(r.fetched, r.at), page.PagingCookie.Value, page.PagingCookie.BackOffTime
	}
	return wait, nil
}
