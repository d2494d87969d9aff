package tap

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/enstest/enstest/internal/feed"
	"github.com/enstest/enstest/internal/input"
)

// Fault is one thing to go wrong, in the one shape that steps, config files and the control API use.
// Only GetEvents and GetMore count as calls.
type Fault struct {
	// Kind is one of the names in docs/reference.md, such as "throttled" or "lost-reply".
	Kind string `json:"kind"`
	// Type, if set, confines the fault and its count of calls to that event type.
	Type string `json:"type,omitempty"`
	// Call is the call to strike, counting from 1 since the fault was added. The default is the next one.
	Call int `json:"call,omitempty"`
	// Chance, from 0 to 1, strikes calls at random from Call on. The draws follow from the seed.
	Chance float64 `json:"chance,omitempty"`
	// Times is how many calls are struck. The default is one, ten for an outage, and no end with a Chance.
	Times int `json:"times,omitempty"`
	// Wait is the RetryAfter of throttled, the delay of latency or the length of down. The default is a second.
	Wait time.Duration `json:"-"`
}

// Check refuses a fault that the mock cannot inject.
func Check(f Fault) error {
	var names []string
	for _, kind := range Kinds {
		if !kind.ScenarioOnly {
			names = append(names, kind.Name)
		}
	}
	_, knownType := feed.TypeIndex(f.Type)
	switch kind := KindNamed(f.Kind); {
	case kind == nil || kind.ScenarioOnly:
		return input.Unknown("fault kind", f.Kind, names)
	case f.Type != "" && !knownType:
		return errors.New("a fault's type must be ssn, claim or payment")
	case f.Call < 0 || f.Times < 0 || f.Wait < 0:
		return errors.New("a fault's call, times and wait cannot be negative")
	case !(f.Chance >= 0 && f.Chance <= 1):
		return errors.New("a fault's chance must be from 0 to 1")
	case f.Wait != 0 && !strings.Contains(kind.Phrase, "{duration}"):
		return fmt.Errorf("the fault %s takes no wait", f.Kind)
	}
	return nil
}

func (f Fault) wait() time.Duration { return cmp.Or(f.Wait, time.Second) }

type (
	plainFault   Fault
	spelledFault struct {
		plainFault
		Spelled string `json:"wait,omitempty"`
	}
)

// MarshalJSON spells Wait as a duration, such as "250ms".
func (f Fault) MarshalJSON() ([]byte, error) {
	spelled := spelledFault{plainFault: plainFault(f)}
	if f.Wait != 0 {
		spelled.Spelled = f.Wait.String()
	}
	return json.Marshal(spelled)
}

// UnmarshalJSON refuses unknown keys.
func (f *Fault) UnmarshalJSON(data []byte) error {
	var spelled spelledFault
	err := input.DecodeJSON(data, &spelled)
	if err == nil && spelled.Spelled != "" {
		spelled.Wait, err = input.Duration(spelled.Spelled)
	}
	*f = Fault(spelled.plainFault)
	f.Kind, f.Type = strings.ToLower(f.Kind), strings.ToLower(f.Type)
	return err
}
