// Package timeline holds the drawing code that the live page and the HTML report share.
package timeline

import (
	_ "embed"

	"github.com/enstest/enstest/internal/protocol"
)

// Script defines the class Timeline and the helper el. Style goes with it.
var (
	//go:embed timeline.js
	Script string
	//go:embed timeline.css
	Style string
)

// Row is an entry with its words.
type Row struct {
	protocol.Entry
	Summary string `json:"summary"`
}

// Rows prepares entries for drawing.
func Rows(entries []protocol.Entry) []Row {
	rows := make([]Row, len(entries))
	for i := range entries {
		rows[i] = Row{entries[i], entries[i].String()}
	}
	return rows
}
