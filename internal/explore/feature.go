package explore

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/tap"
)

var (
	backlogPhrases = map[string]string{"any": "events", "same-timestamp": "events that share one timestamp", "awkward-text": "events with awkward text", "untidy": "untidy events"}
	cookiePhrases  = map[string]string{"digits": "all digits", "punctuation": "full of punctuation", "long": "4 KiB long"}
	singular       = strings.NewReplacer(" 1 events arrive", " 1 event arrives", " 1 untidy events", " 1 untidy event", " 1 events", " 1 event", " 1 changes", " 1 change", " 1 calls", " 1 call")
)

// Feature writes a drawn or shrunk plan as a Gherkin file.
func Feature(plan harness.Plan, name, description string) string {
	out := "Feature: Found by exploring\n\n  # " + strings.ReplaceAll(description, "\n", "\n  # ") + "\n  Scenario: " + name + "\n"
	keyword := "Given"
	say := func(applies bool, step string) {
		if applies {
			out, keyword = out+singular.Replace("    "+keyword+" "+step+"\n"), "And"
		}
	}
	spell := func(values fmt.Stringer) string { return strings.ReplaceAll(values.String(), "-", " to ") }
	tuning := &plan.Tuning
	say(true, fmt.Sprint("the seed is ", plan.Seed))
	say(!tuning.TTL.IsZero(), "a time to live of "+spell(&tuning.TTL))
	for _, batch := range plan.Backlog {
		say(true, fmt.Sprintf("a backlog of %d %s", batch.Count, backlogPhrases[batch.Trait()]))
	}
	say(plan.UpTo > 0, fmt.Sprintf("a backlog of up to %d events", plan.UpTo))
	say(plan.UnevenPages > 0, fmt.Sprintf("a backlog of up to %d uneven pages", plan.UnevenPages))
	say(plan.Span > 0, fmt.Sprintf("the backlog spans %.0f days", plan.Span.Hours()/24))
	say(!plan.From.IsZero(), "the backlog runs from "+plan.From.Format(time.RFC3339)+" to "+plan.To.Format(time.RFC3339))
	say(plan.Zone != "", "the client's time zone is "+plan.Zone)
	say(plan.Offsets, "dates are written with offsets other than Z")
	say(tuning.Spelling != "", "every reply is "+tuning.Spelling)
	say(!tuning.MaxPageSize.IsZero(), "pages of "+spell(&tuning.MaxPageSize)+" events")
	say(!tuning.BackOff.IsZero(), "a back-off of "+spell(&tuning.BackOff))
	say(tuning.Cookies != "", "cookies that are "+cookiePhrases[tuning.Cookies])
	say(plan.OneTimestamp, "all events share one timestamp")
	keyword = "When"
	for _, f := range plan.Faults {
		moment := fmt.Sprint(" at call ", f.Call)
		if f.CatchUp > 0 {
			moment = " once the client has caught up"
		}
		say(true, strings.NewReplacer("{count}", strconv.Itoa(max(f.Count, f.Times)), "{duration}", f.Wait.String()).Replace(tap.KindNamed(f.Kind).Phrase)+moment)
	}
	return out + "    Then the client conforms\n"
}
