package feed

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

var start = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func generated(seed uint64, count int64) *Feed {
	f := New(seed, func() time.Time { return start.Add(time.Hour) })
	f.Generate(protocol.Batch{Count: count}, start, NaturalSpacing)
	return f
}

// Users fix a seed to get the same events, and gofakeit's output can change in any release.
func TestASeedGivesTheSameEvents(t *testing.T) {
	var lines string
	for kind := range Types {
		for _, event := range generated(0, 60).Read(kind, 0, 3) {
			lines += string(event.JSON) + "\n"
		}
	}
	testkit.Golden(t, "testdata/seed-0.jsonl", lines)
	sum := sha256.New() // a few events would not show that one word of a list has changed
	for _, event := range generated(0, 20_000).Read(Orders, 0, 20_000) {
		sum.Write(event.JSON)
	}
	testkit.Golden(t, "testdata/seed-0.sha256", hex.EncodeToString(sum.Sum(nil))+"\n")
	if generated(1, 1).Header(Orders, 0).ID == generated(2, 1).Header(Orders, 0).ID {
		t.Error("two seeds share an id")
	}
}

func TestOrdersAreBelievable(t *testing.T) {
	f, orderID := generated(5, 3000), regexp.MustCompile(`^11\d-\d{7}-\d{7}$`)
	ids, items, orders, nonASCII := map[string]bool{}, map[string]gjson.Result{}, map[string]string{}, 0
	for position, event := range f.Read(Orders, 0, 3000) {
		order := gjson.GetBytes(event.JSON, "Order")
		cents := func(name string) float64 { return math.Round(100 * order.Get(name).Float()) }
		if sum := order.Get("Quantity").Float()*cents("UnitPrice") + cents("Shipping") + cents("Tax"); sum != cents("Total") || !orderID.MatchString(order.Get("OrderId").Str) {
			t.Fatalf("%s", event.JSON)
		}
		shared := event.Date.String() + order.Get("Buyer").Raw + order.Get("ShipTo").Raw
		if earlier, seen := orders[order.Get("OrderId").Str]; seen && earlier != shared {
			t.Fatalf("the items of an order differ: %s, %s", earlier, shared)
		}
		if strings.ContainsFunc(order.Raw, func(r rune) bool { return r > '~' }) {
			nonASCII++
		}
		testkit.Equal(t, f.Header(Orders, int64(position)).ID, gjson.GetBytes(event.JSON, "EventId").Str)
		ids[event.ID], items[order.Get("OrderItemId").Str], orders[order.Get("OrderId").Str] = true, order, shared
	}
	if len(ids) != 3000 || len(items) != 3000 || len(orders) > 2700 || nonASCII < 100 {
		t.Errorf("%d ids, %d items, %d orders, %d beyond ASCII", len(ids), len(items), len(orders), nonASCII)
	}
	for kind, name := range map[int]string{1: "Claim", 2: "Payment"} {
		end, _ := f.End(kind)
		testkit.Equal(t, end, 3000/Types[kind].every)
		for _, event := range f.Read(kind, 0, end) {
			payload := gjson.GetBytes(event.JSON, name)
			item := items[payload.Get("OrderItemId").Str]
			if ids[event.ID] || item.Get("OrderId").Str != payload.Get("OrderId").Str || item.Get("Total").Str != payload.Get("Amount").Str {
				t.Fatalf("%s does not match %s", event.JSON, item)
			}
		}
	}
}

func TestUntidyEventsDoAllThatA13Allows(t *testing.T) {
	f := New(1, time.Now)
	f.GenerateOne(Orders, protocol.Batch{Count: UntidyCycle, Untidy: true}, start, time.Second)
	events := f.Read(Orders, 0, UntidyCycle)
	field := func(n int, path string) gjson.Result { return gjson.GetBytes(events[n].JSON, "Order."+path) }
	testkit.Equal(t, []bool{field(0, "Buyer").Exists(), field(0, "ShipTo").Exists(), field(1, "ShipTo").Exists()}, []bool{false, true, false})
	testkit.Equal(t, []int{utf8.RuneCountInString(field(3, "Buyer.Name").Str), utf8.RuneCountInString(field(4, "ShipTo.Street").Str)}, []int{1000, 1000})
	upper, lower := events[caseTwin-1], events[caseTwin]
	testkit.Equal(t, upper.ID != lower.ID && strings.EqualFold(upper.ID, lower.ID) && upper.Date.Equal(lower.Date), true)
	withoutIDs := func(n int) string {
		return strings.NewReplacer(events[n].ID, "", field(n, "OrderItemId").Str, "").Replace(string(events[n].JSON))
	}
	testkit.Equal(t, withoutIDs(itemTwin), withoutIDs(itemTwin-1))
	testkit.Equal(t, field(itemTwin, "OrderItemId").Str == field(itemTwin-1, "OrderItemId").Str, false)
}

func TestParseTakesEventsAsPeopleSaveThem(t *testing.T) {
	for _, file := range []string{
		"{\"EventId\":\"a\",\"EventDate\":\"2027-01-01T00:00:00Z\",\"N\":1}\r\n\r\n{\"EventId\":7}",
		"[\n {\"event_id\": \"a\", \"eventDate\": \"2027-01-01 01:00:00+01:00\", \"EventType\": \"SSN\", \"N\": 1},\n {\"EventId\": \"7\"}\n]",
		`{"Events":[{"N":1,"EventId":"a","EventDate":"2027-01-01"},{"EventId":"7"}],"MorePagesAvailable":false}`,
	} {
		events := testkit.Must(generated(1, 0).Store(testkit.Must(Parse([]byte(file)))))
		testkit.Equal(t, string(events[0].JSON)+string(events[1].JSON),
			`{"EventId":"a","EventType":"ssn","EventDate":"2027-01-01T00:00:00Z","N":1}{"EventId":"7","EventType":"ssn","EventDate":"2027-01-01T01:00:00Z"}`)
	}
}

func TestBadEventsAreRefusedWhole(t *testing.T) {
	for file, want := range map[string]string{
		"{}\n{\"a\":1,}\n":                                          "line 2: not JSON",
		"[{},\n{\"EventDate\":\"01/02/2027\"}]":                     `line 2: EventDate: "01/02/2027" is not a date`,
		"[{}, 5]":                                                   "must be a JSON object",
		`{} {"EventType":"refund"}`:                                 "not ssn, claim or payment",
		`{"EventId":"a"} {"EventId":"a"}`:                           "used twice",
		`{} {"EventDate":"2020-01-01"}`:                             "dates never decrease",
		`{} {"EventDate":"2030-01-01"}`:                             "in the future",
		strings.Repeat(`{"a":`, 40) + "1" + strings.Repeat("}", 40): "nested more than 32",
	} {
		f := generated(1, 0)
		events, err := Parse([]byte(file))
		if err == nil {
			_, err = f.Store(events)
		}
		testkit.Fails(t, err, want)
		end, _ := f.End(Orders)
		testkit.Equal(t, end, 0)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`{"EventId":"a","EventDate":"2027-01-01","Order":{"x":[1]}} [{"event_type":"claim"}]`)
	f.Fuzz(func(t *testing.T, file string) {
		events, _ := Parse([]byte(file))
		events, _ = generated(1, 0).Store(events)
		for _, event := range events {
			if !json.Valid(event.JSON) || strings.Contains(string(event.JSON), "\n") || event.ID == "" {
				t.Errorf("stored %s", event.JSON)
			}
		}
	})
}

func TestFrequentEmitsDoNotStopASlowRate(t *testing.T) {
	now := time.Unix(1e9, 0)
	f := New(1, func() time.Time { return now })
	f.SetRate(0.5, time.Time{})
	for range 100 {
		now = now.Add(time.Second)
		f.Generate(protocol.Batch{Count: 1}, time.Time{}, 0)
	}
	end, _ := f.End(Orders)
	if events := f.Read(Orders, 0, end); end < 146 || end > 150 || !slices.IsSortedFunc(events, func(a, b protocol.Event) int { return a.Date.Compare(b.Date) }) {
		t.Errorf("%d events, want about 150 in order of date", end)
	}
}

func TestAPageIsToldFromAnEventThatHasAListOfEvents(t *testing.T) {
	for content, want := range map[string]int{
		`{"events":[{"a":1},{"a":2}]}`: 2, `{"Events":[{"a":1},{"a":2}],"PagingCookie":{},"More":1}`: 2, `{"EventId":"a","Events":[{"a":1},{"a":2}]}`: 1, `[{"Events":[]}]`: 1,
	} {
		testkit.Equal(t, len(testkit.Must(Parse([]byte(content)))), want)
	}
}

func TestAnOrdersItemsAgreeOnWhatBelongsToTheOrder(t *testing.T) {
	for _, batch := range []protocol.Batch{{}, {AwkwardText: true}, {Untidy: true}, {MultiItem: true}} {
		f, shared := New(1, time.Now), map[string]string{}
		batch.Count = 100
		f.Generate(batch, time.Time{}, 0)
		for _, event := range f.Read(Orders, 0, batch.Count) {
			id, fields := gjson.GetBytes(event.JSON, "Order.OrderId").Str, gjson.GetBytes(event.JSON, "Order.[Buyer,ShipTo,Currency]").Raw
			shared[id] = cmp.Or(shared[id], fields)
			testkit.Equal(t, fields, shared[id])
		}
		testkit.Equal(t, len(shared) < 100, true)
	}
}
