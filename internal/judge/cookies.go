package judge

import (
	"cmp"
	"strings"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/words"
)

// An issue is when a cookie was sent, with what BackOffTime, and for which stream.
type issue struct {
	wait
	protocol.Stream
}

// cookieJar remembers the latest cookies issued, in two generations so that forgetting is cheap.
type cookieJar struct {
	young, old map[uint64]issue
	forgot     bool
	withdrawn  bool // the service has refused a cookie on purpose
}

const cookiesPerGeneration = 1024

func (c *cookieJar) add(e *protocol.Entry) {
	if len(c.young) >= cookiesPerGeneration {
		c.forgot = len(c.old) > 0
		c.young, c.old = c.old, c.young
		clear(c.young)
	}
	if c.young == nil {
		c.young = map[uint64]issue{}
	}
	c.young[e.Issued] = issue{waitOf(e), e.Stream}
}

// find returns the zero issue for a cookie that it does not know.
func (c *cookieJar) find(cookie uint64) issue { return cmp.Or(c.young[cookie], c.old[cookie]) }

const (
	alteredCause = "Send PagingCookie.Value back exactly as it came. It is opaque text of up to 4 KiB: " +
		"do not trim, cut, URL-encode or parse it as a number, and escape it properly in JSON or XML."
	earlyCause = "Wait out BackOffTime after every reply, whether or not the page is empty or the last. " +
		"It changes from page to page, and jitter or a cap must never shorten it."
	keepStreamsApart = "Keep a cookie and a last date for each account and event type, and store each event under the account that it came from."
)

// checkCookie judges the cookie that a call sent, and remembers the one that it got.
func (j *Judge) checkCookie(e *protocol.Entry) {
	jar := &j.cookies
	issued := jar.find(e.Cookie)
	if e.HasPage() {
		jar.add(e)
	}
	if e.Cookie == 0 || e.Code == protocol.AccessDenied {
		return
	}
	count(&j.checked.Tested, protocol.Cookies, 1)
	jar.withdrawn = jar.withdrawn || strings.Contains(e.Injected, protocol.WithdrawnCookies)
	switch known := issued.EventType != ""; {
	case known && issued.Account != e.Account:
		j.found(e, CrossedStream, keepStreamsApart, "GetMore sent a cookie of account %d with another account's token", issued.Account)
	case known && j.cutsShort(issued.wait, e) && j.hasOneOwner(issued.wait):
		j.found(e, EarlyCall, earlyCause, "GetMore came %s after a page whose BackOffTime was %s", words.Brief(e.At-issued.sent), words.Brief(issued.length))
	case known || e.OtherRun:
	// For a cookie that may have been forgotten, the service's answer is the only evidence.
	case !jar.forgot || e.Code == protocol.InvalidPagingCookie && !jar.withdrawn:
		j.found(e, AlteredCookie, alteredCause, "GetMore sent a cookie that was never issued")
	case e.Code == protocol.BackOffNotElapsed && e.Wait > j.grace():
		j.found(e, EarlyCall, earlyCause, "GetMore came %s before its cookie's BackOffTime had passed", words.Brief(e.Wait))
	}
}
