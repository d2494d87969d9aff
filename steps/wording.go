package steps

import (
	"context"
	"slices"
	"strings"

	"github.com/cucumber/godog"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/report"
	"github.com/enstest/enstest/internal/suite"
)

// inGoTerms turns advice about the command's flags and variables into advice about the Go API.
var inGoTerms = strings.NewReplacer(
	"--event-types", "Options.EventTypes", "--account-count", "Options.AccountCount", "--overlap", "Options.Overlap", "--settle", "Options.Settle",
	"--look-back", "Options.LookBack", "--delivered-cmd", "Options.Delivered", "--reset-cmd", "Options.Reset", "--time-scale", "Options.VirtualTime",
	"--other-token", "EndpointOptions.Other", "--max-wait", "EndpointOptions.MaxWait", "--emit-cmd", "EndpointOptions.Emit",
	"$ENS_ENDPOINT", "env.Endpoint, through env.HTTPClient,", "--start-timeout", "a minute", "$ENS_STATE_DIR", "env.Store", "$ENS_TOKEN", "env.Token",
	"ENS_START_DATE", "env.StartDate", "ENS_TIMEOUT_MS", "env.Timeout", "ENS_POLL_INTERVAL_MS", "env.PollInterval",
	"ENS_EVENT_TYPES", "env.EventTypes", "ENS_TOKENS", "env.Tokens", "ENS_TOKEN", "env.Token",
)

// explainInGo rewords only our own advice. What the client printed or stored stays as it is.
func explainInGo(result suite.Result) string {
	result.Reason, result.Findings = inGoTerms.Replace(result.Reason), slices.Clone(result.Findings)
	for i, f := range result.Findings {
		result.Findings[i].What, result.Findings[i].Cause = inGoTerms.Replace(f.What), inGoTerms.Replace(f.Cause)
	}
	return report.Explain(result)
}

// register adds a vocabulary to a user's scenario. godog has no place for the reason of a skip, so that is logged.
func register[W suite.World](sc *godog.ScenarioContext, vocabulary *suite.Vocabulary[W], begin func(context.Context, string) W) {
	var log func(string)
	vocabulary.Register(sc, func(ctx context.Context, name string) W {
		log = func(reason string) { godog.Logf(ctx, "enstest skipped %q, so it checked nothing: %s", name, reason) }
		return begin(ctx, name)
	}, func(result suite.Result) {
		if result.Status == judge.Skipped {
			log(inGoTerms.Replace(result.Reason))
		}
	})
}
