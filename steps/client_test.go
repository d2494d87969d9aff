package steps

import (
	"context"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/internal/explore"
	"github.com/enstest/enstest/internal/harness"
	"github.com/enstest/enstest/internal/suite"
)

func TestAPlanThatExploringPrintsIsThePlanThatItRan(t *testing.T) {
	for n := range uint64(300) {
		drawn, world := explore.Draw(1, n, []harness.Config{{}, {Overlap: true, Bubble: func(func(context.Context)) {}}}[n%2]), &clientWorld{}
		text, _, _ := strings.Cut(explore.Feature(drawn, "s", "d"), "    Then ")
		godog.TestSuite{
			Options: &godog.Options{Format: "progress", Output: io.Discard, FeatureContents: []godog.Feature{{Name: "f", Contents: []byte(text + "Then stop")}}},
			ScenarioInitializer: func(sc *godog.ScenarioContext) {
				planOnly.Register(sc, func(context.Context, string) *clientWorld { return world }, func(suite.Result) {})
			},
		}.Run()
		if !reflect.DeepEqual(world.plan, drawn) {
			t.Fatalf("%s\ngives %+v\nnot   %+v", text, world.plan, drawn)
		}
	}
}

func TestNoStepIsHiddenByAnEarlierOne(t *testing.T) {
	noneHidden(t, clientSteps)
	noneHidden(t, endpointSteps)
}

func noneHidden[W suite.World](t *testing.T, vocabulary *suite.Vocabulary[W]) {
	t.Helper()
	samples := strings.NewReplacer("{duration}", "2s", "{moment}", "at call 2")
	firstChoice, other := regexp.MustCompile(`\{([^}|]+)\|[^}]*\}`), regexp.MustCompile(`\{\w+\}`)
	for i, definition := range vocabulary.Definitions {
		step := other.ReplaceAllString(firstChoice.ReplaceAllString(samples.Replace(definition.Phrase), "$1"), "2")
		if vocabulary.Find(step) != i {
			t.Errorf("%q does not lead to its own definition", step)
		}
	}
}

// planOnly ends a scenario before the client would run.
var planOnly = suite.NewVocabulary(nil, append(slices.Clone(clientSteps.Definitions), plans("stop", "", func(*clientWorld, suite.Args) error { return io.EOF })))
