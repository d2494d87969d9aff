package tap

import (
	"crypto/tls"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// Denied is the answer to a call with no valid token.
var Denied = protocol.Error{Code: protocol.AccessDenied, Message: "send a valid token as `Authorization: Bearer TOKEN`, or as the password of HTTP Basic"}

// Caller is whose token a request has.
type Caller struct {
	// Account is nil if the request has no valid token.
	Account *account.Account
	Number  int
	// Misplaced means that it has one, but not where the bindings look.
	Misplaced bool
}

// Serve answers one request to the endpoint.
func (t *Tap) Serve(w http.ResponseWriter, r *http.Request, request *binding.Request, caller Caller) {
	err := request.Err
	if err != nil && protocol.FaultOf(err).Code == "" {
		panic(http.ErrAbortHandler) // half a request, as from a client that was killed, is no call
	}
	if caller.Account == nil {
		err = &Denied
	}
	entry := request.Entry()
	kind, _ := feed.TypeIndex(request.EventType)
	if request.Operation == protocol.GetMore {
		kind, entry.OtherRun = caller.Account.Inspect(request.PagingCookie)
	}
	if entry.Paging() || err != nil { // what names no type is taken to be about orders
		entry.Stream = protocol.Stream{Account: caller.Number, EventType: feed.Types[max(kind, feed.Orders)].EventType}
	}
	entry.At, entry.Starved = t.clock.Waited(), t.queued()
	effect, released := t.begin(&entry, err == nil && entry.Paging())
	if err == nil && request.Lookup {
		effect.answer = t.echo(caller.Number)
	}
	entry.Injected = strings.Join(effect.struck, ", ")

	var response *binding.Response
	if err == nil {
		response, err = t.answer(caller.Account, request, &entry, effect)
	}
	if err != nil {
		refusal := protocol.FaultOf(err)
		entry.Code, entry.Text, entry.Wait = refusal.Code, refusal.Message, refusal.RetryAfter
		if refusal.Code.Permanent() && (request.Foreign || caller.Misplaced) {
			entry.Foreign = request.Outline(r)
		}
		response = request.Fault(refusal)
	}
	if response != nil {
		response.Respell(caller.Account.Spelling())
	}
	if effect.connection == bodyStalled {
		response.SendHalf(w)
	}
	if effect.connection.holds() {
		entry.Held = t.hang(r, released)
	} else if effect.delay > 0 {
		_ = clock.Sleep(r.Context(), t.clock.Real(effect.delay)) // a client that left shows in Lost
	}
	entry.Lost = effect.connection != intact || r.Context().Err() != nil
	if t.finish(entry, effect); effect.connection == intact {
		t.noteIfLate(entry.At + effect.delay)
	}
	deliver(w, response, effect)
}

// A page's list of events would otherwise be most of the garbage that a call makes.
var rooms = sync.Pool{New: func() any { return new([protocol.MaxEventsPerPage]protocol.Event) }}

// answer returns neither a response nor an error when a fault keeps the call from the service.
func (t *Tap) answer(rules *account.Account, request *binding.Request, entry *protocol.Entry, effect Effect) (*binding.Response, error) {
	if t.BeforeCall != nil && entry.Paging() {
		t.BeforeCall(*entry, effect)
	}
	if effect.endCookies != nil {
		kind, _ := feed.TypeIndex(entry.EventType)
		effect.endCookies(rules, kind)
	}
	if effect.endAccess {
		rules.ExpireAccess()
	}
	if effect.answer != nil {
		return nil, effect.answer
	}
	if effect.connection >= diverted {
		return nil, nil
	}
	room := rooms.Get().(*[protocol.MaxEventsPerPage]protocol.Event)
	defer rooms.Put(room)
	request.Room = room[:0]
	reply, err := rules.Answer(&request.Call, effect.trim)
	if err != nil {
		return nil, err
	}
	entry.SetPage(&reply)
	return request.Answer(&reply, effect.extra), nil
}

// hang leaves the call unanswered, and reports whether the client was still waiting at the limit.
func (t *Tap) hang(r *http.Request, released <-chan struct{}) bool {
	// The margin lets a client whose timeout equals the limit act first.
	for wait := t.clock.Real(t.HangLimit + t.HangLimit/20); ; wait = afterPause {
		select {
		case <-time.After(wait):
			if !t.queued() {
				return true
			}
		case <-released:
			return false
		case <-r.Context().Done():
			return false
		}
	}
}

// A paused machine ends the client's timeout and our limit at once, so the client then gets this long to act.
const afterPause = time.Second

func (t *Tap) queued() bool { return t.Queued != nil && t.Queued() }

func deliver(w http.ResponseWriter, reply *binding.Response, effect Effect) {
	switch effect.connection {
	case intact:
		if effect.split {
			reply.SendInPieces(w)
		} else {
			reply.Send(w)
		}
		return
	case diverted:
		w.Header().Set("Content-Type", effect.gateway.contentType)
		w.WriteHeader(effect.gateway.status)
		_, _ = io.WriteString(w, effect.gateway.body)
		return
	case bodyCut:
		reply.SendHalf(w)
	case reset:
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			if secure, ok := conn.(*tls.Conn); ok { // whose own Close would be a polite one
				conn = secure.NetConn()
			}
			if tcp, ok := conn.(*net.TCPConn); ok {
				_ = tcp.SetLinger(0) // makes the close a reset
			}
			_ = conn.Close()
		}
	}
	panic(http.ErrAbortHandler)
}
