package input

import (
	"fmt"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/words"
)

// Spellings in which day and month cannot be confused.
var dateLayouts = []string{
	time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00",
	"2006-01-02T15:04", "2006-01-02T15:04:05 Z07:00", "2006-01-02T15:04:05 -0700", "2006-01-02T15:04:05 -0700 MST",
	"2006-01-02T15:04:05 UTC", time.DateOnly, "20060102T150405Z0700", time.RFC1123Z, "Mon, 02 Jan 2006 15:04:05 GMT",
}

// Date reads a date as people and databases spell it. Without a zone it is UTC.
func Date(s string) (time.Time, error) {
	spelled := strings.ToUpper(strings.TrimSpace(s))
	if day := len(time.DateOnly); len(spelled) > day && spelled[4] == '-' && spelled[day] == ' ' {
		spelled = spelled[:day] + "T" + spelled[day+1:]
	}
	for _, layout := range dateLayouts {
		if date, err := time.Parse(layout, spelled); err == nil {
			return date, nil
		}
	}
	return time.Time{}, fmt.Errorf("%q is not a date such as 2027-01-31T09:30:00Z", words.Clip(s, 40))
}

// Duration reads a length of time such as "250ms", "1.5 s" or "2 hours".
func Duration(s string) (time.Duration, error) {
	d, err := time.ParseDuration(unitWords.Replace(strings.ToLower(s)))
	if err != nil || d < 0 {
		return 0, fmt.Errorf("%q is not a duration such as 250ms, 2s or 24h", words.Clip(s, 40))
	}
	return d, nil
}

var unitWords = strings.NewReplacer(" ", "", "milliseconds", "ms", "millisecond", "ms", "seconds", "s", "second", "s",
	"minutes", "m", "minute", "m", "min", "m", "hours", "h", "hour", "h")
