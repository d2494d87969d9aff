package clientsuite

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/enstest/enstest/internal/fault"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/text"
)

// Moments says how a step names the calls that it applies to.
const Moments = `"at call 3", "at calls 2, 4 and 6", "on 20% of calls", "once the client has caught up" or "at the same time"`

// Faults must stop before a client can be said to have lost anything.
const strikesByChance = 10

// faultSteps has a step for each kind of fault.
func faultSteps() []definition {
	steps := make([]definition, len(fault.Kinds))
	for i, kind := range fault.Kinds {
		steps[i] = plans(kind.Phrase+" {moment}", "The fault "+kind.Name+".", func(w *World, args suite.Args) error {
			if err := w.readMoments(strings.ToLower(strings.TrimSuffix(args[len(args)-1], "."))); err != nil {
				return err
			}
			for _, planned := range w.moments {
				planned.Kind = kind.Name
				if err := setValue(&planned, kind, args); err != nil {
					return err
				}
				w.plan.Faults = append(w.plan.Faults, planned)
			}
			return nil
		})
	}
	return steps
}

func setValue(planned *fault.Planned, kind fault.Kind, args suite.Args) (err error) {
	switch {
	case strings.Contains(kind.Phrase, "{duration}"):
		if planned.Wait, err = text.Duration(args[0]); err == nil && planned.Wait == 0 {
			err = errors.New("a wait must be longer than 0")
		}
	case !strings.Contains(kind.Phrase, "{count}"):
	case args.Int(0) == 0:
		err = errors.New("a count must be at least 1")
	case kind.Name == fault.Outage:
		planned.Times = args.Int(0)
	default:
		planned.Count = args.Int(0)
	}
	return err
}

var (
	atCalls = regexp.MustCompile(`^at calls? (.+)$`)
	onShare = regexp.MustCompile(`^on (100|[1-9]\d?) ?% of calls$`)
	numbers = regexp.MustCompile(`\s*,\s*(?:and\s+)?|\s+and\s+`)
)

func (w *World) readMoments(moment string) error {
	calls, share := atCalls.FindStringSubmatch(moment), onShare.FindStringSubmatch(moment)
	switch {
	case calls != nil:
		list, err := parseNumbers(calls[1])
		w.moments = nil
		for _, call := range list {
			w.moments = append(w.moments, fault.Planned{Fault: fault.Fault{Call: call}})
		}
		return err
	case share != nil:
		w.moments = []fault.Planned{{Fault: fault.Fault{Chance: float64(suite.Args(share).Int(1)) / 100, Times: strikesByChance}}}
	case moment == "once the client has caught up":
		w.catchUps++
		w.moments = []fault.Planned{{CatchUp: w.catchUps}}
	case moment != "at the same time":
		return fmt.Errorf("%q is not a moment; write %s", moment, Moments)
	case len(w.moments) == 0 || w.moments[0].Chance > 0:
		return errors.New(`"at the same time" must follow a step that names calls or catching up`)
	}
	return nil
}

func parseNumbers(spelled string) ([]int, error) {
	const most = 10_000
	var list []int
	for _, item := range numbers.Split(spelled, -1) {
		n, err := strconv.Atoi(item)
		if err != nil || n < 1 || n > most {
			return nil, fmt.Errorf(`%q is not a list of numbers from 1 to %d, such as "2, 4 and 6"`, spelled, most)
		}
		list = append(list, n)
	}
	return list, nil
}
