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
	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/history"
	"github.com/enstest/enstest/internal/tap"
	"github.com/enstest/enstest/internal/text"
	"github.com/enstest/enstest/internal/timeline"
)

const (
	recentEvents = 20
	maxFaults    = 1000
	maxAdvance   = 50 * 365 * 24 * time.Hour
)

func (o order) decode(target any) error {
	if len(bytes.TrimSpace(o.body)) == 0 {
		return nil
	}
	return text.DecodeJSON(o.body, target)
}

func (o order) tap() *tap.Tap { return o.account.tap.Load() }

func (o order) note(format string, args ...any) {
	entry := history.Entry{Kind: history.Note, Text: fmt.Sprintf(format, args...)}
	o.tap().Note(entry)
	o.server.log.write(o.account.Name, &entry)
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

func (o order) listAccounts() (any, error) {
	var states []AccountState
	for _, a := range o.server.accounts.list() {
		watcher := a.tap.Load()
		rules := watcher.Account
		state := AccountState{Name: a.Name, Now: rules.Clock.Now().UTC(), Frozen: rules.Clock.Frozen(), Tuning: rules.Tuning()}
		watcher.With(func(s *tap.State) {
			state.Position, state.Calls, state.Faults = s.Judge.Read(ens.OrderEvents).Position, s.Judge.Calls, s.Faults.Pending()
			for _, finding := range s.Judge.OnTheWire() {
				state.Violations += finding.Count
			}
		})
		_, state.Events = rules.Bounds(feed.Orders)
		state.Lag = state.Events - state.Position
		states = append(states, state)
	}
	return states, nil
}

type newAccount struct {
	Account
	Backlog int64 `json:"backlog"`
}

func (o order) addAccount() (any, error) {
	wanted := newAccount{Backlog: o.server.config.Backlog}
	if err := o.decode(&wanted); err != nil {
		return nil, err
	}
	added := Account{Name: cmp.Or(wanted.Name, "account-"+strings.ToLower(rand.Text()[:8])), Token: cmp.Or(wanted.Token, rand.Text())}
	return added, o.server.addAccount(added, wanted.Backlog)
}

func (o order) removeAccount() (any, error) { return struct{}{}, o.server.accounts.remove(o.account) }

func (o order) reset() (any, error) { return struct{}{}, o.server.reset(o.account) }

// Batch is order events to generate. They happen now, and so share a timestamp.
type Batch struct {
	Count int64 `json:"count"`
	// AwkwardText gives them titles that are hard to store unchanged.
	AwkwardText bool `json:"awkward-text"`
}

func (o order) emit() (any, error) {
	batch := Batch{Count: 1}
	if err := o.decode(&batch); err != nil {
		return nil, err
	}
	if err := checkCount("count", batch.Count); err != nil {
		return nil, err
	}
	o.tap().Account.Feed.Generate(feed.Batch{Count: batch.Count, AwkwardText: batch.AwkwardText})
	o.note("arrival of %s", text.Count(batch.Count, "event"))
	return batch, nil
}

func (o order) emitOwn() (any, error) {
	events, err := feed.Parse(o.body)
	if err != nil {
		return nil, err
	}
	if events, err = o.tap().Account.Feed.Store(events); err != nil {
		return nil, err
	}
	o.note("arrival of %s", text.Count(len(events), "custom event"))
	return rawEvents(events), nil
}

func (o order) recentEvents() (any, error) {
	rules := o.tap().Account
	oldest, end := rules.Bounds(feed.Orders)
	return rawEvents(rules.Feed.Read(feed.Orders, max(end-recentEvents, oldest), end)), nil
}

func rawEvents(events []ens.Event) []json.RawMessage {
	raw := make([]json.RawMessage, len(events))
	for i, event := range events {
		raw[i] = event.JSON
	}
	return raw
}

func (o order) tune() (any, error) {
	var change Tuning
	if err := o.decode(&change); err != nil {
		return nil, err
	}
	return o.tap().Account.Tune(change, time.Time{})
}

func (o order) addFault() (_ any, err error) {
	var added Fault
	if err := added.UnmarshalJSON(o.body); err != nil {
		return nil, err
	}
	if err := fault.Check(added); err != nil {
		return nil, err
	}
	o.tap().With(func(state *tap.State) {
		if len(state.Faults.Pending()) == maxFaults {
			err = fmt.Errorf("an account holds at most %d faults", maxFaults)
			return
		}
		state.Faults.Add(fault.Planned{Fault: added})
	})
	return added, err
}

func (o order) clearFaults() (any, error) {
	o.tap().With(func(state *tap.State) { state.Faults.Clear() })
	return struct{}{}, nil
}

func (o order) expire() (any, error) {
	o.tap().Account.Expire(0)
	o.note("all cookies expired")
	return struct{}{}, nil
}

type clockChange struct {
	Frozen  *bool  `json:"frozen,omitempty"`
	Advance string `json:"advance,omitempty"`
}

func (o order) setClock() (any, error) {
	var change clockChange
	if err := o.decode(&change); err != nil {
		return nil, err
	}
	advance, err := text.Duration(cmp.Or(change.Advance, "0s"))
	clock := o.tap().Account.Clock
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
		o.note("clock advanced by %v", advance)
	}
	return map[string]any{"now": clock.Now().UTC(), "frozen": clock.Frozen()}, nil
}

func (o order) history() (any, error) {
	after, err := strconv.Atoi(cmp.Or(o.query.Get("after"), "0"))
	if err != nil {
		return nil, errors.New("after must be the seq of an entry")
	}
	return timeline.Rows(slices.DeleteFunc(o.tap().Entries(), func(e history.Entry) bool { return e.Seq <= after })), nil
}
