package account

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestValuesSpellings(t *testing.T) {
	for spelled, want := range map[string]string{
		"1s": "1s", "0": "0s", "100ms-2s": "100ms-2s", "100ms..2s": "100ms-2s", "1 second to 2 Minutes": "1s-2m0s", "1s, 0s then 5ms": "1s,0s,5ms",
	} {
		var v Values[time.Duration]
		testkit.Check(t, v.Set(spelled))
		testkit.Equal(t, v.String(), want)
	}
	for spelled, want := range map[string]string{"": "not a duration", "5": "not a duration", "-1s": "not a duration", "2s-1s": "backwards", "1,000ms": "no comma"} {
		testkit.Fails(t, new(Values[time.Duration]).Set(spelled), want)
	}
}

func TestValuesAreUsedInTurnAndCoverTheirRange(t *testing.T) {
	var v Values[int]
	testkit.Check(t, v.Set("7, 0 and 1 to 3"))
	random, drawn := rand.New(rand.NewPCG(1, 1)), map[int]bool{}
	testkit.Equal(t, []int{v.draw(0, 1, random), v.draw(1, 1, random)}, []int{7, 0})
	for turn := 2; turn < 100; turn++ {
		drawn[v.draw(turn, 1, random)] = true
	}
	testkit.Equal(t, drawn, map[int]bool{1: true, 2: true, 3: true})
}

func TestCookiesSurviveEachSpellingAndNoChange(t *testing.T) {
	for spelling := range uint8(len(spellingNames)) {
		want := ticket{run: 3, owner: 1 << 31, place: 1<<31 + 1, serial: 9, spelling: spelling, kind: 2, perPage: 200, position: 1 << 40, usable: 5, expires: 6, earliest: -7}
		cookie := want.seal()
		if got, ok := open(cookie); !ok || got != want {
			t.Fatalf("%s: got %+v", spellingNames[spelling], got)
		}
		if len(cookie) > 4096 || strings.ContainsFunc(cookie, func(r rune) bool { return r < ' ' || r > '~' }) {
			t.Errorf("%q breaks A6", cookie)
		}
		for i := range cookie {
			for _, spoilt := range []string{cookie[:i], cookie[i+1:], cookie[:i] + string(cookie[i]^1) + cookie[i+1:], cookie[:i] + "\n" + cookie[i:]} {
				if _, ok := open(spoilt); ok {
					t.Fatalf("%q was accepted for %q", spoilt, cookie)
				}
			}
		}
	}
}

func FuzzCookie(f *testing.F) {
	for spelling := range uint8(len(spellingNames)) {
		f.Add(ticket{serial: 1, spelling: spelling}.seal())
	}
	f.Fuzz(func(t *testing.T, cookie string) {
		if held, ok := open(cookie); ok && held.seal() != cookie {
			t.Errorf("%q was accepted but never issued", cookie)
		}
	})
}

func FuzzValues(f *testing.F) {
	f.Add("1s, 2ms to 3h then 0")
	f.Fuzz(func(t *testing.T, spelled string) {
		var first, second Values[time.Duration]
		if first.Set(spelled) == nil {
			testkit.Check(t, second.Set(first.String()))
			testkit.Equal(t, second.String(), first.String())
		}
	})
}
