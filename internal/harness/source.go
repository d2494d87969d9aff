package harness

import (
	"context"
	"time"

	"github.com/enstest/enstest/internal/feed"
)

// Source supplies a scenario's events.
type Source interface {
	// Supply returns a feed that has the layout, and the relay, if any, for [mock.Account].
	Supply(ctx context.Context, layout []Batch, seed uint64) (*feed.Feed, Relay, error)
}

// Relay fetches the events before a position from a real endpoint, and returns the wait that it imposes.
type Relay = func(upTo int64) (time.Duration, error)

// Lacking is a Source's error for a layout that it has no events for.
type Lacking string

func (l Lacking) Error() string { return string(l) }

type generator struct{}

// Supply dates every event well in the past, so that a client that takes its own clock for a bookmark loses some.
func (generator) Supply(_ context.Context, layout []Batch, seed uint64) (*feed.Feed, Relay, error) {
	events := feed.New(seed, time.Now)
	start := time.Now().Truncate(24 * time.Hour).Add(-7 * 24 * time.Hour)
	for _, batch := range layout {
		spacing := feed.NaturalSpacing
		if batch.Trait == SameTimestamp {
			spacing = 0
		}
		events.Generate(feed.Batch{Count: int64(batch.Count), Start: start, Spacing: spacing, AwkwardText: batch.Trait == AwkwardText})
		start = start.Add(time.Duration(batch.Count)*spacing + time.Hour)
	}
	return events, nil, nil
}
