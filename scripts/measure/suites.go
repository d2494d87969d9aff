package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
)

const fromSQLite = `sqlite3 "$ENS_STATE_DIR/ens.db" "select json from events"`

func reference() []string { return []string{"--", *enstest, "fixture", "reference"} }

func judgeClient(what string, args ...[]string) {
	fmt.Printf("%s: %v\n", what, timed(*enstest, append([]string{"client"}, slices.Concat(args...)...)...))
}

func wholeSuite() {
	judgeClient("client suite, Go client", reference())
	judgeClient("client suite, Python client", []string{"--delivered-cmd", fromSQLite, "--", "python3", "fixtures/examples/python/poller.py"})
}

// scaled needs libfaketime.
func scaled() {
	for _, jobs := range []string{"1", "0"} {
		judgeClient("Python with a production's constants, scaled, --jobs "+jobs, []string{"--time-scale", "60", "--jobs", jobs, "--delivered-cmd", fromSQLite,
			"--", "env", "ENS_POLL_INTERVAL_MS=5000", "ENS_TIMEOUT_MS=30000", "python3", "fixtures/examples/python/poller.py"})
	}
}

// java needs all that docs/time.md names.
func java() {
	config := []string{"--config", must(filepath.Abs("fixtures/examples/java/enstest.yaml"))}
	timed("javac", "-cp", "/usr/share/java/gson.jar", "-d", *work, "fixtures/examples/java/Poller.java")
	defer os.Chdir(must(os.Getwd())) //nolint:errcheck // it was there a moment ago
	check(os.Chdir(*work))
	judgeClient("Java, scaled, one scenario at a time", config, []string{"--time-scale", "60", "--jobs", "1"})
	judgeClient("Java, scaled", config, []string{"--time-scale", "60"})
	judgeClient("Java, unscaled", config)
}

// features times the ways to run the client suite.
func features() {
	const gateway = "fixtures/bindings/rest-gateway.yaml"
	judgeClient("50 accounts with 3 types each, @streams", []string{"--tags", "@streams", "--account-count", "50", "--event-types", "ssn,claim,payment"}, reference())
	judgeClient("client suite through a binding file", []string{"--binding", gateway, "--", "env", "FIXTURE_BINDING=" + gateway, *enstest, "fixture", "reference"})
	judgeClient("client suite through an intercepted host", []string{"--intercept", "ens.test", "--", "env", "ENS_ENDPOINT=https://ens.test/ens", *enstest, "fixture", "reference"})
	judgeClient("client suite for SP-API", []string{"--binding", "sp-api", "--", *enstest, "fixture", "sp-newest"})
	output := must(exec.CommandContext(background, *enstest, append([]string{"explore", "--time", "10s"}, reference()...)...).Output())
	fmt.Printf("explore, for 10 s: %s\n", regexp.MustCompile(`(\d+ schedules)\)`).FindSubmatch(output)[1])
}
