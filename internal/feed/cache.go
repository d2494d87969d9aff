package feed

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/enstest/enstest/ens"
)

const (
	chunkEvents = 64
	cacheChunks = 128 // about 6 MB
)

type chunkKey struct {
	run   run
	kind  *Type
	first int64
}

// cache holds encoded events for every feed in the process. Equal keys mean equal events, so feeds can share it.
var cache, _ = lru.New[chunkKey, []ens.Event](cacheChunks) // fails only for a size below 1

// cached returns events from the nth on, up to the end of its chunk.
func (r run) cached(kind *Type, n int64) []ens.Event {
	key := chunkKey{r, kind, n - n%chunkEvents}
	chunk, ok := cache.Get(key)
	if !ok {
		chunk = r.events(kind, key.first, min(key.first+chunkEvents, r.count/kind.every))
		cache.Add(key, chunk)
	}
	return chunk[n-key.first:]
}
