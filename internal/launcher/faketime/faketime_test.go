package faketime

import (
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/testkit"
)

func TestProcessesThatStartLaterReadTheSameClock(t *testing.T) {
	testkit.Need(t, "libfaketime", "faketime", "--version")
	fast := clock.Fast(1000)
	time.Sleep(20 * time.Millisecond)
	variables, stop, err := Follow(fast)
	testkit.Check(t, err)
	for range 3 {
		command := exec.CommandContext(t.Context(), "sh", "-c", "sleep 30; date +%s")
		for name, value := range variables {
			command.Env = append(command.Environ(), name+"="+value)
		}
		before := fast.Now().Unix()
		read := testkit.Must(strconv.ParseInt(strings.TrimSpace(string(testkit.Must(command.Output()))), 10, 64))
		if after := fast.Now().Unix(); read < before+29 || read > after+1 {
			t.Errorf("it read %d, not from %d to %d", read, before+30, after)
		}
	}
	testkit.Check(t, stop())
	_, err = os.Stat("/dev/shm" + strings.Fields(variables["FAKETIME_SHARED"])[1])
	testkit.Fails(t, err, "no such file")
}

func TestAMissingLibraryIsToldHowToInstall(t *testing.T) {
	if t.Setenv("PATH", ""); runtime.GOOS == "linux" {
		testkit.Fails(t, Check(), "apt-get install faketime")
	}
	_, _, err := Follow(clock.Fast(2))
	testkit.Fails(t, err, "faketime will not start")
}
