package feed

import (
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/enstest/enstest/internal/protocol"
)

const (
	chunkEvents = 64
	cacheChunks = 96 // about 5 MB
	// Chunks this far ahead of a reader, about five pages, are made on another core while it handles its reply.
	readAhead = 8
)

type chunkKey struct {
	run   run
	kind  *Type
	first int64
}

type chunk struct {
	events func() []protocol.Event
	read   atomic.Bool
}

// cache holds encoded events for every feed in the process. Equal keys mean equal events, so feeds can share it.
var cache, _ = lru.New[chunkKey, *chunk](cacheChunks) // fails only for a size below 1

func (k chunkKey) chunk() *chunk {
	c, ok := cache.Get(k)
	if !ok {
		c = &chunk{events: sync.OnceValue(func() []protocol.Event {
			return k.run.events(k.kind, k.first, min(k.first+chunkEvents, k.run.Count/k.run.every(k.kind)))
		})}
		cache.Add(k, c)
	}
	return c
}

// cached returns events from the nth on, up to the end of its chunk.
func (r run) cached(kind *Type, n int64) []protocol.Event {
	key := chunkKey{r, kind, n - n%chunkEvents}
	c, ahead := key.chunk(), key
	// Readers of a short run would gain little, and a crowd of them would evict what was made ahead.
	const longRun = 10_000
	if ahead.first += readAhead * chunkEvents; !c.read.Swap(true) && r.Count != endless && r.Count > longRun && ahead.first < r.Count/r.every(kind) {
		go ahead.chunk().events()
	}
	return c.events()[n-key.first:]
}
