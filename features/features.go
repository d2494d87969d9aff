// Package features embeds the built-in scenarios, which read as the specification.
package features

import (
	"embed"
	"io/fs"
)

//go:embed client/*.feature endpoint/*.feature sp-api/*.feature
var files embed.FS

// Client and Endpoint hold the features that judge each side, and SPAPI those that only a client of SP-API gets.
// fs.Sub fails only for a malformed name.
var (
	Client, _   = fs.Sub(files, "client")
	SPAPI, _    = fs.Sub(files, "sp-api")
	Endpoint, _ = fs.Sub(files, "endpoint")
)
