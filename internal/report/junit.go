package report

import (
	"encoding/xml"
	"fmt"
	"io"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/suite"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Time     string      `xml:"time,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string       `xml:"name,attr"`
	Class   string       `xml:"classname,attr"`
	Time    string       `xml:"time,attr"`
	Failure *junitDetail `xml:"failure"`
	Error   *junitDetail `xml:"error"`
	Skipped *junitDetail `xml:"skipped"`
	Checked string       `xml:"system-out,omitempty"`
}

type junitDetail struct {
	Message string `xml:"message,attr"`
	Type    string `xml:"type,attr,omitempty"`
	Text    string `xml:",chardata"`
}

func writeJUnit(w io.Writer, run Run) error {
	count := func(status judge.Status) int { return suite.Count(run.Results, status) }
	out := junitSuite{
		Name: run.Title, Tests: len(run.Results), Time: fmt.Sprintf("%.3f", run.Duration.Seconds()),
		Failures: count(judge.Failed), Errors: count(judge.Inconclusive), Skipped: count(judge.Skipped) + count(suite.Known),
	}
	for _, result := range run.Results {
		c := junitCase{Name: result.Name, Class: result.Feature, Time: fmt.Sprintf("%.3f", result.Duration.Seconds())}
		switch c.Checked = checked(result); result.Status {
		case judge.Failed:
			c.Failure = &junitDetail{Message: headline(result), Text: Explain(result)}
			if len(result.Findings) > 0 {
				c.Failure.Type = result.Findings[0].Rule
			}
		case judge.Inconclusive:
			c.Error = &junitDetail{Message: headline(result), Type: string(judge.Inconclusive), Text: Explain(result)}
		case judge.Skipped:
			c.Skipped = &junitDetail{Message: headline(result)}
		case suite.Known:
			c.Skipped = &junitDetail{Message: "known to fail: " + headline(result)}
		}
		out.Cases = append(out.Cases, c)
	}
	if _, err := io.WriteString(w, xml.Header); err != nil {
		return err
	}
	encoder := xml.NewEncoder(w)
	encoder.Indent("", "  ")
	return encoder.Encode(struct {
		XMLName xml.Name   `xml:"testsuites"`
		Suite   junitSuite `xml:"testsuite"`
	}{Suite: out})
}
