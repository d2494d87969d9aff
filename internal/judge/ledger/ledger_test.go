package ledger

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/testkit"
)

var began = time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)

func readerOf(events ...protocol.Event) Reader {
	held, all := feed.New(1, time.Now), protocol.Range{To: int64(len(events))}
	held.Hold(feed.Orders, events)
	return Reader{Streams: []Stream{{Stream: protocol.Orders, Feed: held, Sent: protocol.Ranges{all}, Due: all}}, Key: EventID, Began: began}
}

func orders(seed uint64, count int64) []protocol.Event {
	return generate(seed, protocol.Batch{Count: count})
}

func generate(seed uint64, batch protocol.Batch) []protocol.Event {
	generated := feed.New(seed, time.Now)
	generated.GenerateOne(feed.Orders, batch, began.Add(-time.Hour), 67*time.Second)
	return generated.Read(feed.Orders, 0, batch.Count)
}

func TestLinesAsStoresWriteThem(t *testing.T) {
	reader := readerOf(protocol.Event{ID: "a1"}, protocol.Event{ID: "b2"}, protocol.Event{ID: "12345678901234567890"})
	for store, want := range map[string]string{
		"a1\nb2\n":            "a1 b2",
		"a1\r\n\r\n  b2 \r\n": "a1 b2",
		"{\r\n \"EventId\": \"a1\"\r\n}\nb2\n{\n\"EventId\"": "a1 b2 {",
		"amazon:a1\n":                    "a1",
		"a1\rb2\r":                       "a1 b2",
		"a1\nb2":                         "a1",
		"\"a1\"\n{\"EventId\":\"b2\"}\n": "a1 b2",
		"{\"event_id\":\"a1\"}\n":        "a1",
		"{\"id\":\"a1\"}\n":              "a1",
		"{\"id\":\"amazon:a1\"}\n{\"event_id\":\"ens_ssn_b2\",\"first\":\"a1\"}\n": "a1 b2",
		"{\"row\":{\"EventId\":\"a1\"}}\n":                                         "a1",
		"{\"EventId\":12345678901234567890}\n":                                     "12345678901234567890",
		"{\"Ev{\"EventId\":\"a1\"}\n":                                              `{"Ev{"EventId":"a1"}`,
	} {
		testkit.Equal(t, strings.Join(testkit.Must(reader.Count([]byte(store))).Stored, " "), want)
	}
	reader.Printed = true
	for store, want := range map[string]string{"a1\nb2": "a1 b2", "a1\n{\"EventId\":\"b": "a1", "a1\nc3\n": "a1 c3",
		"[{\"id\":\"a1\"},\n{\"id\":\"b2\"}]\n": "a1 b2", "[]\n": ""} {
		testkit.Equal(t, strings.Join(testkit.Must(reader.Count([]byte(store))).Stored, " "), want)
	}
	for store, want := range map[string]string{
		"a1\n{\"id\":1}\n": "line 2 has no field EventId", "[\"a1\"]\n": "JSON array",
		"event_id\na1\n": "line 1 (event_id) is no event", "a1\n(5 rows)\n": "line 2 ((5 rows)) is no event", "a1|12.50\n": "The format is",
		"---------\n": "no header or footer", "a1\nOK": "line 2 (OK)", "500\na1\n": "line 1 (500)",
	} {
		_, err := reader.Count([]byte(store))
		testkit.Fails(t, err, want)
	}
}

func TestEventsArePickedOutOfAClientsOutput(t *testing.T) {
	reader := readerOf(protocol.Event{ID: "a1"}, protocol.Event{ID: "b2"})
	reader.Mixed = true
	const logs = "starting\nsent a1\n[INFO] a1\n" + `{"level":"info","msg":"sent","event_id":"a1"}` + "\n" + `{"state":{"EventId":"a1"}}` + "\n"
	for _, c := range []struct{ path, output, want string }{
		{"", `{"EventId":"a1"}` + "\nb2", "a1 b2"},
		{"", `[{"event_id":"a1"},{"EventId":"b2"},{"EventId":"c3"}]`, "a1 b2 c3"},
		{"", "[\n  {\n\"EventId\": \"a1\"}\n]", "a1"},
		{"record", `{"type":"RECORD","record":{"EventId":"b2"}}`, "b2"},
		{"data.items", `{"data":{"items":[{"EventId":"a1"},{"EventId":"a1"}]}}`, "a1 a1"},
	} {
		reader.Path = c.path
		testkit.Equal(t, strings.Join(testkit.Must(reader.Read([]byte(logs+c.output+"\n"+logs))).Stored, " "), c.want)
	}
}

type object = map[string]any

// keep turns an event into a team's own row. The nth event is the one that a rare fault strikes.
type keep func(event, order gjson.Result, nth bool) object

func read(seed uint64, count int64, row keep) protocol.Ledger {
	return readRows(orders(seed, count), row)
}

func readRows(events []protocol.Event, row keep) protocol.Ledger {
	store := ""
	for i, event := range events {
		parsed := gjson.ParseBytes(event.JSON)
		fields := row(parsed, parsed.Get("Order"), i == 1)
		fields["event_id"] = event.ID
		store += string(testkit.Must(json.Marshal(fields))) + "\n"
	}
	return testkit.Must(readerOf(events...).Read([]byte(store)))
}

func either[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

func TestADamagedFieldIsFoundUnderAnyName(t *testing.T) {
	for name, c := range map[string]struct {
		field string
		row   keep
	}{
		"cents cut off by a float": {"Order.Total as amount", func(_, o gjson.Result, nth bool) object {
			return object{"amount": math.Round(100*o.Get("Total").Float()) - either(nth, 1.0, 0)}
		}},
		"a cent lost, beside the whole event": {"Order.Total as amount", func(e, o gjson.Result, nth bool) object {
			return object{"raw": e.Raw, "amount": math.Round(100*o.Get("Total").Float()) - either(nth, 1.0, 0)}
		}},
		"another amount, beside the whole event": {"Order.Total as amount", func(e, o gjson.Result, nth bool) object {
			return object{"raw": e.Raw, "amount": o.Get("Total").Float() + either(nth, 50.0, 0)}
		}},
		"a float of 32 bits": {"Order.Total", func(_, o gjson.Result, nth bool) object {
			return object{"total": either(nth, float64(float32(o.Get("Total").Float())), o.Get("Total").Float())}
		}},
		"whole dollars":          {"Order.Total as amount", func(_, o gjson.Result, _ bool) object { return object{"amount": int(o.Get("Total").Float())} }},
		"whole dollars in cents": {"Order.Total as cents", func(_, o gjson.Result, _ bool) object { return object{"cents": 100 * int(o.Get("Total").Float())} }},
		"nested text cut short": {"Order.Title as item.name", func(_, o gjson.Result, nth bool) object {
			return object{"item": object{"name": either(nth, o.Get("Title").Str[:3], o.Get("Title").Str)}}
		}},
		"null for a value": {"Order.SKU as code", func(_, o gjson.Result, nth bool) object {
			return object{"code": either[any](nth, nil, o.Get("SKU").Str)}
		}},
		"null for 0": {"Order.Shipping", func(_, o gjson.Result, _ bool) object {
			return object{"shipping": either[any](o.Get("Shipping").Float() == 0, nil, o.Get("Shipping").Float())}
		}},
		"a value left out": {"Order.SKU as code", func(_, o gjson.Result, nth bool) object {
			return either(nth, object{}, object{"code": o.Get("SKU").Str})
		}},
		"a zone applied twice": {"EventDate as at", func(e, _ gjson.Result, _ bool) object {
			return object{"at": e.Get("EventDate").Time().Add(time.Hour)}
		}},
		"a date without its seconds": {"EventDate as at", func(e, _ gjson.Result, _ bool) object {
			return object{"at": e.Get("EventDate").Time().Truncate(time.Minute)}
		}},
		"JSON in a text column": {"Order.Title", func(_, o gjson.Result, nth bool) object {
			return object{"payload": either(nth, strings.Replace(o.Raw, `"Title":"`, `"Title":"?`, 1), o.Raw)}
		}},
		"always cut short":          {"Order.Title", func(_, o gjson.Result, _ bool) object { return object{"title": o.Get("Title").Str[:8]} }},
		"always null":               {"Order.Title", func(gjson.Result, gjson.Result, bool) object { return object{"Order": object{"Title": nil}} }},
		"an object printed as text": {"Order", func(gjson.Result, gjson.Result, bool) object { return object{"Order": "[object Object]"} }},
	} {
		if changed := read(1, 8, c.row).Changed; len(changed) == 0 || strings.Join(changed[0].Fields, " ") != c.field || changed[0].Diff == "" {
			t.Errorf("%s: %+v", name, changed)
		}
	}
}

func TestARightStoreWithItsOwnColumnsIsNeverAccused(t *testing.T) {
	for seed := range uint64(60) {
		number := 0
		ledger := read(seed, 1+int64(seed%12), func(e, o gjson.Result, _ bool) object {
			number++
			price, quantity := o.Get("UnitPrice").Float(), o.Get("Quantity").Float()
			return object{
				"row": number, "version": 1, "attempts": 0, "stored_at": began.Add(time.Second), "status": "new", "note": nil,
				"preview":   o.Get("Title").Str[:len(o.Get("Title").Str)-either(number == 2, 3, 0)],
				"item_name": o.Get("Title").Str, "amount": o.Get("Total").Float(), "Tax": math.Round(100 * o.Get("Tax").Float()),
				"subtotal": fmt.Sprintf("%.2f", price*quantity), "gross": fmt.Sprintf("%.2f", o.Get("Total").Float()-o.Get("Shipping").Float()),
				"at": e.Get("EventDate").Time().In(time.FixedZone("", 7200)).Format("2006-01-02 15:04:05-07"), "unix": e.Get("EventDate").Time().Unix(),
				"Order": object{"Buyer": object{"Email": "redacted", "Name": strings.ToUpper(o.Get("Buyer.Name").Str) + "."}},
			}
		})
		if len(ledger.Changed) > 0 {
			t.Errorf("seed %d: %+v", seed, ledger.Changed)
		}
		if compared := strings.Join(ledger.Compared, ", "); number > 3 {
			testkit.Contains(t, compared, "Order.Title as item_name", "Order.Total as amount", "EventDate as at")
			testkit.Equal(t, strings.Contains(compared, "Email"), false)
		}
	}
}

func TestAColumnThatIsDerivedIsNoDamage(t *testing.T) {
	for seed := range uint64(200) {
		sums := map[string]float64{}
		ledger := read(seed, 1+int64(seed%20), func(_, o gjson.Result, _ bool) object {
			shipping, quantity := o.Get("Shipping").Float(), o.Get("Quantity").Float()
			id, total := o.Get("OrderId").Str, quantity*o.Get("UnitPrice").Float()+shipping+o.Get("Tax").Float()
			sums[id], sums[id+" items"] = sums[id]+total, sums[id+" items"]+quantity
			return object{
				"line_total": either[any](seed%2 == 0, total, "none"), "order_total": sums[id], "quantity": quantity, "order_items": sums[id+" items"],
				"shipping_each": shipping / quantity, "paid_shipping": either[any](shipping == 0, nil, shipping),
			}
		})
		if len(ledger.Changed) > 0 {
			t.Errorf("seed %d: %+v", seed, ledger.Changed)
		}
	}
}

func TestASumOverAnotherOrderIsDamage(t *testing.T) {
	var before gjson.Result
	spoilt := 0
	ledger := read(1, 20, func(_, o gjson.Result, _ bool) object {
		amount := o.Get("Total").Float()
		if before.Exists() && before.Get("OrderId").Str != o.Get("OrderId").Str && spoilt < 2 {
			amount, spoilt = amount+before.Get("Total").Float(), spoilt+1
		}
		before = o
		return object{"amount": amount}
	})
	testkit.Equal(t, len(ledger.Changed), 2)
}

func TestAFieldThatIsLostInMostEventsIsKnownByItsName(t *testing.T) {
	changed := func(name string, otherwise any) int {
		number := 0
		return len(read(1, 20, func(_, o gjson.Result, _ bool) object {
			number++
			return object{name: either(number <= 4, any(o.Get("Title").Str), otherwise)}
		}).Changed)
	}
	testkit.Equal(t, []int{changed("title", nil), changed("title", ""), changed("title", "(redacted)"), changed("gift", nil)}, []int{16, 16, 0, 0})
}

func TestWhatStandsInForAnAbsentField(t *testing.T) {
	events, last := generate(1, protocol.Batch{Count: 12, Untidy: true}), ""
	later := gjson.GetBytes(events[8].JSON, "Order.ShipTo.PostalCode").Str
	for name, c := range map[string]struct {
		otherwise func(order gjson.Result) any
		changed   bool
	}{
		"null":                   {func(gjson.Result) any { return nil }, false},
		"a default":              {func(gjson.Result) any { return "(no address given)" }, false},
		"a later order's":        {func(gjson.Result) any { return later }, false},
		"another of its own":     {func(o gjson.Result) any { return o.Get("Title").Str }, false},
		"that of the last order": {func(gjson.Result) any { return last }, true},
	} {
		ledger := readRows(events, func(_, o gjson.Result, _ bool) object {
			if code := o.Get("ShipTo.PostalCode"); code.Exists() {
				last = code.Str
				return object{"address": last}
			}
			return object{"address": c.otherwise(o)}
		})
		if len(ledger.Compared) != 2 || len(ledger.Changed) > 0 != c.changed {
			t.Errorf("%s: %v, %+v", name, ledger.Compared, ledger.Changed)
		}
	}
}

func TestADateWithNoOffsetMayBeLocalButMustNotHaveLostIts(t *testing.T) {
	changed := func(zone func(time.Time) time.Time) int {
		return len(readRows(generate(1, protocol.Batch{Count: 10, Offsets: true}), func(e, _ gjson.Result, _ bool) object {
			return object{"at": zone(e.Get("EventDate").Time()).Format(time.DateTime)}
		}).Changed)
	}
	local := func(date time.Time) time.Time { return date.In(time.FixedZone("", 3600)) }
	testkit.Equal(t, []int{changed(time.Time.UTC), changed(local), changed(func(date time.Time) time.Time { return date })}, []int{0, 0, 10})
	testkit.Equal(t, readRows(generate(1, protocol.Batch{Count: 10, Offsets: true}), func(e, _ gjson.Result, _ bool) object {
		return object{"at": e.Get("EventDate").Time().Format(time.DateTime), "offset": e.Get("EventDate").Time().Format("-07:00")}
	}).Changed, nil)
}

func TestANamesakeWithOtherValuesIsListed(t *testing.T) {
	ledger := read(1, 8, func(_, o gjson.Result, _ bool) object {
		return object{"title": strings.ToUpper(o.Get("Title").Str), "currency": "EUR", "sku": o.Get("SKU").Str, "status": "new"}
	})
	testkit.Equal(t, ledger.Unlike, []string{"currency", "title"})
	testkit.Equal(t, len(ledger.Changed), 0)
}

// In a few events, a row's number can lie within a dollar of an amount that is not stored.
func TestACounterIsNotTakenForMoneyWithoutItsCents(t *testing.T) {
	for seed := range uint64(3000) {
		number := 0
		if ledger := read(seed, 2+int64(seed%6), func(gjson.Result, gjson.Result, bool) object {
			number++
			return object{"id": number, "attempts": 1, "status": 200}
		}); len(ledger.Changed) > 0 {
			t.Errorf("seed %d: %+v", seed, ledger.Changed)
		}
	}
}

func TestAWireOfSecondsAndCentsIsComparedWithDatesAndUnits(t *testing.T) {
	ledgerOf := func(shift time.Duration, amount func(cents int) float64) protocol.Ledger {
		events, store := make([]protocol.Event, 10), ""
		for i := range events {
			date, cents := began.Add(-time.Duration(1+i)*time.Minute), 1234+777*i
			events[i] = protocol.Event{ID: fmt.Sprint("e", i), Date: date, JSON: fmt.Appendf(nil, `{"time":%d,"cents":%d}`, date.Unix(), cents)}
			store += fmt.Sprintf(`{"id":"e%d","at":%q,"amount":%v}`+"\n", i, date.Add(shift).Format(time.RFC3339), amount(cents))
		}
		return testkit.Must(readerOf(events...).Read([]byte(store)))
	}
	exact := func(cents int) float64 { return float64(cents) / 100 }
	testkit.Equal(t, ledgerOf(0, exact).Compared, []string{"cents as amount", "time as at"})
	testkit.Equal(t, len(ledgerOf(0, exact).Changed), 0)
	testkit.Equal(t, ledgerOf(time.Hour, exact).Changed[0].Fields, []string{"time as at"})
	testkit.Equal(t, ledgerOf(0, func(cents int) float64 { return float64(cents / 100) }).Changed[0].Fields, []string{"cents as amount"})
}

func TestALargeSampleSeesEveryTurnOfAValue(t *testing.T) {
	for _, events := range []int64{500, 700, 1100} {
		ledger := read(1, events, func(_, o gjson.Result, _ bool) object {
			return object{"gross": fmt.Sprintf("%.2f", o.Get("Total").Float()-o.Get("Shipping").Float())}
		})
		testkit.Equal(t, len(ledger.Changed), 0)
	}
}

func TestAColumnThatTheSampleCannotTellFromAnotherMayBeEither(t *testing.T) {
	var events []protocol.Event
	store := ""
	for i := range 1000 {
		events = append(events, protocol.Event{ID: fmt.Sprint("e", i), JSON: fmt.Appendf(nil, `{"left":%d,"ordered":%d}`, either(i == 1, 0, 1000+i), 1000+i)})
		store += fmt.Sprintf(`{"id":"e%d","n":%d}`+"\n", i, either(i == 2, 5, 1000+i))
	}
	testkit.Equal(t, testkit.Must(readerOf(events...).Read([]byte(store))).Changed[0].ID, "e2")
}

// changing is a feed whose second event is a new version of its first.
type changing struct{ feed.Events }

func (changing) Versions(int, int64) (first, latest int64) { return 0, 1 }

func TestALineIsTakenForTheVersionThatItShows(t *testing.T) {
	reader := readerOf(protocol.Event{ID: "a1", JSON: []byte(`{"id":"a1","state":"new","at":"noon"}`)}, protocol.Event{ID: "a1'", JSON: []byte(`{"id":"a1","state":"sent","at":"dusk"}`)})
	reader.Streams[0].Feed = changing{reader.Streams[0].Feed}
	for store, want := range map[string]string{
		`{"id":"a1","s":"new"}`: "[a1] 1", `{"id":"a1","s":"sent"}`: "[a1'] 1", `{"id":"a1"}`: "[a1'] 0",
		`{"id":"a1","s":"NEW","t":"dusk"}`: "[a1] 1", `{"id":"a1","was":"new","s":"sent"}`: "[a1'] 1", "a1\na1": "[a1' a1] 0", "a1\na1\na1": "[a1' a1 a1'] 0",
	} {
		ledger := testkit.Must(reader.Read([]byte(store + "\n")))
		testkit.Equal(t, fmt.Sprint(ledger.Stored, ledger.Versioned), want)
		testkit.Equal(t, ledger.Feeds[0].Replaced, map[int64]int64{0: 1})
	}
}

func TestALongNumberMustKeepEveryDigit(t *testing.T) {
	for kept, changed := range map[string]int{"1234567890123456801": 0, `"1234567890123456801"`: 0, "1234567890123456800": 1, "1.2345678901234568e18": 1} {
		reader := readerOf(protocol.Event{ID: "a1", JSON: []byte(`{"EventId":"a1","n":1234567890123456801}`)}, protocol.Event{ID: "b2", JSON: []byte(`{"EventId":"b2","n":2234567890123456801}`)})
		store := `{"id":"a1","n":` + kept + "}\n" + `{"id":"b2","n":` + strings.Replace(kept, "1", "2", 1) + "}\n"
		testkit.Equal(t, len(testkit.Must(reader.Read([]byte(store))).Changed), 2*changed)
	}
}

func TestAnEventUnderAnotherAccountsTokenIsCrossed(t *testing.T) {
	first, second := readerOf(protocol.Event{ID: "a1"}), readerOf(protocol.Event{ID: "b2"})
	first.Streams = append(first.Streams, second.Streams...)
	first.Streams[0].Token, first.Streams[1].Token = "FIRST", "SECOND"
	store := `{"EventId":"a1","seller":"FIRST"}` + "\n" + `{"EventId":"b2","seller":"FIRST"}` + "\n"
	testkit.Equal(t, testkit.Must(first.Read([]byte(store))).Crossed, []string{"b2"})
}

func TestLedgerOfAPrivateFeedHoldsNoValues(t *testing.T) {
	var events []protocol.Event
	store := ""
	for i, name := range []string{"Real Buyer 0", "Real Buyer 1", "Real"} {
		const shape = `{"Order":{"Email":"%d@y.example","Name":"%s"}}`
		events = append(events, protocol.Event{ID: fmt.Sprint("e", i), JSON: fmt.Appendf(nil, shape, i, fmt.Sprint("Real Buyer ", i))})
		store += fmt.Sprintf(shape+"\n", i, name)
	}
	reader := readerOf(events...)
	reader.Key, reader.Private = "Order.Email", true
	ledger := testkit.Must(reader.Read([]byte(store + "other@y.example\n")))
	testkit.Equal(t, ledger.Stored, []string{"e0", "e1", "e2", "line 4"})
	testkit.Equal(t, ledger.Changed, []protocol.Change{{ID: "e2", Fields: []string{"Order.Name"}}})
	reader.Key = "Absent"
	_, err := reader.Read([]byte(store))
	testkit.Fails(t, err, "--delivered-key Absent")
}

func FuzzParse(f *testing.F) {
	f.Add("a\n{\"EventId\":\"b\",\"Order\":{\"Total\":1},\"at\":\"2027-01-01T01:00:00Z\"}\n\"c\"\n{\"Eve")
	f.Add("[{\"id\":\"b\",\"cents\":100},\n{\"id\":\"b\",\"at\":1798761600}]\n")
	reader := readerOf(protocol.Event{ID: "b", JSON: []byte(`{"EventId":"b","EventDate":"2027-01-01T00:00:00Z","Order":{"Total":"1.00","Tags":[1]}}`)})
	f.Fuzz(func(t *testing.T, store string) {
		if ledger, _ := reader.Read([]byte(store)); len(ledger.Stored) > strings.Count(store, "\n")+strings.Count(store, "\r")+strings.Count(store, ",") { // an array has several
			t.Errorf("%d events in %d lines", len(ledger.Stored), strings.Count(store, "\n"))
		}
	})
}
