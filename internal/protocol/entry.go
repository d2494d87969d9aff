package protocol

import (
	"hash/maphash"
	"strconv"
	"time"

	"github.com/enstest/enstest/internal/words"
)

// Kind says what an entry records.
type Kind string

// The kinds of entry.
const (
	Called Kind = "call"
	// A process that Exited did so by itself. The harness has Killed it as a crash, or Stopped it politely.
	Started Kind = "start"
	Exited  Kind = "exit"
	Killed  Kind = "kill"
	Stopped Kind = "stop"
	// Noted is something done to the service. With a Count it is an arrival of events, in its stream or else in all.
	Noted Kind = "note"
	// Mended is when a store that refused writes took them again.
	Mended Kind = "mend"
	// GaveUp is when the harness stopped waiting for a stream that made no progress.
	GaveUp Kind = "give-up"
	// Decided is when it stopped waiting because a rule had been broken.
	Decided Kind = "decide"
)

// What the judge looks for in Injected: the fault that refuses good cookies, the three moments of a kill, and the two
// of a polite stop.
const (
	WithdrawnCookies  = "invalid-cookie"
	KillAwaitingReply = "kill"
	KillAtChange      = "kill-at-change"
	KillAtMoment      = "kill-at-moment"
	StopAwaitingReply = "stop"
	StopInBackOff     = "stop-in-back-off"
)

// Entry is one thing that happened. Times count from the start of the history, on a monotonic clock.
// It holds no token, cookie or payload.
type Entry struct {
	// Seq counts entries from 1.
	Seq  int           `json:"seq"`
	Kind Kind          `json:"kind"`
	At   time.Duration `json:"at"`
	// Done is taken just before the reply is sent.
	Done    time.Duration `json:"done,omitempty"`
	Process int           `json:"process,omitempty"`
	// Text is a fault's message, or the words of an entry that is no call.
	Text string `json:"text,omitempty"`
	// Failed marks an exit with an error status.
	Failed bool `json:"failed,omitempty"`
	// Silence is how long the client had not called when the harness gave up, if that was the reason.
	Silence time.Duration `json:"silence,omitempty"`
	// Starved means that the harness itself was too slow: as it gave up, or before a call, which may then be older than it seems.
	Starved bool `json:"starved,omitempty"`

	Operation string `json:"operation,omitempty"`
	Stream
	StartDate time.Time `json:"startDate,omitzero"`
	Until     time.Time `json:"until,omitzero"`
	Manner    string    `json:"manner,omitempty"`
	Limit     *int      `json:"quantityLimit,omitempty"`
	PerPage   *int      `json:"eventsPerPage,omitempty"`
	// Cookie and Issued are fingerprints of the cookie sent and the one returned.
	Cookie uint64 `json:"cookie,omitempty,string"`
	Issued uint64 `json:"issued,omitempty,string"`
	// OtherRun marks a cookie that a mock issued before it was restarted or reset.
	OtherRun bool `json:"otherRun,omitempty"`
	// Lookup is as in a Call.
	Lookup bool `json:"lookup,omitempty"`
	// Foreign outlines a request that is in no wire format that the mock speaks.
	Foreign string `json:"foreign,omitempty"`

	// From is the position of the page's first event in its feed.
	From  int64 `json:"from,omitempty"`
	Count int   `json:"count,omitempty"`
	More  bool  `json:"more,omitempty"`
	// Declined and Rate are as in a Reply.
	Declined []int64 `json:"declined,omitempty"`
	Rate     float64 `json:"rate,omitempty"`
	// Code is the fault answered. Wait is its RetryAfter or the page's BackOffTime.
	Code Code          `json:"code,omitempty"`
	Wait time.Duration `json:"wait,omitempty"`
	// Injected names the faults that struck the call.
	Injected string `json:"injected,omitempty"`
	// Lost means that no whole ENS reply reached the client, and Held that the client outwaited the hang limit.
	Lost bool `json:"lost,omitempty"`
	Held bool `json:"held,omitempty"`

	// Broke is the rule that the judge found this entry to break.
	Broke string `json:"broke,omitempty"`
}

// Paging reports whether the entry is a call of GetEvents or GetMore.
func (e *Entry) Paging() bool { return e.Operation == GetEvents || e.Operation == GetMore }

// HasPage reports whether the service made a page for the call, even one that was then lost.
func (e *Entry) HasPage() bool { return e.Issued != 0 }

// Succeeded reports whether the client was sent a whole reply that is no fault.
func (e *Entry) Succeeded() bool { return e.Kind == Called && e.Code == "" && !e.Lost }

// Page is the range of events in the reply.
func (e *Entry) Page() Range { return Range{e.From, e.From + int64(e.Count)} }

// Entry returns the start of the call's entry.
func (c Call) Entry() Entry {
	entry := Entry{Kind: Called, Operation: c.Operation, StartDate: c.StartDate, Until: c.Until, Manner: c.Manner, Limit: c.QuantityLimit, PerPage: c.EventsPerPage, Lookup: c.Lookup}
	if c.Operation == GetMore {
		entry.StartDate, entry.Limit, entry.Cookie = time.Time{}, nil, fingerprint(c.PagingCookie)
	}
	return entry
}

// SetPage records the page that a call got.
func (e *Entry) SetPage(reply *Reply) {
	e.From, e.Count, e.More = reply.From, len(reply.Events), reply.MorePagesAvailable
	e.Declined, e.Rate = reply.Declined, reply.Rate
	e.Issued, e.Wait = fingerprint(reply.PagingCookie.Value), reply.PagingCookie.BackOffTime
}

func (e *Entry) String() string { return string(e.AppendText(nil)) }

// AppendText words the entry. It avoids fmt because serve logs every call.
func (e *Entry) AppendText(line []byte) []byte {
	if e.EventType != "" && e.Stream != Orders {
		line = append(append(append(line, '['), e.Stream.String()...), "] "...)
	}
	if e.Kind != Called {
		return append(line, e.Text...)
	}
	line = append(line, e.Operation...)
	if !e.StartDate.IsZero() {
		line = e.StartDate.UTC().AppendFormat(append(line, " from "...), time.RFC3339)
	}
	if e.Manner != "" {
		line = append(append(line, ' '), e.Manner...)
	}
	if e.Limit != nil {
		line = strconv.AppendInt(append(line, " last "...), int64(*e.Limit), 10)
	}
	if e.Cookie != 0 {
		line = appendCookie(append(line, ' '), e.Cookie)
	}
	if e.PerPage != nil {
		line = strconv.AppendInt(append(line, " size "...), int64(*e.PerPage), 10)
	}
	line = e.appendReply(append(line, " → "...))
	if e.Lost && (e.HasPage() || e.Code != "") {
		line = append(line, ", not delivered"...)
	}
	if e.Injected != "" {
		line = append(append(append(line, " ["...), e.Injected...), ']')
	}
	return line
}

func (e *Entry) appendReply(line []byte) []byte {
	switch {
	case e.Code != "":
		line = append(line, e.Code...)
		if e.Wait > 0 {
			line = append(append(line, ", retry after "...), words.Brief(e.Wait)...)
		}
		return line
	case !e.HasPage() && e.Lost:
		return append(line, "no ENS reply"...)
	case !e.HasPage():
		return append(line, "ok"...)
	case e.Count == 0:
		line = append(line, "no events"...)
	case e.Count == 1:
		line = strconv.AppendInt(append(line, "event "...), e.From+1, 10)
	default:
		line = strconv.AppendInt(append(line, "events "...), e.From+1, 10)
		line = strconv.AppendInt(append(line, '-'), e.From+int64(e.Count), 10)
	}
	if e.More {
		line = append(line, ", more, "...)
	} else {
		line = append(line, ", end, "...)
	}
	line = appendCookie(line, e.Issued)
	if e.Wait > 0 {
		line = append(append(line, ", back-off "...), words.Brief(e.Wait)...)
	}
	return line
}

func appendCookie(line []byte, fingerprint uint64) []byte {
	return strconv.AppendUint(append(line, "cookie "...), fingerprint>>44|1<<19, 16)
}

var fingerprintSeed = maphash.MakeSeed()

// fingerprint stands in for a cookie, which can be 4 KiB long and is not for logs. It is 0 only for no cookie.
func fingerprint(cookie string) uint64 {
	if cookie == "" {
		return 0
	}
	return maphash.String(fingerprintSeed, cookie) | 1
}
