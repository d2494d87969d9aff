// Package pause sleeps in a way that a context can interrupt.
package pause

import (
	"context"
	"time"
)

// For sleeps for d, or until ctx ends, and returns ctx's error.
func For(ctx context.Context, d time.Duration) error {
	if d > 0 {
		timer := time.NewTimer(d)
		defer timer.Stop()
		select {
		case <-timer.C:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}
