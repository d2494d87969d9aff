package binding

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

func TestASpacedReplyIsReadByOrdinaryGo(t *testing.T) {
	reply := Response{contentType: jsonType, body: []byte(`{"Date":"2027-01-01T09:30:00+05:30","Total":"12.50","Title":"a-b"}`)}
	reply.Respell(protocol.Spaced)
	testkit.Contains(t, string(reply.body), `a\u002Db`, `"12.50"`)
	var event struct{ Date time.Time }
	testkit.Check(t, json.Unmarshal(reply.body, &event))
	testkit.Equal(t, event.Date.UTC().Hour(), 4)
}
