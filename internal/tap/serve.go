package tap

import (
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/mock"
	"github.com/enstest/enstest/internal/pause"
	"github.com/enstest/enstest/internal/wire"
)

// Denied is the answer to a call with no valid token.
var Denied = ens.Error{Code: ens.AccessDenied, Message: "send a valid token as `Authorization: Bearer TOKEN`, or as the password of HTTP Basic"}

// Serve answers one request to the endpoint.
func (t *Tap) Serve(w http.ResponseWriter, r *http.Request, namespace string, authorised bool) {
	request, err := wire.Read(r, namespace)
	if err != nil && ens.FaultOf(err).Code == "" {
		panic(http.ErrAbortHandler) // half a request, as from a client that was killed, is no call
	}
	if !authorised {
		err = &Denied
	}
	entry := history.Entry{Kind: history.Call, At: t.Account.Clock.Waited(), Operation: request.Operation, PerPage: request.EventsPerPage}
	switch request.Operation {
	case history.GetMore:
		if request.PagingCookie != "" {
			entry.Cookie = history.Fingerprint(request.PagingCookie)
		}
	case history.GetEvents:
		entry.StartDate, entry.Limit = request.StartDate, request.QuantityLimit
		if kind, known := feed.TypeIndex(request.EventType); known {
			entry.EventType = feed.Types[kind].EventType
		}
	}
	effect, released := t.begin(&entry, err == nil && entry.Paging())
	entry.Injected = strings.Join(effect.Struck, ", ")

	var reply *wire.Reply
	if err == nil {
		reply, err = t.answer(&request, &entry, effect)
	}
	if err != nil {
		refusal := ens.FaultOf(err)
		entry.Code, entry.Text, entry.Wait = refusal.Code, refusal.Message, refusal.RetryAfter
		reply = request.Fault(refusal)
	}
	if effect.Wire == fault.Hung {
		entry.Held = t.hang(r, released)
	} else if effect.Delay > 0 {
		_ = pause.For(r.Context(), effect.Delay) // a client that left shows in Lost
	}
	entry.Lost = effect.Wire != fault.Intact || r.Context().Err() != nil
	t.finish(entry, effect)
	deliver(w, reply, effect)
}

// answer returns neither a reply nor an error when a fault keeps the call from the service.
func (t *Tap) answer(request *wire.Request, entry *history.Entry, effect fault.Effect) (*wire.Reply, error) {
	switch request.Operation {
	case wire.IsEventTypeSupported:
		supported, err := t.Account.IsEventTypeSupported(request.EventType)
		return request.Value(map[string]any{"Supported": supported}), err
	case wire.GetSupportedEventTypes:
		details, err := t.Account.GetSupportedEventTypes(request.MatchString)
		return request.Value(map[string]any{"EventTypeDetails": details}), err
	}
	if t.BeforeCall != nil {
		t.BeforeCall(request.EventsPerPage, effect)
	}
	switch effect.Cookies {
	case fault.Expired:
		t.Account.Expire(0)
	case fault.OlderExpired:
		t.Account.Expire(1)
	case fault.Refused:
		t.Account.Refuse()
	}
	var page mock.Page
	var err error
	switch {
	case effect.Answer != nil:
		return nil, effect.Answer
	case effect.Wire == fault.Reset || effect.Wire == fault.Hung || effect.Wire == fault.BadGateway:
		return nil, nil
	case request.Operation == history.GetEvents:
		page, err = t.Account.GetEvents(request.GetEventsRequest, effect.Trim)
	default:
		page, err = t.Account.GetMore(ens.GetMoreRequest{PagingCookie: request.PagingCookie, EventsPerPage: request.EventsPerPage}, effect.Trim)
	}
	if err != nil {
		return nil, err
	}
	entry.EventType, entry.From, entry.Count, entry.More = feed.Types[page.Kind].EventType, page.From, len(page.Events), page.MorePagesAvailable
	entry.Issued, entry.Wait = history.Fingerprint(page.PagingCookie.Value), page.PagingCookie.BackOffTime
	return request.Page(page.Page, effect.Extra), nil
}

// hang leaves the call unanswered, and reports whether the client was still waiting at the limit.
func (t *Tap) hang(r *http.Request, released <-chan struct{}) bool {
	// The margin lets a client whose timeout equals the limit act first.
	limit := t.HangLimit + t.HangLimit/20
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-released:
	case <-r.Context().Done():
	}
	return false
}

func deliver(w http.ResponseWriter, reply *wire.Reply, effect fault.Effect) {
	switch effect.Wire {
	case fault.Intact:
		if effect.Split {
			reply.SendInPieces(w)
		} else {
			reply.Send(w)
		}
		return
	case fault.BadGateway:
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadGateway)
		_, _ = io.WriteString(w, "<html><head><title>502 Bad Gateway</title></head><body><h1>502 Bad Gateway</h1><hr></body></html>\n")
		return
	case fault.BodyCut:
		reply.SendHalf(w)
	case fault.Reset:
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			if tcp, ok := conn.(*net.TCPConn); ok {
				_ = tcp.SetLinger(0) // makes the close a reset
			}
			_ = conn.Close()
		}
	}
	panic(http.ErrAbortHandler)
}
