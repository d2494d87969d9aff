package protocol

import (
	"time"

	"github.com/enstest/enstest/internal/input"
)

// TimerGrace is how much sooner than a wait allows a call may come in real time, since timers are not exact.
const TimerGrace = 2 * time.Millisecond

// DefaultLookBack is how far back a client that promises at-least-once may begin repeating when it reopens a read.
const DefaultLookBack = 15 * time.Minute

// History is everything that a verdict rests on.
type History struct {
	Terms   Terms
	Facts   Facts
	Entries []Entry
	Ledger  Ledger
}

// Terms are what the client is held to, and what the scenario exists to test.
type Terms struct {
	// AtLeastOnce allows repeats: as far as LookBack when a read is reopened, and from wherever it resumes after a crash.
	AtLeastOnce bool          `json:"atLeastOnce,omitempty"`
	LookBack    time.Duration `json:"lookBack,omitempty"`
	// WaitsOutliveRestarts holds a new process to the waits that an earlier one was given.
	WaitsOutliveRestarts bool `json:"waitsOutliveRestarts,omitempty"`
	// Streams are due. Any other is due only if the store shows some of it.
	Streams []Stream `json:"streams,omitempty"`
	// StartDate is where the client was told to begin, if it was told.
	StartDate time.Time `json:"startDate,omitzero"`
	// Contract marks the scenario that shows whether the client can be judged at all.
	Contract bool `json:"contract,omitempty"`
	// Aims must each have been put to the test for a pass. Kills must have landed so many times at each moment.
	Aims  []Aim          `json:"aims,omitempty"`
	Kills map[string]int `json:"kills,omitempty"`
	// Names are the wire format's own, for advice to use, and Advice takes the place of ours.
	Names  Names  `json:"names,omitempty"`
	Advice Advice `json:"advice,omitempty"`
	// About is what sets the scenario apart from simpler ones.
	About []Subject `json:"about,omitempty"`
	// Speed is how many times as fast as real time the clock ran, if it was faster. Rerun marks a run that is slower than
	// one which left a doubt.
	Speed int  `json:"speed,omitempty"`
	Rerun bool `json:"rerun,omitempty"`
}

// Reword puts any text into the words of a service that has rules of its own. Where only the wire format differs, ours
// say more briefly what happened.
func (t Terms) Reword(text string) string {
	if t.Advice == nil {
		return text
	}
	return t.Names.Rename(text)
}

// OnClock is how much of the history's time passes in d of real time.
func (t Terms) OnClock(d time.Duration) time.Duration { return d * time.Duration(max(t.Speed, 1)) }

// Subject is something that a scenario has and most lack, and so the likely cause when only that scenario fails.
type Subject string

// The subjects.
const (
	PoliteStop   Subject = "polite-stop"
	BrokenStore  Subject = "broken-store"
	TwoCopies    Subject = "two-copies"
	Size         Subject = "size"
	LongHistory  Subject = "long-history"
	ChosenDates  Subject = "chosen-dates"
	UntidyEvents Subject = "untidy-events"
	Spelling     Subject = "spelling"
	// LongWaits are too long to sit out in real time.
	LongWaits Subject = "long-waits"
)

// Aim is something that a client can get through a scenario without being tested on.
type Aim string

// The aims: a call after a BackOffTime, after a RetryAfter, after a failed call, and with a cookie.
const (
	BackOffs    Aim = "back-off"
	RetryAfters Aim = "RetryAfter"
	Retries     Aim = "retried call"
	Cookies     Aim = "cookie"
	// NewVersions is tested by a store that shows which version it has of an event that changed.
	NewVersions Aim = "new version"
)

// Facts are what the entries and the ledger cannot show.
type Facts struct {
	// Failure is how the harness, or a tool that it relies on, failed. Mistake is what spoilt this one scenario.
	Failure string `json:"failure,omitempty"`
	Mistake string `json:"mistake,omitempty"`
	// Lacking is what the scenario needs, and this client or endpoint does not have.
	Lacking string `json:"lacking,omitempty"`
	// Store is where the store was looked for, and StoreError why it could not be read.
	Store      string `json:"store,omitempty"`
	StoreError string `json:"storeError,omitempty"`
	// Unstruck is a fault that never struck. Cookieless is one that found only calls with no cookie to strike.
	Unstruck   string `json:"unstruck,omitempty"`
	Cookieless string `json:"cookieless,omitempty"`
	// Unbroken is why the store could not be made to refuse a write.
	Unbroken string `json:"unbroken,omitempty"`
	// Refused are the hosts that the client tried to reach through the proxy, and could not.
	Refused []string `json:"refused,omitempty"`
	// SharedDate is the most events that were given one timestamp. Shrunk means that a slow client got less than was planned.
	SharedDate int64 `json:"sharedDate,omitempty"`
	Shrunk     bool  `json:"shrunk,omitempty"`
	// AskedAt is when a verdict was asked for on a client that no harness saw to its end.
	AskedAt time.Duration `json:"askedAt,omitempty"`
}

// Lacking is the error for a scenario that needs what this run does not have.
type Lacking string

func (l Lacking) Error() string { return string(l) }

// Ledger sets what the client stored against the feeds.
type Ledger struct {
	Feeds []Listing
	// Stored has an EventId for each line of the store, or what stood in its place.
	Stored []string
	// Compared names the fields that the store was found to hold, and Changed the events in which one differs.
	Compared []string
	Changed  []Change
	// Unlike names the stored fields that have a sent one's name, and other values.
	Unlike []string
	// RepeatsItems means that some ids are in Stored again because their line lists an item more than once.
	RepeatsItems bool
	// Crossed are the events that are stored under another account's token.
	Crossed []string
	// Versioned counts the lines that show which version they are of an event that changed.
	Versioned int
}

// Listing is a stream's events.
type Listing struct {
	Stream
	// Due is what a client of the stream has to store.
	Due Range `json:"due"`
	// Replaced maps the position of each event that changed to that of its new version. Only the new one is due.
	Replaced map[int64]int64 `json:"replaced,omitempty"`
	// Events has by position all that was sent, and at least the start of each stretch that was due but not sent.
	Events []Stretch `json:"-"`
}

// Stretch is consecutive events of a feed.
type Stretch struct {
	From int64    `json:"from"`
	IDs  []string `json:"ids"`
	// Dates, in Unix time, are there under at-least-once.
	Dates []int64 `json:"dates,omitempty"`
}

// Change is a stored event that differs from the one sent.
type Change struct {
	ID     string   `json:"id"`
	Fields []string `json:"fields"`
	// Diff holds values, so it is never saved.
	Diff string `json:"-"`
}

// ParseGuarantee reads the name of a delivery promise. No name means exactly once.
func ParseGuarantee(name string) (atLeastOnce bool, err error) {
	if name == "" || input.SameName(name, "exactly-once") || input.SameName(name, "at-least-once") {
		return input.SameName(name, "at-least-once"), nil
	}
	return false, input.Unknown("guarantee", name, []string{"exactly-once", "at-least-once"})
}
