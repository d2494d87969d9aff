// Package faststart keeps two libraries from doing slow and needless work as the program starts.
//
// While they initialise, godog runs `go env` (which can even download a toolchain) and testcontainers-go reads every
// process's entry in /proc. Both carry on without when that fails. This package imports only os, so the language's order
// of initialisation runs it before them.
package faststart

import "os"

var hidden = map[string]*string{"PATH": nil, "HOST_PROC": nil}

func init() {
	for name := range hidden {
		if value, set := os.LookupEnv(name); set {
			hidden[name] = &value
		}
		_ = os.Setenv(name, os.DevNull) // the names are valid
	}
}

// Restore puts the environment back. Call it first in the main package's init.
func Restore() {
	for name, value := range hidden {
		if _ = os.Unsetenv(name); value != nil {
			_ = os.Setenv(name, *value)
		}
	}
}
