package report

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/suite"
)

type object = map[string]any

func writeCucumber(w io.Writer, run Run) error {
	var paths []string
	elements, names := map[string][]object{}, map[string]string{}
	for _, result := range run.Results {
		if elements[result.Path] == nil {
			paths = append(paths, result.Path)
		}
		tags := []object{}
		for _, tag := range result.Tags {
			tags = append(tags, object{"name": tag, "line": result.Line})
		}
		names[result.Path] = result.Feature
		elements[result.Path] = append(elements[result.Path], object{
			"id": slug(result.Feature) + ";" + slug(result.Name), "type": "scenario", "keyword": "Scenario",
			"name": result.Name, "description": checked(result), "line": result.Line, "tags": tags, "steps": cucumberSteps(result),
		})
	}
	features := make([]object, len(paths))
	for i, path := range paths {
		features[i] = object{
			"id": slug(names[path]), "uri": path, "keyword": "Feature", "name": names[path], "description": "", "line": 1, "elements": elements[path],
		}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(features)
}

func slug(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), "-")) }

// cucumberSteps gives the verdict, and the whole duration, to the step at which the scenario ended.
func cucumberSteps(result suite.Result) []object {
	if len(result.Steps) == 0 {
		result.Steps = []suite.Step{{Keyword: "* ", Text: result.Name, Line: result.Line}}
	}
	steps := make([]object, len(result.Steps))
	for i, step := range result.Steps {
		outcome := object{"status": "passed", "duration": 0}
		switch {
		case i > result.LastStep:
			outcome["status"] = "skipped"
		case i < result.LastStep:
		case result.Status == judge.Passed:
			outcome["duration"] = result.Duration
		case result.Status == judge.Failed || result.Status == judge.Inconclusive:
			outcome = object{"status": "failed", "duration": result.Duration, "error_message": Explain(result)}
		default:
			outcome = object{"status": "skipped", "duration": result.Duration, "error_message": headline(result)}
		}
		steps[i] = object{"keyword": step.Keyword, "name": step.Text, "line": step.Line, "match": object{"location": result.Location()}, "result": outcome}
	}
	return steps
}
