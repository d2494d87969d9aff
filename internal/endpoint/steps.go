package endpoint

import (
	"context"
	"errors"
	"slices"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/internal/suite"
)

type (
	definition = suite.Definition[*World]
	action     func(w *World, ctx context.Context, args suite.Args) error
)

// Vocabulary is every step of the endpoint suite.
var Vocabulary = suite.NewVocabulary(slices.Concat(pagingSteps, cookieSteps, requestSteps))

// needs is what earlier steps must have done.
type needs int

const (
	nothing needs = iota
	aReference
	aRead
	both
)

func does(phrase string, need needs, do action) definition {
	return definition{Phrase: phrase, Do: func(ctx context.Context, w *World, args suite.Args) error {
		switch {
		case need&aReference != 0 && w.reference == nil:
			return errors.New(`this step must follow "the latest {count} events"`)
		case need&aRead != 0 && w.read == nil:
			return errors.New("this step must follow one that reads")
		}
		err := w.perform(func() error { return do(w, ctx, args) })
		if _, skipped := errors.AsType[skip](err); skipped {
			return skipError{err}
		}
		return err
	}}
}

func checks(phrase string, need needs, check action) definition {
	return does(phrase, need, func(w *World, ctx context.Context, args suite.Args) error {
		w.checked = true
		return check(w, ctx, args)
	})
}

// skipError tells godog to skip, and keeps the reason.
type skipError struct{ error }

func (s skipError) Unwrap() []error { return []error{s.error, godog.ErrSkip} }
