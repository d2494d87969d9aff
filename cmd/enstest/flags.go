package main

import (
	"math/rand/v2"
	"time"

	"github.com/spf13/pflag"

	"github.com/enstest/enstest/cmd/enstest/internal/config"
	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/input"
)

func addConfigFlag(flags *pflag.FlagSet) {
	flags.String("config", "", "YAML `file` of settings, named as these flags (default "+config.DefaultFile+", if there)")
}

func markPaths(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{config.PathAnnotation: {}}
	}
}

func addSeedFlag(flags *pflag.FlagSet) {
	flags.Uint64("seed", 0, "`number` that all randomness follows from (default: drawn and printed)")
}

// seedOf draws a seed that is short enough to type, unless one was given.
func seedOf(flags *pflag.FlagSet) uint64 {
	if seed, err := flags.GetUint64("seed"); err == nil && flags.Changed("seed") {
		return seed
	}
	return rand.Uint64N(1e12)
}

func addNamespaceFlag(flags *pflag.FlagSet, namespace *string) {
	flags.StringVar(namespace, "namespace", soap.DefaultNamespace, "XML namespace of the SOAP binding")
}

// duration is a flag that takes "2s" or "2 seconds", and nothing negative.
type duration time.Duration

func addDuration(flags *pflag.FlagSet, target *time.Duration, name string, initial time.Duration, usage string) {
	*target = initial
	flags.Var((*duration)(target), name, usage)
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(spelled string) error {
	parsed, err := input.Duration(spelled)
	*d = duration(parsed)
	return err
}
