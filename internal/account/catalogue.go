package account

import (
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/protocol"
)

const (
	maxPatternBytes = 1024
	maxMatchTime    = 100 * time.Millisecond
)

// isEventTypeSupported answers D2.
func isEventTypeSupported(eventType string) (reply protocol.Reply, err error) {
	if eventType == "" {
		return reply, protocol.Invalid("EventType is required, such as %q", protocol.OrderEvents)
	}
	_, reply.Supported = feed.TypeIndex(eventType)
	return reply, nil
}

// getSupportedEventTypes answers D3 and A8.
func (a *Account) getSupportedEventTypes(matchString string) (reply protocol.Reply, err error) {
	if len(matchString) > maxPatternBytes {
		return reply, protocol.Invalid("MatchString must be at most %d bytes", maxPatternBytes)
	}
	pattern, err := regexp2.Compile(matchString)
	if err != nil {
		return reply, protocol.Invalid("MatchString must be a Java or Perl regular expression: %v", err)
	}
	if !a.VirtualTime {
		pattern.MatchTimeout = maxMatchTime
	}
	reply.Types = []protocol.EventTypeDetail{}
	for _, eventType := range feed.Types {
		matches, err := pattern.MatchString(eventType.EventTypeName)
		if err != nil {
			return reply, protocol.Invalid("MatchString must match within %v; simplify the pattern", maxMatchTime)
		}
		if matches {
			reply.Types = append(reply.Types, eventType.EventTypeDetail)
		}
	}
	return reply, nil
}
