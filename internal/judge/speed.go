package judge

import (
	"slices"

	"github.com/enstest/enstest/internal/protocol"
)

const (
	// A failure that may be due to haste is tried again at this fraction of the speed.
	slowerBy = 4
	// Above this speed, a client's timeout of some seconds is shorter than a busy machine's hiccups.
	fastestToConfirm = 100
)

// doubt keeps a fast clock from accusing anyone. Such a clock makes a busy machine look like a hang, shortens the client's
// timeouts, and misses some ways to wait. A verdict that any of those can explain must first hold at a lower speed.
func (j *Judge) doubt(v Verdict, d *delivery) Verdict {
	speed, tooLong := j.terms.Speed, slices.Contains(j.terms.About, protocol.LongWaits)
	if speed <= 1 || (v.Status == Passed || v.Status == Skipped) && !j.pausesUnclear() {
		return v
	}
	rerun := func(at int) Verdict {
		return Verdict{Status: Inconclusive, Reason: "the outcome rests on timing, and was not confirmed at a lower speed", RerunAt: at}
	}
	switch {
	case !tooLong && j.needsRealTime(v, d):
		return rerun(1)
	case v.Reason == waitTooLate, (!j.terms.Rerun || speed > fastestToConfirm) && restsOnTiming(v, d):
		return rerun(max(speed/slowerBy, 1))
	case j.fellSilent(v, d) && !j.retriedInTime():
		return Verdict{Status: Skipped, Reason: v.Findings[0].What + ". It has either stopped polling, or waits in a way that the scaled clock does not reach"}
	}
	return v
}

// needsRealTime holds where any faster clock could mislead. Two copies may share a lease that a database times.
func (j *Judge) needsRealTime(v Verdict, d *delivery) bool {
	return v.Status == Inconclusive || j.fellSilent(v, d) || v.breaks(RetryStorm) || j.pausesUnclear() || slices.Contains(j.terms.About, protocol.TwoCopies)
}

func (j *Judge) fellSilent(v Verdict, d *delivery) bool {
	return v.breaks(Stalled) && (j.held || slices.ContainsFunc(d.holdings, func(held Holding) bool { return j.stream(held.Stream).stall.silence > 0 }))
}

// retriedInTime reports whether the client's last calls show that its pauses after an error follow the clock.
func (j *Judge) retriedInTime() bool {
	for _, s := range j.streams {
		if s.stall.silence > 0 && s.storm.failures >= repeatsToConvict {
			return true
		}
	}
	return false
}

func restsOnTiming(v Verdict, d *delivery) bool {
	onlyLate := v.breaks(MissedEvent) && !slices.ContainsFunc(d.holdings, func(held Holding) bool { return held.hasGap })
	return v.Status == Inconclusive || onlyLate || slices.ContainsFunc(Rules, func(r Rule) bool { return r.timed && v.breaks(r.Name) })
}

// breaks reports whether the rule is the one that the verdict leads with.
func (v Verdict) breaks(rule string) bool { return len(v.Findings) > 0 && v.Findings[0].Rule == rule }
