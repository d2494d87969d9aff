package steps

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/tap"
)

const moments = `"at call 3", "at calls 2, 4 and 6", "at every 2nd call up to call 20", "on 20% of calls",` + "\n" +
	`"after each page with new events", "once the client has caught up" or "at the same time", and then optionally "on the first stream" or "on the last stream"`

// Faults must stop before a client can be said to have lost anything.
const strikesByChance = 10

// faultSteps has a step for each kind of fault.
func faultSteps() (steps []clientStep) {
	for _, kind := range tap.Kinds {
		add := func(w *clientWorld, args suite.Args) error { return w.addFault(kind, args) }
		steps = append(steps, plans(kind.Phrase+" {moment}", strings.TrimSpace("The fault "+kind.Name+". "+kind.Help), add))
	}
	return steps
}

// addFault takes the value of the kind's phrase, if it has one, and then a moment.
func (w *clientWorld) addFault(kind tap.Kind, args suite.Args) error {
	err := w.readMoments(strings.ToLower(strings.TrimSuffix(args[len(args)-1], ".")))
	for _, fault := range w.moments {
		fault.Kind = kind.Name
		if err = cmp.Or(err, setValue(&fault, kind, args)); fault.EachAdvance && (kind.Name == tap.Arrive || kind.Name == tap.ArriveLate || kind.Name == tap.SecondCopy) {
			return errors.New("that brings new events, so it would never end")
		}
		w.plan.Faults = append(w.plan.Faults, fault)
	}
	return err
}

func setValue(fault *harness.Fault, kind tap.Kind, args suite.Args) (err error) {
	switch {
	case strings.Contains(kind.Phrase, "{duration}"):
		if fault.Wait, err = input.Duration(args[0]); err == nil && fault.Wait == 0 {
			err = errors.New("a wait must be longer than 0")
		}
	case !strings.Contains(kind.Phrase, "{count}"):
	case args.Int(0) == 0:
		err = errors.New("a count must be at least 1")
	case kind.InARow:
		fault.Times = args.Int(0)
	default:
		fault.Count = args.Int(0)
	}
	return err
}

var (
	onStream = regexp.MustCompile(`^(.*?)(?: on the (first|last) stream)?$`)
	atCalls  = regexp.MustCompile(`^at calls? (.+)$`)
	atEvery  = regexp.MustCompile(`^at every ([1-9]\d?)(?:st|nd|rd|th) call up to call ([1-9]\d{0,3})$`)
	onShare  = regexp.MustCompile(`^on (100|[1-9]\d?) ?% of calls$`)
	between  = regexp.MustCompile(`\s*,\s*(?:and\s+)?|\s+and\s+`)
)

func (w *clientWorld) readMoments(text string) (err error) {
	parts, before := onStream.FindStringSubmatch(text), w.moments
	moment, target := parts[1], harness.Target(parts[2])
	add := func(planned tap.Planned) { w.moments = append(w.moments, harness.Fault{Planned: planned, On: target}) }
	w.moments = nil
	switch calls, every, share := atCalls.FindStringSubmatch(moment), suite.Args(atEvery.FindStringSubmatch(moment)), onShare.FindStringSubmatch(moment); {
	case calls != nil:
		var list []int
		list, err = parseNumbers(calls[1])
		for _, call := range list {
			add(tap.Planned{Fault: tap.Fault{Call: call}})
		}
	case every != nil && every.Int(1) <= every.Int(2):
		for call := every.Int(1); call <= every.Int(2); call += every.Int(1) {
			add(tap.Planned{Fault: tap.Fault{Call: call}})
		}
	case share != nil:
		add(tap.Planned{Fault: tap.Fault{Chance: float64(suite.Args(share).Int(1)) / 100, Times: strikesByChance}})
	case moment == "after each page with new events":
		add(tap.Planned{EachAdvance: true})
	case moment == "once the client has caught up":
		w.catchUps++
		add(tap.Planned{CatchUp: w.catchUps})
	case moment != "at the same time":
		return fmt.Errorf("%q is not a moment; write %s", text, strings.ReplaceAll(moments, "\n", " "))
	case len(before) == 0 || before[0].Chance > 0:
		return errors.New(`"at the same time" must follow a step that names calls or catching up`)
	default:
		for _, earlier := range before {
			target = cmp.Or(target, earlier.On)
			add(earlier.Planned)
		}
	}
	return err
}

func parseNumbers(spelled string) (list []int, err error) {
	const most = 10_000
	for _, item := range between.Split(spelled, -1) {
		n, err := strconv.Atoi(item)
		if list = append(list, n); err != nil || n < 1 || n > most {
			return nil, fmt.Errorf(`%q is not a list of numbers from 1 to %d, such as "2, 4 and 6"`, spelled, most)
		}
	}
	return list, nil
}
