package harness

import (
	"fmt"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/input"
)

// Pace is all that one scenario passes on to the others: what the contract scenario measured of the client.
type Pace struct {
	// Pause is how long it rests when idle, beyond any wait. Lag is how long its store trails what it was sent.
	Pause, Lag time.Duration
	// Page is how long it takes from one page to the next, beyond any wait.
	Page time.Duration
}

func (p Pace) String() string { return fmt.Sprintf("pause=%v,lag=%v,page=%v", p.Pause, p.Lag, p.Page) }

// ParsePace reads what String wrote. No text is no pace.
func ParsePace(spelled string) (*Pace, error) {
	if spelled == "" {
		return nil, nil
	}
	var pace Pace
	for part := range strings.SplitSeq(strings.ToLower(spelled), ",") {
		name, value, _ := strings.Cut(part, "=")
		target := map[string]*time.Duration{"pause": &pace.Pause, "lag": &pace.Lag, "page": &pace.Page}[strings.TrimSpace(name)]
		duration, err := input.Duration(value)
		if target == nil || err != nil {
			return nil, fmt.Errorf("the pace %q is not as a run prints it, such as pause=25ms,lag=0s,page=1ms", spelled)
		}
		*target = duration
	}
	return &pace, nil
}

// limits are how long the supervisor waits.
type limits struct {
	// settle is how long a client that keeps trying may get nowhere.
	settle time.Duration
	// patience is how long one may stay silent. A long pause, a slow disk and a starved machine all look like a hang.
	patience time.Duration
	// storeLag is how long its store may trail what it was sent.
	storeLag time.Duration
	// handling is ample time for it to deal with a reply.
	handling time.Duration
	// overlap is how long two copies run, beyond the time that they take to start.
	overlap time.Duration
	// starving is how much longer any client gets while the harness itself is too slow.
	starving            time.Duration
	start, restartEvery time.Duration
}

// These count in poll intervals, so that they grow with the realistic waits of virtual time.
const (
	leastSettle   = 120 // 3 s
	leastHandling = 8
	// A store that trails by more than this is written in the background, at a period that one measure cannot tell.
	promptStore = 4
	// A store that is being waited for is read at least this often.
	longestReadGap = 40
	// An outage has shown what it can once the client's pauses have grown to this.
	outagePatience = 20
)

func (c Config) limits(contract bool) limits {
	pace := c.pace()
	l := limits{
		settle: c.Settle, patience: c.Settle, storeLag: c.Settle, start: c.StartTimeout, restartEvery: c.RestartEvery,
		starving: DefaultLimit * time.Duration(max(c.speed, 1)),
		handling: leastHandling*c.PollInterval + 4*pace.Page + 2*pace.Lag, overlap: leastSettle/2*c.PollInterval + 3*pace.Pause + pace.Lag,
	}
	if c.Settle > 0 {
		return l
	}
	l.settle = max(leastSettle*c.PollInterval, 3*pace.Pause+2*pace.Lag)
	l.patience, l.storeLag = max(l.settle, c.HangLimit), l.settle
	if c.speed > 1 { // time is cheap, so a client may poll every few minutes
		l.patience = max(l.patience, min(10*time.Minute, 10*time.Second*time.Duration(c.speed)))
	}
	if contract || c.Pace == nil || pace.Lag > promptStore*c.PollInterval {
		l.storeLag = l.patience
	}
	return l
}

func (c Config) pace() Pace {
	if c.Pace == nil {
		return Pace{}
	}
	return *c.Pace
}

// LongBackOff is over a second, and longer than the client pauses unasked. The odd length defeats rounding to seconds.
func (c Config) LongBackOff() time.Duration {
	return max(1150*time.Millisecond, c.pace().Pause*5/4+150*time.Millisecond).Truncate(time.Millisecond)
}

// VeryLongWait outlasts a cap of five seconds or, in virtual time, of a quarter of an hour.
func (c Config) VeryLongWait() time.Duration {
	if c.Bubble != nil {
		return 16 * time.Minute
	} else if c.TimeScale > 1 { // or the excess would pass too quickly to show
		return max(10*time.Second, c.LongBackOff())
	}
	return max(5300*time.Millisecond, c.LongBackOff())
}
