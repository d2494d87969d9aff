package report

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/enstest/enstest/internal/report/timeline"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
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
			"duration": words.Brief(result.Duration), "reason": result.Reason, "findings": result.Findings,
			"rows": timeline.Rows(result.History.Entries), "checked": checked(result), "output": result.Output, "repeat": result.Repeat,
		}
	}
	return page.Execute(w, object{
		"Title": run.Title, "Summary": run.Summary(), "Checked": run.Checked(), "Conforms": suite.ExitStatus(run.Results) == suite.Conforms, "Scenarios": scenarios,
		"Style": template.CSS(timeline.Style), "Script": template.JS(timeline.Script + pageScript), //nolint:gosec // our own files
	})
}
