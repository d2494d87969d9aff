package explain

import (
	"regexp"
	"testing"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func TestAFindingIsShownAmongTheCallsOfItsOwnStream(t *testing.T) {
	var entries []protocol.Entry
	for seq := 1; seq <= 20; seq++ {
		stream := []protocol.Stream{protocol.Orders, {EventType: "claim"}}[seq%2]
		entries = append(entries, protocol.Entry{Seq: seq, Kind: protocol.Called, Operation: protocol.GetMore, Stream: stream})
	}
	told := Findings([]judge.Finding{
		{Rule: "first", What: "a\nb", Cause: "why", Seq: 11, Count: 3, Events: []judge.Trace{{ID: "e1", Number: 1, Unsent: true}}}, {Rule: "second", Cause: "effect"},
	}, &protocol.History{Entries: entries})
	testkit.Equal(t, regexp.MustCompile(`#\d+`).FindAllString(told, -1), []string{"#5", "#7", "#9", "#11", "#13", "#15"})
	testkit.Contains(t, told, `first: a\nb`, "never fetched", "and 2 more", "[claim] GetMore", "Likely cause: why\nAlso second")
}
