package binding

import (
	"bytes"
	"hash/maphash"
	"sync/atomic"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

// Translating an event costs a hundred times more than copying it, so recent translations are kept. A slot is picked by
// the event's id and needs no lock. Each id has two, so that events of one page seldom keep evicting each other.
var (
	translations    [4096]atomic.Pointer[translation]
	translationSeed = maphash.MakeSeed()
)

type translation struct {
	name      string
	json, xml []byte
}

const maxCachedEvent = 2 << 10

func eventXML(name string, event protocol.Event) []byte {
	pair := maphash.String(translationSeed, event.ID) % uint64(len(translations)) &^ 1
	first, second := &translations[pair], &translations[pair+1]
	for _, slot := range [...]*atomic.Pointer[translation]{first, second} {
		if cached := slot.Load(); cached != nil && cached.name == name && bytes.Equal(cached.json, event.JSON) {
			return cached.xml
		}
	}
	xml := soap.AppendElement(make([]byte, 0, 3*len(event.JSON)/2), name, event.JSON)
	if len(event.JSON) <= maxCachedEvent {
		second.Store(first.Swap(&translation{name, event.JSON, xml}))
	}
	return xml
}
