package protocol

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Wire is what a wire format can say. What it cannot is held against nobody. The zero Wire can say everything.
type Wire struct {
	// Lacks has names of fields and operations, and the constants below.
	Lacks []string
	// The units are set where a wait can be stated only in steps of more than a millisecond.
	BackOffUnit, LifeUnit, RetryUnit time.Duration
	// DateUnit is what a StartDate is cut to, and MaxPerPage the largest page that can be asked for, if that is not D6's.
	DateUnit   time.Duration
	MaxPerPage int
	// Late means that every event becomes readable as late as it may, so that a reply can say where its window ends.
	Late bool
	// Extras are what it has and ENS lacks.
	Extras []string
	Names  Names
	Advice Advice
	// Shapes tells, for each fault, how it looks.
	Shapes map[Code]string
}

// What else a format can lack.
const (
	Expiry              = "cookies that expire"
	BasicAuthentication = "HTTP Basic"
	WholeSeconds        = "dates in whole seconds"
	LastCookie          = "cookie on the last page"
	CookieSpellings     = "choice of how a cookie is spelled"
	KeptPageSize        = "page size that holds for a whole read"
	OwnEvents           = "place for your own events"
)

// What a format can have besides.
const (
	AccessTokens = "access tokens"
	CallRate     = "stated rate of calls"
	Versions     = "events that change"
)

// Lateness is how long after its date a late event becomes readable. A12 allows two minutes, and the rest is for rounding.
const Lateness = 115 * time.Second

// Advice has a service's own likely causes, by rule, or by rule and reason as in "missed-event/killed".
type Advice map[string]string

// NotInFormat begins the reason for a skip that is due to the format.
const NotInFormat = "the wire format has no "

// Forever is the TimeToLive of a cookie that never expires.
const Forever = 100 * 365 * 24 * time.Hour

// Has reports whether the format can say it.
func (w Wire) Has(what string) bool { return !slices.Contains(w.Lacks, what) }

// LargestPage is the most that EventsPerPage may be.
func (w Wire) LargestPage() int { return cmp.Or(w.MaxPerPage, MaxEventsPerPage) }

// Alike reports whether a fault that was read may have been meant as the other, which can be in any letter case.
func (w Wire) Alike(read, other Code) bool {
	return slices.ContainsFunc(Codes, func(code Code) bool {
		return strings.EqualFold(string(code), string(other)) && (code == read || w.Shapes[read] != "" && w.Shapes[read] == w.Shapes[code])
	})
}

// Rename puts text into the format's own words.
func (w Wire) Rename(text string) string { return w.Names.Rename(text) }

// Stated returns the wait that the format states in place of one of this name, which is then the one enforced.
func (w Wire) Stated(name string, wait time.Duration) time.Duration {
	if w.Names == nil { // the built-in formats, on every page
		return wait
	}
	unit := w.RetryUnit
	switch name {
	case "BackOffTime":
		unit = w.BackOffUnit
	case "TimeToLive":
		unit = w.LifeUnit
	}
	switch {
	case name == "TimeToLive" && !w.Has(Expiry):
		return Forever
	case name != "TimeToLive" && !w.Has(name):
		return 0
	}
	return (wait + max(unit-1, 0)).Truncate(unit)
}

// Unsaid names what the format lacks of a call, if anything. A page size is only a wish, and is left out in silence.
func (w Wire) Unsaid(call Call) string {
	for name, used := range map[string]bool{
		call.Operation: true, "QuantityLimit": call.QuantityLimit != nil, "MatchString": call.MatchString != "" && w.Has(call.Operation),
		"EventType": call.Operation == GetEvents && call.EventType != OrderEvents,
	} {
		if used && !w.Has(name) {
			return name
		}
	}
	return ""
}

// Names are a format's own words for ours.
type Names map[string]string

var ourName = regexp.MustCompile(`\b[A-Za-z]+\b`)

// Rename puts text into those words.
func (n Names) Rename(text string) string {
	return ourName.ReplaceAllStringFunc(text, func(name string) string {
		if own := n["EventId"]; own != "" && name == "EventIds" {
			return own + " values"
		}
		return cmp.Or(n[name], name)
	})
}

// Shape is how a wire format writes an event.
type Shape interface {
	// Dress returns a generated event as the format writes it.
	Dress(Event) []byte
	// Stamp returns the JSON of an event that is in the format already, with its id, type and date set.
	Stamp(Event) []byte
	// Identify reads those three, as far as the JSON has them.
	Identify(written []byte) (Event, error)
}
