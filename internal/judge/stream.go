package judge

import (
	"cmp"
	"time"

	"github.com/enstest/enstest/internal/protocol"
)

// Progress is how far a client has got with one stream.
type Progress struct {
	// Calls counts GetEvents and GetMore, and Last is the latest call.
	Calls int
	Last  protocol.Entry
	// Heard is when that ended or, if later, a lookup that its pages can explain.
	Heard time.Duration
	// Opened tells whether a page has been delivered, and Start where the first began. ByCount means that the client
	// chose that place with QuantityLimit.
	Opened, ByCount bool
	Start           int64
	// Sent is the positions of all pages made, and Position the end of the last one delivered.
	Sent     protocol.Ranges
	Position int64
	// Asked is the furthest position that the client asked to go on from.
	Asked int64
	// Furthest is counted from the last fault or kill, since a right client may then read old events again.
	Furthest int64
	// Moved is when the client last got further, was disturbed or was given events, and Tries counts its calls and
	// crashes since. Free is when the waits and lookups that it had by then ended, and WaitUntil when all its waits end.
	Moved, Free, WaitUntil time.Duration
	Tries                  int
	// Attempts is Tries without the calls in mid-read, since a client that looks back needs a whole read to get anywhere.
	Attempts int

	// Failing is how long its calls had been failing by the last one.
	Failing time.Duration
	// MayHaveNoPause means that a busy machine could explain the gaps in its last long run of failing calls.
	MayHaveNoPause bool

	// Quickest is the least time that it has taken from one page to the next in mid-read, beyond any wait.
	Quickest time.Duration

	idlePauses []time.Duration // the latest few
	// answeredTooLate counts the calls that we were so slow to answer that the client had left.
	answeredTooLate int
}

// Each such call gives the client its time anew, so without a limit a scenario might never end.
const mostAnsweredTooLate = 100

// Unserved reports whether we have been too slow for the client so often that it cannot be judged.
func (p Progress) Unserved() bool { return p.answeredTooLate >= mostAnsweredTooLate }

// Pause is how long the client usually rests at the feed's end, beyond any wait that it was given. One hiccup does not
// change it.
func (p Progress) Pause() time.Duration {
	if len(p.idlePauses) == 0 {
		return 0
	}
	return median(p.idlePauses)
}

// A stream is all that the rules remember of one. [Judge.Copy] clones the slices that a verdict reads.
type stream struct {
	Progress
	backOff, retryAfter wait
	unsure              wait // came in a reply that was late or lost, and so convicts nobody
	earlyCalls          int  // against A11
	storm               storm
	stall               stall
	pagesInRead         int // since the read was opened or last reached the end
	strayCalls          int // since the last process ended

	followed bool // a cookie has been sent
	otherRun bool // and one was from before the mock was restarted
	// These are since the last page delivered. Any end of a process but a clean exit counts as a crash.
	crashes int
	expired bool
	// brokenTo is the end of the pages that did not arrive whole, part of which a client may have handed on.
	brokenTo int64
	replays  []replay
	// Of the positions sent, the client's filter has left out some and let others through.
	declined, shown protocol.Ranges
	// rate is the last that was stated, in calls a second.
	rate float64
}

// A replay is a step back to events that had been sent. Under at-least-once, it allows another copy of some.
type replay struct {
	protocol.Range
	times                   int
	afterCrash, afterExpiry bool
}

const (
	maxReplays = 1000
	maxPauses  = 9
)

func (s *stream) move(at time.Duration) {
	s.Moved, s.Free, s.Tries, s.Attempts = at, max(at, s.WaitUntil), 0, 0
}

func (s *stream) countTry(e *protocol.Entry) {
	if heldBack := e.Succeeded() && e.More && e.Count == 0; heldBack { // a run of empty pages is the service's doing
		return
	}
	inMidRead := e.More && e.Page().To > s.Position
	if s.Tries++; !inMidRead || !e.Succeeded() {
		s.Attempts++
	}
}

func (s *stream) disturb(at time.Duration) {
	s.Furthest = -1
	s.move(at)
}

func (s *stream) observe(e *protocol.Entry, slowReply bool) {
	if last := &s.Last; last.HasPage() && last.Succeeded() && !last.More && last.Process == e.Process && len(s.idlePauses) < maxPauses {
		s.idlePauses = append(s.idlePauses, max(e.At-last.Done-last.Wait, 0))
	}
	if last := &s.Last; last.Succeeded() && last.More {
		gap := max(e.At-last.Done-last.Wait, 1)
		s.Quickest = min(cmp.Or(s.Quickest, gap), gap)
	} else {
		s.pagesInRead = 0
	}
	if s.Failing += e.Done - s.Last.Done; e.Succeeded() || s.Last.Succeeded() || s.Last.Kind == "" {
		s.Failing = 0
	}
	s.stall.observe(e, &s.Last)
	s.countTry(e)
	if s.Last = *e; !e.Paging() {
		return
	}
	s.Calls++
	s.ByCount = s.ByCount || s.Calls == 1 && e.Limit != nil
	s.followed, s.otherRun = s.followed || e.Cookie != 0, s.otherRun || e.OtherRun
	s.expired = s.expired || e.Code.DeadCookie()
	s.WaitUntil = max(s.WaitUntil, e.Done+e.Wait)
	if e.Injected != "" {
		s.disturb(e.Done)
	} else if e.Lost && slowReply { // as when the tap waits for a real endpoint
		s.disturb(e.Done)
		s.answeredTooLate++
	}
	if e.HasPage() && !e.Lost {
		s.deliver(e)
	} else if e.HasPage() {
		s.brokenTo = max(s.brokenTo, e.Page().To)
	}
	if e.HasPage() {
		s.Sent.Add(e.Page())
		s.noteFilter(e)
		s.Asked = max(s.Asked, e.From)
	}
}

func (s *stream) noteFilter(e *protocol.Entry) {
	from := e.From
	for _, position := range e.Declined {
		s.declined.Add(protocol.Range{From: position, To: position + 1})
		s.shown.Add(protocol.Range{From: from, To: position})
		from = position + 1
	}
	s.shown.Add(protocol.Range{From: from, To: e.Page().To})
}

func (s *stream) deliver(e *protocol.Entry) {
	s.noteStepBack(e)
	// A client that crashed before it used its first cookie may have saved nothing of where "the latest events" began.
	if !s.Opened || s.crashes > 0 && !s.followed && s.ByCount && e.Limit != nil {
		s.Opened, s.Start = true, e.From
	}
	s.rate = cmp.Or(e.Rate, s.rate)
	s.Position, s.crashes, s.expired, s.brokenTo = e.Page().To, 0, false, 0
	s.pagesInRead++
	if s.Position > s.Furthest {
		s.Furthest = s.Position
		s.move(e.Done)
	}
}

// noteStepBack looks at a page that is being delivered.
func (s *stream) noteStepBack(e *protocol.Entry) {
	if len(s.Sent) == 0 {
		return
	}
	sentEnd, reached := s.Sent[len(s.Sent)-1].To, max(s.Position, s.brokenTo)
	switch {
	case s.crashes > 0: // each new process may also hand on what it finds in a queue of its own, with no call to show for it
		s.addReplay(replay{Range: protocol.Range{To: sentEnd}, times: s.crashes, afterCrash: true})
	case e.Operation == protocol.GetMore && e.From >= reached:
	case e.Process == 0 && !s.expired: // where processes cannot be seen, as in serve, no other cause is taken for a crash
		s.addReplay(replay{Range: protocol.Range{From: e.From, To: sentEnd}, times: 1, afterCrash: true})
	default: // an earlier step back may have left it short of all that was sent
		s.addReplay(replay{Range: protocol.Range{From: e.From, To: reached}, times: 1, afterExpiry: s.expired})
	}
}

// excuseRewrites is for a store that refused writes. The client cannot know how much of each went through, so under
// at-least-once it may write again all that it has been sent, and read again from wherever it last saved.
func (s *stream) excuseRewrites(at time.Duration) {
	const often = 1000
	s.addReplay(replay{Range: protocol.Range{To: s.Position}, times: often, afterCrash: true})
	s.crashes++
	s.disturb(at)
}

func (s *stream) addReplay(r replay) {
	if r.From >= r.To {
		return
	}
	if len(s.replays) < maxReplays {
		s.replays = append(s.replays, r)
		return
	}
	// To stay bounded, the judge forgets detail in the client's favour.
	last := &s.replays[maxReplays-1]
	*last = replay{Range: protocol.Range{From: min(r.From, last.From), To: max(r.To, last.To)}, times: last.times + r.times, afterCrash: true}
}
