package config

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"

	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/testkit"
)

var keys = []string{"backlog", "back-off", "ttl", "rate", "features", "faults", "profile", "max-wait"}

func newFlags() (*pflag.FlagSet, *[]tap.Fault) {
	flags, faults := pflag.NewFlagSet("", pflag.ContinueOnError), new([]tap.Fault)
	for _, name := range []string{"config", "profile", "back-off", "ttl"} {
		flags.String(name, "", "")
	}
	flags.Int64("backlog", 0, "")
	flags.Float64("rate", 0, "")
	flags.StringArray("features", nil, "")
	flags.Lookup("features").Annotations = map[string][]string{PathAnnotation: {}}
	flags.Var(Objects(faults, func(kind string) tap.Fault { return tap.Fault{Kind: kind} }), "faults", "")
	return flags, faults
}

func TestFlagsOutrankVariablesThenFileThenProfile(t *testing.T) {
	folder := t.TempDir()
	path := filepath.Join(folder, "settings.yaml")
	testkit.Check(t, os.WriteFile(path, []byte("\ufeffversion: 1\r\nbacklog: 3\r\n\r\nBack_Off: 3s\r\nTTL: 3h\r\nprofile: calm\r\nmax-wait: 1s\r\n"+
		"features: [builtin, mine]\r\nfaults:\r\n  - hang\r\n  - {kind: throttled, wait: 2s}\r\n"), 0o600))
	t.Setenv("ENSTEST_BACKLOG", "2")
	t.Setenv("ENSTEST_BACK_OFF", "2s")
	flags, faults := newFlags()
	testkit.Check(t, flags.Parse([]string{"--backlog", "1", "--config", path}))
	testkit.Check(t, Fill(flags, keys))
	for name, want := range map[string]string{"backlog": "1", "back-off": "2s", "ttl": "3h", "rate": "0.2", "features": "[builtin," + filepath.Join(folder, "mine") + "]"} {
		testkit.Equal(t, flags.Lookup(name).Value.String(), want)
	}
	testkit.Equal(t, *faults, []tap.Fault{{Kind: "hang"}, {Kind: "throttled", Wait: 2e9}})
}

func TestMistakesNameTheLineAndTheFix(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d, *a%[2]d]", i, i-1)
	}
	for content, want := range map[string]string{
		"ttl: 1h\n\nbaklog: 5": `f.yaml:3: unknown key "baklog"; did you mean "backlog"?`,
		"backlog: many":        "f.yaml:1: backlog: expected a whole number",
		"ttl: 1h\nttl: 2h":     "f.yaml:2: ttl is already set on line 1",
		"ttl: [1h, 2h]":        "one value, not a list",
		"backlog:5":            "a space after the colon",
		"ttl: @x":              "quote a value",
		"version: 2":           "reads version 1",
		"faults:\n- kind: hang\n- {kind: hang, cal: 2}": `line 3: unknown key "cal"; did you mean "call"?`,
		"faults: {" + bomb + "}":                        "expected an object",
	} {
		flags, _ := newFlags()
		testkit.Fails(t, Apply(flags, keys, "f.yaml", []byte(content)), want)
	}
}

func FuzzApply(f *testing.F) {
	f.Add("backlog: &n 3\nrate: *n\nfeatures: [a]\nfaults:\n- {kind: hang, call: 1}\n---\nttl: 1h")
	f.Fuzz(func(t *testing.T, content string) {
		flags, _ := newFlags()
		if err := Apply(flags, keys, "f.yaml", []byte(content)); err != nil {
			testkit.Contains(t, err.Error(), "f.yaml")
		}
	})
}
