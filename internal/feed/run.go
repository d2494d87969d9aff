package feed

import (
	"bytes"
	"encoding/base32"
	"encoding/binary"
	"encoding/json"
	"hash/fnv"
	"math"
	"strings"
	"time"

	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/protocol"
)

// A run is a stretch of generated orders. Each event in it is a pure function of the run and an index.
type run struct {
	protocol.Batch // its Count is endless while the run is live
	style          *Style
	key            uint64
	start          time.Time
	notBefore      int64   // in Unix time, if earlier dates are taken
	spacing        float64 // seconds from one event to the next
	first          int64   // the position of a dense run
	dense          bool    // every order event yields one of each type
}

const (
	endless = math.MaxInt64
	// An order lies within one aligned block of this many events, so its extent is found without scanning.
	maxItems = 4
)

// mix derives a new well-spread number from two (the finaliser of SplitMix64). For a given key it is one-to-one.
func mix(key, n uint64) uint64 {
	z := key + (n+1)*0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// SeedFor derives the seed of a named thing, such as an account, from a run's.
func SeedFor(seed uint64, name string) uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(name)) // never fails
	return mix(seed, hash.Sum64())
}

// Untidy events go round: each of the fixture's ways, then two whose ids differ only in case, then two items that are alike.
const (
	caseTwin, itemTwin = fixtures.UntidyWays + 1, fixtures.UntidyWays + 3
	// UntidyCycle is how many untidy events it takes to show all that A13 allows.
	UntidyCycle = itemTwin + 1
)

// zones go round in an order that is not that of time, so dates cannot be sorted as text.
var zones = []*time.Location{
	time.FixedZone("", -4*3600), time.FixedZone("", 5*3600+1800), time.FixedZone("", -11*3600), time.FixedZone("", 14*3600), time.FixedZone("", 3600),
}

func (r run) opensOrder(index int64) bool {
	if r.Untidy {
		return index%UntidyCycle != caseTwin && index%UntidyCycle != itemTwin
	}
	return index%maxItems == 0 || mix(^r.key, uint64(index))%3 != 0 && (!r.MultiItem || index%2 == 0)
}

func (r run) every(kind *Type) int64 {
	if r.dense {
		return 1
	}
	return kind.every
}

func (r run) orderStart(index int64) int64 {
	for !r.opensOrder(index) {
		index--
	}
	return index
}

// date is that of the order's last item: an order's events arrive together.
func (r run) date(index int64) time.Time {
	for index+1 < r.Count && !r.opensOrder(index+1) {
		index++
	}
	elapsed := float64(index+1)*r.spacing + float64(r.start.Nanosecond())/1e9
	return time.Unix(max(r.start.Unix()+int64(elapsed), r.notBefore), 0).UTC()
}

// arrived is how many events the run holds at the given time.
func (r run) arrived(now time.Time) int64 {
	if r.Count != endless {
		return r.Count
	}
	return r.orderStart(int64(max(now.Sub(r.start).Seconds(), 0) / r.spacing))
}

var idEncoding = base32.NewEncoding("0123456789ABCDEFGHJKMNPQRSTVWXYZ").WithPadding(base32.NoPadding)

// header returns the nth event of a type without its JSON, which costs far more.
func (r run) header(kind *Type, n int64) protocol.Event {
	return protocol.Event{ID: r.id(kind, n), Type: kind.EventType, Date: r.date((n+1)*r.every(kind) - 1)}
}

func (r run) id(kind *Type, n int64) string {
	if r.Untidy && n%UntidyCycle == caseTwin {
		return strings.ToLower(r.id(kind, n-1))
	}
	var id [15]byte
	unique := mix(r.key+uint64(kind.every), uint64(n))
	binary.BigEndian.PutUint64(id[7:], mix(r.key, unique))
	binary.BigEndian.PutUint64(id[:], unique)
	// The leading letter keeps spreadsheets and loose parsers from taking an id for a number.
	return "E" + idEncoding.EncodeToString(id[:])
}

// events returns the events of a type in [from, to).
func (r run) events(kind *Type, from, to int64) []protocol.Event {
	events := make([]protocol.Event, 0, to-from)
	var order fixtures.Order
	orderStart := int64(-1)
	for n := from; n < to; n++ {
		index := n * r.every(kind)
		if start := r.orderStart(index); start != orderStart {
			order, orderStart = fixtures.NewOrder(mix(r.key, uint64(start))), start
		}
		event := r.header(kind, n)
		written := event
		if r.Offsets {
			written.Date = event.Date.In(zones[(r.first+n)%int64(len(zones))])
		}
		written.JSON = encode(written, kind.payloadName, kind.payload(r.item(order, index), mix(r.key, uint64(index))))
		event.JSON = r.style.write(written, r.first+n)
		events = append(events, event)
	}
	return events
}

func (r run) item(order fixtures.Order, index int64) fixtures.Order {
	item := order.WithItem(mix(r.key, uint64(index)), int(r.first+index))
	switch turn := index % UntidyCycle; {
	case r.AwkwardText:
		return item.WithAwkwardText(int(index), int(r.orderStart(index)))
	case r.Untidy && turn < fixtures.UntidyWays:
		return item.Untidy(int(turn))
	case r.Untidy && turn == itemTwin:
		twin := r.item(order, index-1)
		twin.OrderItemID = item.OrderItemID
		return twin
	}
	return item
}

func encode(event protocol.Event, payloadName string, payload any) []byte {
	head := make([]byte, 0, 640)
	head = append(append(head, `{"EventId":"`...), event.ID...)
	head = append(append(head, `","EventType":"`...), event.Type...)
	head = event.Date.AppendFormat(append(head, `","EventDate":"`...), time.RFC3339)
	out := bytes.NewBuffer(append(append(append(head, `","`...), payloadName...), `":`...))
	encoder := json.NewEncoder(out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(payload); err != nil {
		panic(err) // payloads are plain structs
	}
	line := out.Bytes()
	line[len(line)-1] = '}' // in place of the encoder's newline
	return line
}
