package harness

import (
	"testing"
	"time"

	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/testkit"
)

func waitsOf(aim protocol.Aim, waits ...time.Duration) Plan {
	return Plan{Aim: aim, Tuning: account.Tuning{BackOff: account.InTurn(waits...)}}
}

func TestShortWaitsAreStretchedAndKeepTheirOrder(t *testing.T) {
	const ms = time.Millisecond
	for want, c := range map[string]struct {
		speed int
		waits []time.Duration
	}{
		"60ms,120ms":     {1, []time.Duration{60 * ms, 120 * ms}},
		"5ms":            {60, []time.Duration{DefaultBackOff}},
		"0s,3.49s,6.49s": {60, []time.Duration{0, 60 * ms, 120 * ms}},
		"600ms":          {60, []time.Duration{10 * ms}},
		"6.49s,7m0s":     {20, []time.Duration{6 * second, 7 * time.Minute}},
	} {
		testkit.Equal(t, waitsOf("", c.waits...).stretched(c.speed).Tuning.BackOff.String(), want)
	}
}

func TestAScenariosSpeed(t *testing.T) {
	hour := waitsOf("", time.Hour)
	hour.LongWaits = true
	for _, c := range []struct {
		scale, want int
		plan        Plan
	}{
		{0, 1, hour}, {30, 600, hour}, {500, maxSpeed, hour}, {60, 60, waitsOf(protocol.BackOffs, second/10)},
		{60, mostForSeconds, waitsOf(protocol.BackOffs, 2*second)}, {5, 5, waitsOf(protocol.BackOffs, 2*second)},
	} {
		testkit.Equal(t, Config{TimeScale: c.scale}.speedFor(c.plan), c.want)
	}
	for scale, want := range map[int]string{1: "too long for real time", 2: "raise --time-scale"} {
		_, err := testkit.Must(Config{TimeScale: scale}.Complete()).Fit(hour)
		testkit.Fails(t, err, want)
	}
}

func TestAFastClockLeavesTimeToUseWhatExpires(t *testing.T) {
	lives := func(cookie, access time.Duration, faults ...Fault) Plan {
		return Plan{Tuning: account.Tuning{TTL: account.InTurn(time.Hour, cookie), AccessTTL: account.InTurn(access)}, Faults: faults}
	}
	for want, plan := range map[int]Plan{
		1:  lives(2*second, time.Hour),
		6:  lives(time.Hour, time.Minute),
		12: {Tuning: account.Tuning{AccessTTL: account.InTurn(2 * time.Minute)}},
		60: lives(time.Hour, second, Fault{Planned: tap.Planned{Fault: tap.Fault{Kind: tap.ExpireAccess}}}),
	} {
		testkit.Equal(t, Config{TimeScale: 60}.speedFor(plan), want)
	}
}

func TestARerunIsAsLargeAndAsPatientInRealTime(t *testing.T) {
	config := testkit.Must(Config{TimeScale: 60, Pace: &Pace{Page: 6 * second}}.Complete())
	for _, speed := range []int{60, 15, 1} {
		slower := config.at(speed)
		testkit.Equal(t, slower.sizeOf(Plan{}).calls, 150)
		testkit.Equal(t, slower.limits(false).settle/time.Duration(speed), 3*second)
	}
}

func TestAnEstimateCountsStartsPausesAndWaits(t *testing.T) {
	config := testkit.Must(Config{Pace: &Pace{Pause: 5 * second}}.Complete())
	plan := waitsOf("", 7*second, 0)
	testkit.Equal(t, config.Estimate(plan, second), 13*second)
	plan.SeveralStreams = true
	testkit.Equal(t, config.Estimate(plan, second), 0)
}
