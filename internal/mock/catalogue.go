package mock

import (
	"time"

	"github.com/dlclark/regexp2/v2"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
)

const (
	maxPatternBytes = 1024
	maxMatchTime    = 100 * time.Millisecond
)

// IsEventTypeSupported answers D2.
func (a *Account) IsEventTypeSupported(eventType string) (bool, error) {
	if eventType == "" {
		return false, refuse(ens.InvalidParameter, "EventType is required, such as %q", ens.OrderEvents)
	}
	_, supported := feed.TypeIndex(eventType)
	return supported, nil
}

// GetSupportedEventTypes answers D3 and A8.
func (a *Account) GetSupportedEventTypes(matchString string) ([]ens.EventTypeDetail, error) {
	if len(matchString) > maxPatternBytes {
		return nil, refuse(ens.InvalidParameter, "MatchString must be at most %d bytes", maxPatternBytes)
	}
	pattern, err := regexp2.Compile(matchString)
	if err != nil {
		return nil, refuse(ens.InvalidParameter, "MatchString must be a Java or Perl regular expression: %v", err)
	}
	if !a.VirtualTime {
		pattern.MatchTimeout = maxMatchTime
	}
	details := []ens.EventTypeDetail{}
	for _, eventType := range feed.Types {
		matches, err := pattern.MatchString(eventType.EventTypeName)
		if err != nil {
			return nil, refuse(ens.InvalidParameter, "MatchString must match within %v; simplify the pattern", maxMatchTime)
		}
		if matches {
			details = append(details, eventType.EventTypeDetail)
		}
	}
	return details, nil
}
