package explore

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/tap"
)

var (
	traitPhrases  = map[string]string{"same-timestamp": " that share one timestamp", "awkward-text": " with awkward text"}
	cookiePhrases = map[string]string{"digits": "all digits", "punctuation": "full of punctuation", "long": "4 KiB long"}
	singular      = strings.NewReplacer(" 1 events arrive", " 1 event arrives", " 1 events", " 1 event", " 1 changes", " 1 change", " 1 calls", " 1 call")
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
		say(true, fmt.Sprintf("a backlog of %d events%s", batch.Count, traitPhrases[batch.Trait()]))
	}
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
