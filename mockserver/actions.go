package mockserver

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/report/timeline"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/words"
)

const (
	recentEvents = 20
	maxFaults    = 1000
	maxAdvance   = 50 * 365 * 24 * time.Hour
)

func (r controlRequest) decode(target any) error {
	if len(bytes.TrimSpace(r.body)) == 0 {
		return nil
	}
	return input.DecodeJSON(r.body, target)
}

// note records what was done to the account, and how many events that brought.
func (r controlRequest) note(events int64, text string) {
	entry := protocol.Entry{Kind: protocol.Noted, Count: int(events), Text: text}
	r.tap.Note(entry)
	r.server.log.write(r.account.Name, &entry)
}

// AccountState is where an account's order feed and its client stand.
type AccountState struct {
	Name string `json:"name"`
	// Events is the feed's length, Position the end of the last page delivered, and Lag their difference.
	Events   int64 `json:"events"`
	Position int64 `json:"position"`
	Lag      int64 `json:"lag"`
	// Calls and Violations count all there have been, including calls that have left the history.
	Calls      int       `json:"calls"`
	Violations int64     `json:"violations"`
	Now        time.Time `json:"now"`
	Frozen     bool      `json:"frozen"`
	Tuning     Tuning    `json:"tuning"`
	Faults     []Fault   `json:"faults"`
}

func (r controlRequest) listAccounts() (any, error) {
	var states []AccountState
	for _, a := range r.server.accounts.list() {
		run := a.run.Load()
		state := AccountState{Name: a.Name, Now: run.rules.Clock.Now().UTC(), Frozen: run.rules.Clock.Frozen(), Tuning: run.rules.Tuning()}
		run.tap.With(func(s *tap.State) {
			state.Position, state.Faults = s.Judge.Progress(protocol.Orders).Position, s.Faults.Pending()
			state.Calls, state.Violations = s.Judge.Calls(), s.Judge.Breaches()
		})
		_, state.Events = run.rules.Bounds(feed.Orders)
		state.Lag = state.Events - state.Position
		states = append(states, state)
	}
	return states, nil
}

type newAccount struct {
	Account
	Backlog int64 `json:"backlog"`
}

func (r controlRequest) addAccount() (any, error) {
	wanted := newAccount{Backlog: r.server.config.Backlog}
	if err := r.decode(&wanted); err != nil {
		return nil, err
	}
	added := Account{Name: cmp.Or(wanted.Name, "account-"+strings.ToLower(rand.Text()[:8])), Token: cmp.Or(wanted.Token, rand.Text())}
	return added, r.server.addAccount(added, wanted.Backlog, time.Now())
}

func (r controlRequest) removeAccount() (any, error) {
	return struct{}{}, r.server.accounts.remove(r.account)
}

func (r controlRequest) reset() (any, error) { return struct{}{}, r.server.reset(r.account) }

// Batch is order events to generate: a Count, optionally with AwkwardText or Untidy. They happen now, and so share a timestamp.
type Batch = protocol.Batch

func (r controlRequest) emit() (any, error) {
	batch := Batch{Count: 1}
	if err := r.decode(&batch); err != nil {
		return nil, err
	}
	if err := checkCount("count", batch.Count); err != nil {
		return nil, err
	}
	r.rules.Feed.Generate(batch, time.Time{}, 0)
	r.note(batch.Count, "arrival of "+words.Count(batch.Count, "event"))
	return batch, nil
}

func (r controlRequest) emitOwn() (any, error) {
	if !r.rules.Wire.Has(protocol.OwnEvents) {
		return nil, errNoOwnEvents
	}
	events, err := feed.Parse(r.body)
	if err != nil {
		return nil, err
	}
	if events, err = r.rules.Feed.Store(events); err != nil {
		return nil, err
	}
	r.note(int64(len(events)), "arrival of "+words.Count(len(events), "custom event"))
	return rawEvents(events), nil
}

func (r controlRequest) recentEvents() (any, error) {
	oldest, end := r.rules.Bounds(feed.Orders)
	return rawEvents(r.rules.Events().Read(feed.Orders, max(end-recentEvents, oldest), end)), nil
}

func rawEvents(events []ens.Event) []json.RawMessage {
	raw := make([]json.RawMessage, len(events))
	for i, event := range events {
		raw[i] = event.JSON
	}
	return raw
}

func (r controlRequest) tune() (any, error) {
	var change Tuning
	if err := r.decode(&change); err != nil {
		return nil, err
	}
	return r.rules.Tune(change, time.Time{})
}

func (r controlRequest) addFault() (_ any, err error) {
	var added Fault
	if err := added.UnmarshalJSON(r.body); err != nil {
		return nil, err
	}
	if err := tap.Check(added); err != nil {
		return nil, err
	}
	r.tap.With(func(state *tap.State) {
		if len(state.Faults.Pending()) == maxFaults {
			err = fmt.Errorf("an account holds at most %d faults", maxFaults)
			return
		}
		state.Faults.Add(tap.Planned{Fault: added})
	})
	return added, err
}

func (r controlRequest) clearFaults() (any, error) {
	r.tap.With(func(state *tap.State) { state.Faults.Clear() })
	return struct{}{}, nil
}

func (r controlRequest) expire() (any, error) {
	for kind := range feed.Types {
		r.rules.Expire(kind)
	}
	r.note(0, "all cookies expired")
	return struct{}{}, nil
}

type clockChange struct {
	Frozen  *bool  `json:"frozen,omitempty"`
	Advance string `json:"advance,omitempty"`
}

func (r controlRequest) setClock() (any, error) {
	var change clockChange
	if err := r.decode(&change); err != nil {
		return nil, err
	}
	advance, err := input.Duration(cmp.Or(change.Advance, "0s"))
	clock := r.rules.Clock
	if err != nil {
		return nil, err
	} else if advance > maxAdvance-clock.Waited() {
		return nil, errors.New("the clock can be advanced by at most 50 years")
	}
	if change.Frozen != nil {
		clock.Freeze(*change.Frozen)
	}
	if advance > 0 {
		clock.Advance(advance)
		r.note(0, "clock advanced by "+advance.String())
	}
	return map[string]any{"now": clock.Now().UTC(), "frozen": clock.Frozen()}, nil
}

func (r controlRequest) history() (any, error) {
	after, err := strconv.Atoi(cmp.Or(r.query.Get("after"), "0"))
	if err != nil {
		return nil, errors.New("after must be the seq of an entry")
	}
	return timeline.Rows(slices.DeleteFunc(r.tap.Entries(), func(e protocol.Entry) bool { return e.Seq <= after })), nil
}
