// Command measure takes the figures in docs/measurements.md. Run it through scripts/bench.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"
)

var (
	enstest = flag.String("enstest", "", "the binary to measure")
	work    = flag.String("work", "", "a scratch folder")
	seconds = flag.Int("seconds", 4, "length of each load")
	rounds  = flag.Int("rounds", 5, "loads on each server, in turn; the medians are reported")
	soak    = flag.Duration("memory", 30*time.Second, "length of the load under which memory is watched")
	bare    = flag.String("bare", "", "serve this file's bytes as the bare handler, and measure nothing")
)

var background = context.Background()

func main() {
	flag.Parse()
	if *bare != "" {
		serveBare(*bare)
		return
	}
	parts := map[string]func(){
		"load": load, "drain": drain, "start": start, "crowd": crowd, "memory": memory, "judge": judgeFile, "suite": wholeSuite,
		"interfaces": interfaces, "containers": containers, "features": features, "scaled": scaled, "java": java, "growth": growth,
	}
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = []string{"load", "drain", "start", "crowd", "memory", "judge", "suite", "interfaces", "features", "growth", "scaled"}
	}
	for _, name := range chosen {
		if parts[name] == nil {
			log.Fatal("unknown part: ", name)
		}
		parts[name]()
	}
}

// must panics rather than exits, so that deferred calls stop the servers.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func median[T float64 | time.Duration](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}

type server struct {
	url     string
	process *exec.Cmd
}

// launch starts a server and reads its URL. Its log goes to the null device, but is still written.
func launch(program string, args ...string) server {
	process := exec.CommandContext(background, program, args...)
	stdout := must(process.StdoutPipe())
	check(process.Start())
	return server{strings.TrimSpace(must(bufio.NewReader(stdout).ReadString('\n'))), process}
}

func serve(args ...string) server {
	return launch(*enstest, append([]string{"serve", "--addr", "127.0.0.1:0", "--back-off", "0s"}, args...)...)
}

func (s server) stop() {
	check(s.process.Process.Signal(syscall.SIGTERM))
	_ = s.process.Wait() // the bare handler dies of the signal
}

func timed(program string, args ...string) time.Duration {
	began := time.Now()
	if output, err := exec.CommandContext(background, program, args...).CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "%s", output)
		check(err)
	}
	return time.Since(began).Round(time.Millisecond)
}
