package timeline

import (
	"encoding/json"
	"testing"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func TestRowsHaveTheKeysThatTheScriptReads(t *testing.T) {
	rows := Rows([]protocol.Entry{{Seq: 1, Kind: protocol.Killed, Text: "client killed", Broke: "stalled"}})
	testkit.Contains(t, string(testkit.Must(json.Marshal(rows))), `"seq":1`, `"kind":"kill"`, `"broke":"stalled"`, `"summary":"client killed"`)
	testkit.Contains(t, Script, "row.seq", "row.kind", "row.broke", "row.summary")
}
