package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/text"
	"github.com/enstest/enstest/internal/timeline"
)

var (
	//go:embed report.html
	pageSource string
	//go:embed report.js
	pageScript string
)

func writeHTML(w io.Writer, run Run) error {
	page, err := template.New("report").Parse(pageSource)
	if err != nil {
		return err
	}
	scenarios := make([]object, len(run.Results))
	for i, result := range run.Results {
		scenarios[i] = object{
			"name": result.Name, "location": result.Location(), "steps": result.Steps, "status": result.Status,
			"duration": text.Brief(result.Duration), "reason": result.Reason, "findings": result.Findings,
			"rows": timeline.Rows(entries(result)), "output": result.Output, "repeat": result.Repeat,
		}
	}
	return page.Execute(w, object{
		"Title": run.Title, "Summary": run.Summary(), "Conforms": suite.ExitStatus(run.Results) == suite.Conforms, "Scenarios": scenarios,
		"Style": template.CSS(timeline.Style), "Script": template.JS(timeline.Script + pageScript), //nolint:gosec // our own files
	})
}
