package account

import (
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

// Variant is a service that adds rules of its own to an account's.
type Variant interface {
	feed.Events
	Answer(call *protocol.Call, trim Trim) (protocol.Reply, error)
	// EndBacklog is told how many events lie in the past, before any is read.
	EndBacklog(count int64)
	// ExpireAccess ends the life of every access token issued so far.
	ExpireAccess()
}

// Speak gives the account a wire format, and any rules that come with that. Call it before Tune.
func (a *Account) Speak(format interface{ Wire() protocol.Wire }) {
	a.Wire = format.Wire()
	if own, has := format.(interface {
		Vary(*Account, uint64) Variant
	}); has {
		a.variant = own.Vary(a, a.seed)
	}
}

// Events returns the feed as the account's clients see it.
func (a *Account) Events() feed.Events {
	if a.variant != nil {
		return a.variant
	}
	return a.Feed
}

// EndBacklog passes that on to the variant, if there is one.
func (a *Account) EndBacklog(count int64) {
	if a.variant != nil {
		a.variant.EndBacklog(count)
	}
}

// ExpireAccess does the same.
func (a *Account) ExpireAccess() {
	if a.variant != nil {
		a.variant.ExpireAccess()
	}
}
