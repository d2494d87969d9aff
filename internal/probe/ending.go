package probe

import (
	"fmt"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// An ending is why a step could not go on: a broken rule, or one of the facts. It stops the step as t.Fatal stops a
// test, by a panic that never leaves this package, so that a check reads as the plain list of calls that it is.
type ending struct {
	protocol.Facts
	rule, what string
	// unlucky means that another attempt may get further. With a rule it marks a cookie that died early: A5 allows
	// that, so only its recurring is a breach.
	unlucky bool
	// page is how many pages the read had had, or 0 at the feed's end.
	page int
}

func try(step func()) (end *ending) {
	defer func() {
		reason := recover()
		if end, _ = reason.(*ending); end == nil && reason != nil {
			panic(reason)
		}
	}()
	step()
	return nil
}

// withRetries tries work again for as long as bad luck can explain how it ends.
func withRetries(work func()) *ending {
	end := try(work)
	for tries := 1; end != nil && end.unlucky && tries < maxIncidents; tries++ {
		end = try(work)
	}
	return end
}

func broke(rule, format string, args ...any) {
	panic(&ending{rule: rule, what: fmt.Sprintf(format, args...)})
}

func skip(format string, args ...any) {
	panic(&ending{Facts: protocol.Facts{Lacking: fmt.Sprintf(format, args...)}})
}

// tryAgain is a skip that another attempt may avoid, since waits differ from page to page.
func tryAgain(reason string) { panic(&ending{Facts: protocol.Facts{Lacking: reason}, unlucky: true}) }

// giveUp ends one scenario with no verdict, and abort the whole run.
func giveUp(reason string) { panic(&ending{Facts: protocol.Facts{Mistake: reason}}) }
func abort(reason string)  { panic(&ending{Facts: protocol.Facts{Failure: reason}}) }

// refused ends a step in which a call that should have worked got a fault.
func refused(rule, operation string, fault *protocol.Error) {
	switch fault.Code {
	case protocol.AccessDenied:
		abort("the endpoint answered AccessDenied; check --token")
	case protocol.InternalError, protocol.ServiceUnavailable:
		giveUp("the endpoint keeps answering " + describe(fault))
	}
	broke(rule, "a valid %s was refused with %s", operation, describe(fault))
}

// wrongFault ends a step in which a call was rightly refused, but with the wrong code.
func wrongFault(rule, call string, fault *protocol.Error, wanted protocol.Code) {
	panic(&ending{rule: rule, what: fmt.Sprintf("%s got %s, not %s", call, describe(fault), wanted), unlucky: fault.Code.DeadCookie()})
}

// describe leaves out the endpoint's own message, which may quote a token or a buyer.
func describe(fault *protocol.Error) string {
	return words.Printable(words.Clip(string(fault.Code), 40))
}

var causes = map[string]string{
	"binding": "The reply does not follow the binding: your file, or else the one in docs/protocol.md.",
	"D2":      "IsEventTypeSupported and GetEvents must agree with GetSupportedEventTypes.",
	"D3":      "MatchString is a Java or Perl regular expression, searched for anywhere in the type's name. Empty means all.",
	"D4":      "Check each parameter before reading, and answer with the fault that names it. If pages cannot be as large as 200, say so with max-page-size in a binding file.",
	"D5":      "StartDate is inclusive, QuantityLimit counts back from the feed's end, and with both the later position holds. A date before the history means its start.",
	"D6":      "EventsPerPage is an upper bound from 1 to 200. It is 100 by default, and GetMore keeps the read's unless it gives one.",
	"D7":      "A cookie must carry the exact position after its page. Look for an error of one, a position kept as a date, or one taken from the feed's end, as when a read from now looks up the present again on each poll.",
	"D8":      "Every page, even an empty one, needs a new cookie with a fresh TimeToLive.",
	"D9":      "Refuse a cookie with BackOffNotElapsed until its own BackOffTime has passed, on every page, and accept it from then on. A refusal states the time left, and does not start it again.",
	"D10":     "A cookie must work until its TimeToLive has passed, and get ExpiredPagingCookie after that, whether or not it was used.",
	"D11":     "A cookie stands for one fixed position. Using it must neither move that nor spend the cookie.",
	"A1":      "Pages run oldest first, within one event type, with dates in whole seconds.",
	"A4":      "MorePagesAvailable is false exactly when the page reaches the feed's present end. Whether the page is full does not tell.",
	"A5":      "BackOffTime must be at least 0 and below TimeToLive.",
	"A6":      "A cookie is printable ASCII of up to 4 KiB. Sign it, tie it to its account, and refuse any other with InvalidPagingCookie.",
	"A10":     "Check the token on every call, and answer any other with AccessDenied. In the built-in bindings it comes as a Bearer token or as the password of HTTP Basic.",
}
