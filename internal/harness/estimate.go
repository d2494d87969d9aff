package harness

import (
	"cmp"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

// Estimate is about how long the plan really takes a right client whose pace is known, and which starts in that time.
// It is 0 for a plan that does not fit.
func (c Config) Estimate(plan Plan, boot time.Duration) time.Duration {
	plan, err := c.Fit(plan)
	if err != nil {
		return 0
	}
	speed := c.speedFor(plan)
	c, plan = c.at(speed), plan.stretched(speed)
	_, pageSize := plan.Tuning.MaxPageSize.Bounds()
	pages := 2 + int(protocol.Total(plan.Backlog))/cmp.Or(pageSize, protocol.DefaultEventsPerPage) + len(c.sizeOf(plan).pages)
	starts, pauses, waits, catchUps := 1+plan.KillsAtChange+plan.KillsAtMoment, 1, plan.Tuning.BackOff.Sum(pages), 0
	for _, f := range plan.Faults {
		times := max(f.Times/2, 1)
		if f.EachAdvance {
			times = pages
		}
		switch catchUps, waits = max(catchUps, f.CatchUp), waits+f.Wait; {
		case tap.KindNamed(f.Kind).OfProcess:
			starts += times
		case f.Wait == 0 && f.Count == 0: // an error, after which a client pauses less than when it is idle
			waits += time.Duration(times) * min(c.pace().Pause, time.Second)
		}
	}
	if pauses += 2 * catchUps; starts > 1 {
		pauses += 2 // in which a survivor would show
	}
	onClock := waits + time.Duration(pauses)*c.pace().Pause + time.Duration(pages)*c.pace().Page
	return time.Duration(starts)*boot + onClock/time.Duration(speed)
}
