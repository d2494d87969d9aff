package stored

import (
	"strings"
	"testing"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/testkit"
)

func TestParse(t *testing.T) {
	for store, want := range map[string]string{
		"a\nb\n":                               "a b",
		"a\r\n\r\n  b \r\n":                    "a b",
		"a\rb\r":                               "a b",
		"a\nb":                                 "a",
		"\"a\"\n{\"EventId\":\"b\"}\n":         "a b",
		"{\"event_id\":\"a\"}\n":               "a",
		"{\"row\":{\"EventId\":\"a\"}}\n":      "a",
		"{\"EventId\":12345678901234567890}\n": "12345678901234567890",
		"{\"Ev{\"EventId\":\"a\"}\n":           `{"Ev{"EventId":"a"}`,
	} {
		var keys []string
		for _, line := range testkit.Must(Parse([]byte(store), EventID)) {
			keys = append(keys, line.Key)
		}
		testkit.Equal(t, strings.Join(keys, " "), want)
	}
	for store, want := range map[string]string{"a\n{\"id\":1}\n": "line 2 has no field EventId", "{\n": "several lines", "[\"a\"]\n": "JSON array"} {
		_, err := Parse([]byte(store), EventID)
		testkit.Fails(t, err, want)
	}
}

func TestCompare(t *testing.T) {
	const sent = `{"EventDate":"2027-01-01T09:30:00Z","Order":{"OrderId":"114-1234567-1234567","Total":"12.50","Quantity":2,"Zip":"01234","Title":"Zoë","Gift":true,"Tags":[1,2]}}`
	for kept, want := range map[string]string{
		`{"EventDate":"2027-01-01 11:30:00+02","Extra":1}`:     "",
		`{"EventDate":"2027-01-01T09:30:00.000Z"}`:             "",
		`{"EventDate":1798795800}`:                             "",
		`{"Order":{"Total":12.5,"Quantity":"2","Gift":1}}`:     "",
		`{"Order":{"Title":"Zo\u00eb"}}`:                       "",
		`{"Order":"114-1234567-1234567"}`:                      "",
		`{"Order":null}`:                                       "Order",
		`{"Order":"[object Object]"}`:                          "Order",
		`{"EventDate":"2027-01-01T09:30:00+01:00"}`:            "EventDate",
		`{"Order":{"Total":12.499999,"Zip":1234}}`:             "Order.Total Order.Zip",
		`{"Order":{"Title":null,"Tags":[1,3]}}`:                "Order.Tags.1 Order.Title",
		`{"Order":"{\"Title\":\"Zo?\",\"Total\":\"12.500\"}"}`: "Order.Title",
	} {
		fields, diff := compare(sent, kept)
		testkit.Equal(t, strings.Join(fields, " "), want)
		testkit.Equal(t, diff != "", want != "")
	}
}

func TestLedgerOfAPrivateFeedHoldsNoValues(t *testing.T) {
	events := feed.Of([]ens.Event{{ID: "a", JSON: []byte(`{"EventId":"a","Order":{"Email":"x@y.example","Name":"Real Buyer"}}`)}})
	all := history.Range{To: 1}
	books := Books{Feed: events, Sent: history.Ranges{all}, Due: all, Key: "Order.Email", Private: true}
	lines := testkit.Must(Parse([]byte("{\"Order\":{\"Email\":\"x@y.example\",\"Name\":\"Real\"}}\nother@y.example\n"), books.Key))
	testkit.Equal(t, testkit.Must(books.Ledger(lines)), history.Ledger{
		Due: all, Events: []history.Stretch{{IDs: []string{"a"}}}, Stored: []string{"a", "line 2"},
		Changed: []history.Change{{ID: "a", Fields: []string{"Order.Name"}}},
	})
	books.Key = "Absent"
	_, err := books.Ledger(lines)
	testkit.Fails(t, err, "--delivered-key Absent")
}

func FuzzParse(f *testing.F) {
	f.Add("a\n{\"EventId\":\"b\",\"Order\":{\"Total\":1}}\n\"c\"\n{\"Eve")
	f.Fuzz(func(t *testing.T, store string) {
		lines, err := Parse([]byte(store), EventID)
		if err == nil && len(lines) > strings.Count(store, "\n")+strings.Count(store, "\r") {
			t.Errorf("%d events in %d lines", len(lines), strings.Count(store, "\n"))
		}
		for _, line := range lines {
			compare(`{"EventId":"b","Order":{"Total":"1.00","Tags":[1]}}`, line.Object)
		}
	})
}
