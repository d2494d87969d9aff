// Package faketime has a program follow a fast clock, through libfaketime.
package faketime

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/enstest/enstest/internal/clock"
)

// Check says how to install libfaketime if it is missing.
func Check() error {
	if runtime.GOOS != "linux" {
		return errors.New("--time-scale works on Linux only")
	} else if _, err := exec.LookPath("faketime"); err != nil {
		return errors.New("--time-scale needs libfaketime, and its command faketime is not on the PATH. Install it: apt-get install faketime, or dnf install libfaketime")
	}
	return nil
}

// Follow returns the variables under which every process reads the clock, however late it starts. They work until stop.
//
// Left alone, libfaketime counts from the start of each process, which would take a client back in time at each restart.
// But all that share the memory of one faketime command count from when that began. So one is kept running, with its own
// clock stopped, and shows exactly when that was. It clears its memory away when its input ends, even if enstest is killed.
func Follow(fast *clock.Clock) (variables map[string]string, stop func() error, err error) {
	const show = `date +%s%N; echo "$LD_PRELOAD"; echo "$FAKETIME_SHARED"; exec cat`
	keeper := exec.Command("faketime", "-m", "-f", "+0 x0", "sh", "-c", show) //nolint:noctx // it must end by itself
	detach(keeper)
	input, noInput := keeper.StdinPipe()
	output, noOutput := keeper.StdoutPipe()
	if err := cmp.Or(noInput, noOutput, keeper.Start()); err != nil {
		return nil, nil, fmt.Errorf("faketime will not start: %w", err)
	}
	stop = func() error { return errors.Join(input.Close(), keeper.Wait()) }
	var shown [3]string
	for i, lines := 0, bufio.NewScanner(output); i < len(shown) && lines.Scan(); i++ {
		shown[i] = lines.Text()
	}
	began, err := strconv.ParseInt(shown[0], 10, 64)
	if err != nil || shown[2] == "" {
		return nil, nil, errors.Join(errors.New("faketime failed. It needs a writable /dev/shm, with no stale files named *faketime*"), stop())
	}
	return map[string]string{
		"LD_PRELOAD": shown[1], "FAKETIME_SHARED": shown[2], "FAKETIME": fmt.Sprintf("%+.6f x%d", fast.Lead(time.Unix(0, began)).Seconds(), fast.Speed()),
		"FAKETIME_DONT_RESET": "1",
		// Files would otherwise seem to change at each start, and Python would compile its library again.
		"NO_FAKE_STAT": "1",
	}, stop, nil
}
