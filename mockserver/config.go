// Package mockserver is a fake Event Notification Web Service, with a control API and a live page.
//
// In a test, one line starts it:
//
//	mock := mockserver.Start(t, mockserver.Config{Backlog: 500})
package mockserver

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"time"
	"unicode/utf8"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/account"
	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/tap"
)

// Config is how a mock starts. The zero Config is one open account with an empty feed and no back-off.
// Each account starts with the same settings and a feed of its own.
type Config struct {
	Tuning
	// Backlog is how many order events have happened by Start.
	Backlog int64 `json:"backlog"`
	// Untidy makes generated orders do all that A13 allows.
	Untidy bool `json:"untidy"`
	// Seed determines the events and all that is random. With 0, one is drawn.
	Seed uint64 `json:"seed"`
	// Start is when the backlog ends and the live rate begins. It defaults to now.
	Start time.Time `json:"start"`
	// Events are your own, put in order of date after the backlog. Only JSON need be set.
	Events []ens.Event `json:"-"`
	Faults []Fault     `json:"faults"`
	// Accounts, if any, are the only callers admitted.
	Accounts []Account `json:"accounts"`
	// CallBudget, if set, is how many pages a second all accounts share. The busiest get a longer BackOffTime.
	CallBudget float64 `json:"call-budget"`
	// Namespace is that of the SOAP binding.
	Namespace string `json:"namespace"`
	// Binding, if set, is the wire format in place of JSON and SOAP. Your own events are then in that format.
	Binding *ens.Binding `json:"-"`
	// SPAPI makes the mock Amazon's Selling Partner API for orders, in place of ENS.
	SPAPI bool `json:"-"`
	// ControlToken, if set, is required for control. Without one, only this host has control.
	ControlToken string `json:"-"`
	// Log, if set, gets a line for each call. A writer that cannot keep up loses lines rather than slowing the mock.
	Log io.Writer `json:"-"`
	// InMemory makes [Start] open no socket, so that the mock works under testing/synctest.
	// Reach it with [Server.HTTPClient] or [Control.Client].
	InMemory bool `json:"-"`
}

// Account is a seller, with a feed, cookies, faults, clock and history of its own.
type Account struct {
	Name  string `json:"name"`
	Token string `json:"token"`
}

type (
	// Tuning is how an account behaves: TTL, BackOff, PageSize, MaxPageSize, Cookies, Spelling, Rate and Keep, and
	// for SP-API CallRate, Burst and AccessTTL.
	// A field left unset keeps its default or, in [Control.Tune], its present value.
	Tuning = account.Tuning
	// Values is a setting that is fixed, or drawn anew for each page. Make one with [Fixed] or [Between].
	Values[T int | time.Duration] = account.Values[T]
	// Fault is one thing to go wrong: a Kind, and optionally a Call, Chance, Times and Wait.
	Fault = tap.Fault
)

// Fixed returns a setting that is always the same.
func Fixed[T int | time.Duration](value T) Values[T] { return account.Between(value, value) }

// Between returns a setting that is drawn from low to high, inclusive.
func Between[T int | time.Duration](low, high T) Values[T] { return account.Between(low, high) }

// Profile returns the named set of settings: calm, busy, hostile or untidy.
func Profile(name string) (config Config, err error) {
	settings, err := fixtures.Profile(name)
	if err == nil {
		err = json.Unmarshal(settings, &config)
	}
	return config, err
}

var (
	accountName = regexp.MustCompile(`^[\pL\pM\pN_.@-]+$`)
	tokenText   = regexp.MustCompile(`^[!-~]+$`)
)

func (a Account) check() error {
	if !accountName.MatchString(a.Name) || utf8.RuneCountInString(a.Name) > 64 {
		return errors.New("an account's name must be 1 to 64 letters, digits or . _ - @")
	}
	if !tokenText.MatchString(a.Token) {
		return fmt.Errorf("account %s needs a token of printable ASCII with no spaces", a.Name)
	}
	return nil
}

func checkCount(name string, count int64) error {
	if count < 0 || count > feed.MaxGenerated {
		return fmt.Errorf("%s must be from 0 to %d", name, feed.MaxGenerated)
	}
	return nil
}

func (c Config) check() error {
	switch {
	case c.Start.After(time.Now()):
		return errors.New("start cannot be in the future")
	case c.Start.Year() < 1980:
		return errors.New("start cannot be before 1980")
	case !(c.CallBudget >= 0):
		return errors.New("call-budget must be a number of pages a second, or 0 for none")
	}
	for _, f := range c.Faults {
		if err := tap.Check(f); err != nil {
			return err
		}
	}
	return checkCount("backlog", c.Backlog)
}
