package judge

import (
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/protocol"
)

var subjectCauses = map[protocol.Subject]string{
	protocol.PoliteStop: "On SIGTERM the client saves its place without the events that it still holds, or those without its place. " +
		"As it stops, it must save both or neither.",
	protocol.BrokenStore: "A write failed, and the client went on as if it had not. After a failed write, keep the old cookie, " +
		"cut off what was half written, and try again or exit.",
	protocol.TwoCopies: "Two copies ran at once, and one was killed. Take a lock that ends with its process before loading any state, " +
		"and have the other copy wait for it or exit.",
	protocol.Size: "The client has a limit that small feeds never reach. Put none on the pages, events or depth of a read, " +
		"and remember every EventId of the last stored date.",
	protocol.LongHistory: "The client has a limit on age. Reopen at the last stored date however old that is, and remember its EventIds for as long.",
	protocol.ChosenDates: "The client mishandles dates. Keep EventDate as an instant or as the text that came: never in local time, " +
		"without its offset, or sorted as text.",
	protocol.UntidyEvents: "The client trusts events to be tidy (A13). Buyer and ShipTo can be absent, text can be long and hold anything, " +
		"two items can be alike, and ids can differ only in case.",
	protocol.LongWaits: "The client has a limit that short incidents never reach. Put none on a wait, or on how long it keeps trying, " +
		"and expect its cookie to be dead afterwards.",
	protocol.Spelling: "The client reads replies as text. Use a parser: the order of keys, prefixes, white space and escapes carry no meaning.",
}

// likelyCause leads with what sets the scenario apart, unless the calls alone show what is wrong.
func likelyCause(about []protocol.Subject, f Finding) string {
	var causes []string
	for _, subject := range about {
		causes = append(causes, subjectCauses[subject])
	}
	if len(causes) == 0 || rank(f.Rule) < rank(Stalled) && !slices.Contains(about, protocol.Spelling) {
		return f.Cause
	}
	return "If simpler scenarios pass: " + strings.Join(causes, " Or: ") + " If they fail too: " + f.Cause
}
