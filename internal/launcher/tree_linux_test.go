package launcher

import (
	"errors"
	"io"
	"os"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestAKillTakesTheWholeTree(t *testing.T) {
	testkit.Need(t, "bash and util-linux", "bash", "-c", "setsid --version && timeout --version")
	for _, script := range []string{
		`timeout 300 sh -c "$0"`,
		`setsid sh -c "$0" 19>&- 2>&- & wait`,
		`(setsid sh -c "$0" 19>&- 2>&- &); sleep 300`,
		`(env -i setsid sh -c "$0" &); sleep 300`,
	} {
		// The innermost process holds the pipe open, so its end means that the process is gone.
		alive, stdout, err := os.Pipe()
		testkit.Check(t, err)
		process := testkit.Must(spawn([]string{"bash", "-c", script, "echo; exec sleep 300"}, os.Environ(), stdout, io.Discard))
		testkit.Check(t, stdout.Close())
		testkit.Must(alive.Read(make([]byte, 1)))
		process.Kill()
		testkit.Fails(t, <-process.Gone, "killed")
		testkit.Check(t, alive.SetReadDeadline(time.Now().Add(10*time.Second)))
		_, err = alive.Read(make([]byte, 1))
		testkit.Fails(t, errors.Join(err, alive.Close()), "EOF")
	}
}
