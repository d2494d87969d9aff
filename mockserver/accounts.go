package mockserver

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/tap"
)

const (
	keptEntries = 1000
	maxAccounts = 10_000
)

type seller struct {
	Account
	backlog int64
	// added is when control added it, if it did. Live events begin no earlier.
	added time.Time
	run   atomic.Pointer[run]
}

// A run is an account since it was made or last reset.
type run struct {
	rules *account.Account
	tap   *tap.Tap
}

type accounts struct {
	mu      sync.RWMutex
	all     []*seller
	byToken map[string]*seller
	// open, if set, takes the calls that have no other account's token (A10).
	open *seller
}

// openAccounts makes the accounts of the configuration, and returns the first.
func (s *Server) openAccounts() (Account, error) {
	if err := s.readOwnEvents(); err != nil {
		return Account{}, err
	}
	s.accounts.byToken = map[string]*seller{}
	if len(s.config.Accounts) == 0 {
		open := &seller{Account: Account{Name: "default"}, backlog: s.config.Backlog}
		s.accounts.all, s.accounts.open = []*seller{open}, open
		return open.Account, s.reset(open)
	}
	for _, given := range s.config.Accounts {
		if err := s.addAccount(given, s.config.Backlog, time.Time{}); err != nil {
			return Account{}, err
		}
	}
	return s.config.Accounts[0], nil
}

func (s *Server) addAccount(given Account, backlog int64, at time.Time) error {
	added := &seller{Account: given, backlog: backlog, added: at}
	if err := cmp.Or(given.check(), checkCount("backlog", backlog)); err != nil {
		return err
	}
	if err := s.reset(added); err != nil {
		return err
	}
	a := &s.accounts
	a.mu.Lock()
	defer a.mu.Unlock()
	switch {
	case a.byToken[given.Token] != nil || a.index(given.Name) >= 0:
		return fmt.Errorf("another account has the name or token of %s", given.Name)
	case len(a.all) == maxAccounts:
		return fmt.Errorf("a mock holds at most %d accounts", maxAccounts)
	}
	a.all, a.byToken[given.Token] = append(a.all, added), added
	return nil
}

// reset gives the account its first state. Its events are the same as before.
func (s *Server) reset(a *seller) error {
	seed, clock := feed.SeedFor(s.config.Seed, a.Name), clock.New()
	var lateness time.Duration
	if s.format.Wire().Late {
		lateness = protocol.Lateness
	}
	events := feed.New(seed, func() time.Time { return clock.Now().Add(-lateness) })
	events.Untidy, events.Style = s.config.Untidy, s.style
	liveSince, err := s.fill(events, a.backlog, s.config.Start.Add(-lateness))
	if err != nil {
		return err
	}
	liveSince = slices.MaxFunc([]time.Time{liveSince, a.added.Add(-lateness)}, time.Time.Compare)
	rules := account.New(events, clock, seed)
	rules.Speak(s.format)
	rules.EndBacklog(a.backlog)
	rules.Name, rules.Origin, rules.VirtualTime = a.Name, fmt.Sprint(seed, s.config.Start.Unix(), a.backlog), s.config.InMemory
	if s.budget != nil {
		rules.Share = s.budget.NewShare()
	}
	if _, err := rules.Tune(s.config.Tuning, liveSince); err != nil {
		return err
	}
	watcher := tap.New(clock, seed, protocol.Terms{}, rules.Wire)
	watcher.Keep = keptEntries
	if s.log != nil {
		watcher.OnEntry = func(entry protocol.Entry, _ tap.Effect) { s.log.write(a.Name, &entry) }
	}
	watcher.With(func(state *tap.State) {
		for _, f := range s.config.Faults {
			state.Faults.Add(tap.Planned{Fault: f})
		}
	})
	a.run.Store(&run{rules, watcher})
	return nil
}

// readOwnEvents puts the user's events in order of date. The first feed completes them, and the others share the result.
func (s *Server) readOwnEvents() error {
	for _, event := range s.config.Events {
		parsed, err := feed.Parse(event.JSON)
		if err != nil || len(parsed) != 1 {
			return errors.Join(errors.New("an event's JSON must be one object"), err)
		}
		given, err := s.style.Identify(parsed[0])
		if err != nil {
			return err
		}
		s.own = append(s.own, ens.Event{
			ID: cmp.Or(event.ID, given.ID), Type: cmp.Or(event.Type, given.Type), Date: cmp.Or(event.Date, given.Date, s.config.Start), JSON: given.JSON,
		})
	}
	s.config.Events = nil
	slices.SortStableFunc(s.own, func(a, b ens.Event) int { return a.Date.Compare(b.Date) })
	return nil
}

// fill adds the backlog and then the user's events, and returns when live events may begin.
func (s *Server) fill(events *feed.Feed, backlog int64, start time.Time) (liveSince time.Time, err error) {
	own := s.own
	end, liveSince := start, start
	if len(own) > 0 {
		end = slices.MinFunc([]time.Time{end, own[0].Date}, time.Time.Compare)
		liveSince = slices.MaxFunc([]time.Time{liveSince, own[len(own)-1].Date}, time.Time.Compare)
	}
	events.Generate(Batch{Count: backlog}, end.Add(-time.Duration(backlog)*feed.NaturalSpacing), feed.NaturalSpacing)
	if len(own) > 0 {
		own, err = events.Store(own)
		s.completing.Do(func() { s.own = own })
	}
	return liveSince, err
}

func (a *accounts) index(name string) int {
	return slices.IndexFunc(a.all, func(candidate *seller) bool { return candidate.Name == name })
}

func (a *accounts) withToken(token string) *seller {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return cmp.Or(a.byToken[token], a.open)
}

// named returns the first account for no name.
func (a *accounts) named(name string) (*seller, error) {
	all := a.list()
	names := make([]string, len(all))
	for i, candidate := range all {
		if names[i] = candidate.Name; name == "" || name == candidate.Name {
			return candidate, nil
		}
	}
	return nil, input.Unknown("account", name, names)
}

func (a *accounts) list() []*seller {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.all // only ever appended to or replaced
}

func (a *accounts) remove(gone *seller) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := a.index(gone.Name)
	if i <= 0 {
		return errors.New("the first account cannot be removed")
	}
	a.all = slices.Concat(a.all[:i], a.all[i+1:])
	delete(a.byToken, gone.Token)
	return nil
}
