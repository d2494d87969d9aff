package account

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
)

// Tuning is how an account behaves. A field left unset keeps its default or, in a change, its present value.
type Tuning struct {
	// TTL is each cookie's TimeToLive: an hour by default.
	TTL Values[time.Duration] `json:"ttl,omitzero"`
	// BackOff is each cookie's BackOffTime: none by default.
	BackOff Values[time.Duration] `json:"back-off,omitzero"`
	// PageSize is the size of a page when the client names none: 100 by default.
	PageSize Values[int] `json:"page-size,omitzero"`
	// MaxPageSize cuts every page short, whatever the client asked for: 200 by default.
	MaxPageSize Values[int] `json:"max-page-size,omitzero"`
	// Cookies is how cookies are spelled: plain (the default), digits, punctuation or long.
	Cookies string `json:"cookies,omitempty"`
	// Spelling is how replies are written: plain (the default), reordered or spaced.
	Spelling string `json:"spelling,omitempty"`
	// Rate is how many order events arrive each second: none by default.
	Rate *float64 `json:"rate,omitempty"`
	// Keep is how many events of each type stay readable. The default, 0, keeps all.
	Keep *int64 `json:"keep,omitempty"`

	// These are for SP-API. CallRate and Burst are its token bucket: 0.0056 calls a second and 20 by default.
	CallRate float64 `json:"call-rate,omitempty"`
	Burst    int     `json:"burst,omitempty"`
	// AccessTTL is how long an access token lasts: an hour by default.
	AccessTTL Values[time.Duration] `json:"access-ttl,omitzero"`
}

const (
	maxRate = 1e6
	maxTTL  = 10 * 365 * 24 * time.Hour
)

// Defaults returns the tuning of an account that was given none.
func Defaults() Tuning {
	return Tuning{
		TTL: Between(time.Hour, time.Hour), BackOff: Between[time.Duration](0, 0),
		PageSize:    Between(protocol.DefaultEventsPerPage, protocol.DefaultEventsPerPage),
		MaxPageSize: Between(protocol.MaxEventsPerPage, protocol.MaxEventsPerPage),
		Cookies:     "plain", Spelling: "plain", Rate: new(0.0), Keep: new(int64(0)),
	}
}

// Apply returns base, which has every field set, with the change made. It refuses a result that cannot work.
func Apply(base, change Tuning) (Tuning, error) {
	t := Tuning{
		TTL: either(change.TTL, base.TTL), BackOff: either(change.BackOff, base.BackOff),
		PageSize: either(change.PageSize, base.PageSize), MaxPageSize: either(change.MaxPageSize, base.MaxPageSize),
		Cookies: strings.ToLower(cmp.Or(change.Cookies, base.Cookies)), Spelling: strings.ToLower(cmp.Or(change.Spelling, base.Spelling)),
		Rate: cmp.Or(change.Rate, base.Rate), Keep: cmp.Or(change.Keep, base.Keep),
		CallRate: cmp.Or(change.CallRate, base.CallRate), Burst: cmp.Or(change.Burst, base.Burst), AccessTTL: either(change.AccessTTL, base.AccessTTL),
	}
	return t, t.check()
}

func either[T Unit](first, second Values[T]) Values[T] {
	if first.IsZero() {
		return second
	}
	return first
}

func (t Tuning) check() error {
	leastTTL, mostTTL := t.TTL.Bounds()
	leastBackOff, mostBackOff := t.BackOff.Bounds()
	leastAccess, _ := t.AccessTTL.Bounds()
	switch {
	case !(t.CallRate >= 0 && t.CallRate <= maxRate) || t.Burst < 0:
		return fmt.Errorf("call-rate must be from 0 to %.0f calls a second, and burst cannot be negative", maxRate)
	case !t.AccessTTL.IsZero() && leastAccess < time.Second:
		return errors.New("access-ttl must be at least 1s")
	case mostBackOff >= leastTTL:
		return fmt.Errorf("back-off (%v) must be below ttl (%v): a cookie would expire before it may be used", t.BackOff, t.TTL)
	case leastBackOff < 0 || mostTTL > maxTTL:
		return errors.New("back-off and ttl must lie between 0 and ten years")
	case slices.ContainsFunc(slices.Concat(t.TTL.spans, t.BackOff.spans), hasFraction):
		return errors.New("back-off and ttl must be whole milliseconds, as they are on the wire")
	case !slices.Contains(spellingNames[:], t.Cookies):
		return input.Unknown("cookies spelling", t.Cookies, spellingNames[:])
	case !slices.Contains(protocol.Spellings, t.Spelling):
		return input.Unknown("spelling", t.Spelling, protocol.Spellings)
	case !(*t.Rate >= 0 && *t.Rate <= maxRate):
		return fmt.Errorf("rate must be from 0 to %.0f events a second", maxRate)
	case *t.Keep < 0:
		return errors.New("keep must be a number of events, or 0 for all")
	}
	return cmp.Or(checkSizes("page-size", t.PageSize), checkSizes("max-page-size", t.MaxPageSize))
}

func hasFraction(s span[time.Duration]) bool {
	return s.low%time.Millisecond != 0 || s.high%time.Millisecond != 0
}

func checkSizes(name string, sizes Values[int]) error {
	if least, most := sizes.Bounds(); least < 0 || most > protocol.MaxEventsPerPage || sizes.last().high == 0 {
		return fmt.Errorf("%s (%v) must be from 1 to %d; only a range or an earlier item of a list can include 0", name, sizes, protocol.MaxEventsPerPage)
	}
	return nil
}
