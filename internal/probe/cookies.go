package probe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

const (
	// shortRead is how many events a read that has more pages is opened on. Two make a page.
	shortRead    = 6
	expiryMargin = 50 * time.Millisecond
)

// OpenMidway opens a read that has more pages.
func (s *Session) OpenMidway() {
	s.needs("EventsPerPage")
	s.withEvents(shortRead, func() bool {
		s.read = s.open(s.latest(shortRead, 2))
		return s.read.last().MorePagesAvailable
	})
}

// OpenAtEnd opens a read and follows it to the feed's end.
func (s *Session) OpenAtEnd() {
	s.read = s.open(s.latest(2, protocol.MaxEventsPerPage))
	s.read.drain()
}

// Next fetches the read's next page.
func (s *Session) Next() { s.theRead().next() }

// ForgetEmptyPoll polls until nothing comes, and goes back to that poll's cookie, as a client does that saves only with events.
func (s *Session) ForgetEmptyPoll() {
	const polls = 10
	read := s.theRead()
	for range polls {
		if read.drain().next(); len(read.last().Events) == 0 && !read.last().MorePagesAvailable {
			read.pages = read.pages[:len(read.pages)-1]
			return
		}
	}
	skip("the feed is never idle: %d polls in a row brought events", polls)
}

// PollPastEnd follows a short read to its end, and then once more.
func (s *Session) PollPastEnd() { s.theRead().until(shortRead).next() }

// NextAfter fetches the next page when this share of the cookie's TimeToLive has passed.
func (s *Session) NextAfter(share float64) {
	s.needs("TimeToLive")
	last := s.theRead().last()
	s.sleepUntil(last.sent.Add(time.Duration(share * float64(last.PagingCookie.TimeToLive))))
	s.read.next()
}

// PollIdle polls so many times, and on for a second if it must: a cookie that holds its time in whole seconds can repeat.
func (s *Session) PollIdle(times int) {
	first := s.theRead().last()
	same := func() bool { return s.read.last().PagingCookie.Value == first.PagingCookie.Value }
	for poll := 0; poll < times || same(); poll++ {
		if same() && s.read.last().sent.Sub(first.received) > time.Second {
			broke("D8", "polling an idle feed returns the cookie that was sent, not a new one")
		} else if poll >= times {
			s.sleep(min(200*time.Millisecond, first.PagingCookie.TimeToLive/4))
		}
		s.read.next()
	}
}

// OutliveTTL polls until the first cookie's TimeToLive has passed.
func (s *Session) OutliveTTL() {
	s.needs("TimeToLive")
	first := s.theRead().last()
	ttl := first.PagingCookie.TimeToLive
	if ttl > cmp.Or(s.MaxWait, DefaultMaxWait) {
		s.sleepUntil(first.received.Add(ttl)) // which skips at once
	}
	for s.read.last().sent.Before(first.received.Add(ttl + expiryMargin)) {
		s.NextAfter(1.0 / 3)
	}
}

// ResendCookies sends each cookie twice, and then goes back to the one before (D11).
func (s *Session) ResendCookies() {
	var previous reply
	for more := true; more; more = s.read.last().MorePagesAvailable && len(s.read.events) < shortRead {
		current := s.theRead().last()
		s.read.next()
		if s.resend(current); time.Since(previous.sent) <= previous.PagingCookie.TimeToLive/2 {
			s.resend(previous)
		}
		previous = current
	}
}

func (s *Session) resend(page reply) {
	position, again := int(page.From)+len(page.Events), reply{}
	if end := try(func() { again = s.read.follow(page, position) }); end != nil {
		if end.rule != "" {
			end.rule, end.what = "D11", "on its second use, "+end.what
		}
		panic(end)
	}
	want := s.read.events[position:]
	if len(want) > 0 && len(again.Events) == 0 && !again.MorePagesAvailable {
		broke("D11", "a cookie that led to events led to none when sent again")
	}
	sameEvents("D11", want, again.Events)
}

// SendEarly sends the cookie when this share of its BackOffTime has passed. An answer counts only if it came back before
// the back-off can have ended.
func (s *Session) SendEarly(share float64) {
	s.needs("BackOffTime")
	last := s.theRead().last()
	backOff := last.PagingCookie.BackOffTime
	s.sleepUntil(last.sent.Add(time.Duration(share * float64(backOff))))
	unproven := fmt.Sprintf("a BackOffTime of %s is too short to prove that a call was early", words.Brief(backOff))
	if backOff <= timerMargin {
		tryAgain(unproven)
	}
	before := len(s.entries)
	got := s.call(s.own, getMore(last.PagingCookie.Value, nil), len(s.read.events))
	if len(s.entries) > before+1 {
		unproven = "early calls kept getting Throttled or an error, never BackOffNotElapsed"
	}
	switch age, refused := got.received.Sub(last.sent), got.fault != nil && got.fault.Code == protocol.BackOffNotElapsed; {
	case refused && !s.wire.Has("RetryAfter"):
	case refused && got.fault.RetryAfter <= 0:
		broke("D9", "BackOffNotElapsed came with no RetryAfter above 0")
	case refused && (got.fault.RetryAfter < backOff-age-timerMargin || got.fault.RetryAfter > backOff+time.Second):
		broke("D9", "BackOffNotElapsed came with a RetryAfter of %s, within %s of a BackOffTime of %s", words.Brief(got.fault.RetryAfter), words.Brief(age), words.Brief(backOff))
	case refused:
	case age >= backOff-timerMargin:
		tryAgain(unproven)
	case got.fault != nil:
		wrongFault("D9", "an early call", got.fault, protocol.BackOffNotElapsed)
	default:
		broke("D9", "a cookie with a BackOffTime of %s was accepted within %s", words.Brief(backOff), words.Brief(age))
	}
}

// SendLate tries the first so many cookies, each as soon as it is due to expire, since using it must not have lengthened its life.
func (s *Session) SendLate(most int) {
	s.needs("TimeToLive")
	pages := s.theRead().pages[:min(most, len(s.read.pages))]
	due := func(r reply) time.Time { return r.received.Add(r.PagingCookie.TimeToLive + expiryMargin) }
	for _, page := range slices.SortedFunc(slices.Values(pages), func(a, b reply) int { return due(a).Compare(due(b)) }) {
		s.sleepUntil(due(page))
		if got := s.call(s.own, getMore(page.PagingCookie.Value, nil), len(s.read.events)); got.fault == nil {
			broke("D10", "a cookie with a TimeToLive of %s was accepted after %s", words.Brief(page.PagingCookie.TimeToLive), words.Brief(got.sent.Sub(page.received)))
		} else if !s.wire.Alike(got.fault.Code, protocol.ExpiredPagingCookie) {
			wrongFault("D10", "an expired cookie", got.fault, protocol.ExpiredPagingCookie)
		}
	}
}

// SendSpoilt sends the cookie "as junk", "cut short", "by another account", or else with one character changed.
func (s *Session) SendSpoilt(how string) {
	cookie, caller := s.theRead().last().PagingCookie.Value, s.own
	// Changing a short cookie, such as a counter, could make another genuine one.
	const short = 16
	switch middle := len(cookie) / 2; {
	case how == "as junk":
		cookie = "not-a-cookie"
	case how == "by another account" && s.Other == nil:
		skip("it needs a second account; pass --other-token")
	case how == "by another account":
		caller = s.Other
	case len(cookie) < short:
		cookie = cookie[:middle] + "~"
	case how == "cut short":
		cookie = cookie[:middle]
	default:
		cookie = cookie[:middle] + cmp.Or(strings.Trim("7", cookie[middle:middle+1]), "3") + cookie[middle+1:]
	}
	s.sleepUntil(s.read.last().free())
	if s.answer = new(s.call(caller, getMore(cookie, nil), 0)); s.answer.fault != nil && s.answer.fault.Code == protocol.AccessDenied && how == "by another account" {
		giveUp("the endpoint answered AccessDenied; check --other-token")
	}
}
