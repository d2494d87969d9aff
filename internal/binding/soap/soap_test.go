package soap

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

func TestJSONSurvivesTheTripThroughXML(t *testing.T) {
	const object = `{"Events":[{"Title":"<b> & \"é\"\n","Quantity":2,"Code":"007"}],"MorePagesAvailable":true}`
	message := testkit.Must(Decode(AppendClose(AppendFields(AppendOpen(nil, "urn:a&b", "GetMoreResponse"), []byte(object)), "GetMoreResponse"), ContentType))
	var got, want any
	testkit.Check(t, errors.Join(json.Unmarshal(message.JSON, &got), json.Unmarshal([]byte(object), &want)))
	testkit.Equal(t, []any{message.Name, message.Namespace, got}, []any{"GetMoreResponse", "urn:a&b", want})
}

func TestWhatIsNoMessageIsRefused(t *testing.T) {
	for body, want := range map[string]string{
		"<a>": "not well-formed", "<a/>": "Envelope", "<!DOCTYPE a><a/>": "DOCTYPE", strings.Repeat("<a>", 70): "nested", openEnvelope + closeEnvelope: "one element",
	} {
		_, err := Decode([]byte(body), ContentType)
		testkit.Fails(t, err, want)
	}
}
