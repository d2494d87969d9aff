package judge

import (
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/text"
)

type issue struct {
	sent, backOff time.Duration
	eventType     string
}

// cookieJar remembers the latest cookies issued, in two generations so that forgetting is cheap.
type cookieJar struct {
	young, old map[uint64]issue
	forgot     bool
	withdrawn  bool // the service has refused a cookie on purpose
}

const cookiesPerGeneration = 1024

func (c *cookieJar) add(e *history.Entry) {
	if len(c.young) >= cookiesPerGeneration {
		c.forgot = len(c.old) > 0
		c.young, c.old = c.old, c.young
		clear(c.young)
	}
	if c.young == nil {
		c.young = map[uint64]issue{}
	}
	c.young[e.Issued] = issue{e.Done, e.Wait, e.EventType}
}

// checkCookie judges the cookie that a call sent, and returns its event type if that is known.
func (j *Judge) checkCookie(e *history.Entry) string {
	const alteredCause = "Send PagingCookie.Value back exactly as it came. It is opaque text of up to 4 KiB: " +
		"do not trim, cut, URL-encode or parse it as a number, and escape it properly in JSON or XML."
	const earlyCause = "Wait BackOffTime milliseconds after every reply, whether or not the page is empty or the last. " +
		"It changes from page to page, and jitter or a cap must never shorten it."
	if e.Cookie == 0 {
		return ""
	}
	jar := &j.cookies
	jar.withdrawn = jar.withdrawn || strings.Contains(e.Injected, fault.InvalidCookie)
	issued, known := jar.young[e.Cookie]
	if !known {
		issued, known = jar.old[e.Cookie]
	}
	switch waited := e.At - issued.sent; {
	case known && waited < issued.backOff-timerGrace:
		j.found(e, EarlyCall, earlyCause, "GetMore came %s after a page whose BackOffTime was %s", text.Brief(waited), text.Brief(issued.backOff))
	case known:
	// For a cookie that may have been forgotten, the service's answer is the only evidence.
	case !jar.forgot || e.Code == ens.InvalidPagingCookie && !jar.withdrawn:
		j.found(e, AlteredCookie, alteredCause, "GetMore sent a cookie that was never issued")
	case e.Code == ens.BackOffNotElapsed && e.Wait > timerGrace:
		j.found(e, EarlyCall, earlyCause, "GetMore came %s before its cookie's BackOffTime had passed", text.Brief(e.Wait))
	}
	return issued.eventType
}
