// Package harness runs one planned scenario on a client, and reports the facts for the judge.
package harness

import (
	"fmt"
	"slices"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// Plan is a scenario as data. Each stream that the client reads gets the whole of it, and counts its own calls.
type Plan struct {
	Seed uint64
	// Contract marks the scenario that measures the client's pace.
	Contract bool
	// brief leaves out of it all but the pause.
	brief bool
	// SeveralStreams marks one that needs more than one stream to be named.
	SeveralStreams bool
	// LongWaits marks one that is too long for real time, and CloseWaits one that looks for a small shortfall.
	LongWaits, CloseWaits bool
	// lengthened marks a second look, at longer waits.
	lengthened bool
	// Aim is what its first Then is about, if anything.
	Aim protocol.Aim
	// Older is how many events lie before the start date.
	Older   int64
	Backlog []protocol.Batch
	// FullPages adds that many pages to the backlog, of whatever size the client asks for.
	FullPages int64
	// UnevenPages and UpTo add that many pages of drawn sizes, and that many events. A slow client gets fewer.
	UnevenPages, UpTo int64
	// Span is how long ago the backlog begins, if that is not the usual. From and To spread it evenly between two dates.
	Span     time.Duration
	From, To time.Time
	// Offsets writes dates with offsets other than Z, and Zone is the client's own time zone.
	Offsets bool
	Zone    string
	// OneTimestamp gives the backlog and all arrivals the same date.
	OneTimestamp bool
	Tuning       account.Tuning
	Faults       []Fault
	// KillsAtChange and KillsAtMoment are how many times the client is killed in each of the two sampling ways.
	KillsAtChange, KillsAtMoment int
}

// Fault is a fault, and the streams that it strikes.
type Fault struct {
	tap.Planned
	On Target
}

// Target picks among the streams that are named.
type Target string

// The targets. For a fault that befalls the whole process, EveryStream means the first.
const (
	EveryStream Target = ""
	FirstStream Target = "first"
	LastStream  Target = "last"
)

func (f Fault) streams(all, named []protocol.Stream) []protocol.Stream {
	switch {
	case f.On == LastStream:
		return named[len(named)-1:]
	case f.On == FirstStream || tap.KindNamed(f.Kind).OfProcess:
		return named[:1]
	}
	return all
}

func (p Plan) faults(kind string) (count, events int) {
	for _, f := range p.Faults {
		if f.Kind == kind {
			count, events = count+1, events+f.Count*max(f.Times, 1)
		}
	}
	return count, events
}

// forcesAccessExpiry reports whether the plan says when access tokens die. Their life is then only stated, so that a client
// may renew by the clock, and one that is slower than that life does not lose a race with it.
func (p Plan) forcesAccessExpiry() bool {
	expiries, _ := p.faults(tap.ExpireAccess)
	return expiries > 0
}

// CheckSize keeps a scenario small enough to hold whole in memory.
func (p Plan) CheckSize() error {
	const maxEvents, maxKills = 100_000, 1000
	switch {
	case max(p.KillsAtChange, p.KillsAtMoment) > maxKills:
		return fmt.Errorf("a scenario can have at most %d kills", maxKills)
	case protocol.Total(p.layout())+p.UpTo+p.UnevenPages*largestUnevenPage > maxEvents:
		return fmt.Errorf("a scenario can have at most %d events", maxEvents)
	}
	return nil
}

// subjects lists what sets the plan apart from simpler ones.
func (p Plan) subjects() (about []protocol.Subject) {
	for subject, applies := range map[protocol.Subject]bool{
		protocol.Size:         p.UnevenPages+p.UpTo > 0,
		protocol.LongWaits:    p.LongWaits,
		protocol.LongHistory:  p.Span > 0,
		protocol.ChosenDates:  !p.From.IsZero() || p.Offsets,
		protocol.UntidyEvents: slices.ContainsFunc(p.Backlog, func(b protocol.Batch) bool { return b.Untidy }),
		protocol.Spelling:     p.Tuning.Spelling != "",
	} {
		if applies {
			about = append(about, subject)
		}
	}
	for _, f := range p.Faults {
		about = append(about, tap.KindNamed(f.Kind).Subject)
	}
	slices.Sort(about)
	return slices.DeleteFunc(slices.Compact(about), func(subject protocol.Subject) bool { return subject == "" })
}

// layout lists the events that a real endpoint must have. The first batch lies before the start date.
func (p Plan) layout() []protocol.Batch {
	_, arrivals := p.faults(tap.Arrive)
	_, late := p.faults(tap.ArriveLate)
	overlaps, _ := p.faults(tap.SecondCopy)
	const triesPerKill = 3
	lone := 0
	if p.Contract {
		lone = 1
	}
	later := protocol.Batch{Count: p.FullPages*protocol.MaxEventsPerPage + int64(arrivals+late+lone+overlaps*eventsPerOverlap+triesPerKill*eventsPerKill*(p.KillsAtChange+p.KillsAtMoment))}
	due := slices.DeleteFunc(append(slices.Clone(p.Backlog), later), func(b protocol.Batch) bool { return b.Count == 0 })
	if p.OneTimestamp || len(due) == 0 {
		due = []protocol.Batch{{Count: max(protocol.Total(due), 1), SameTimestamp: true}}
	}
	return append([]protocol.Batch{{Count: p.Older}}, due...)
}
