// Package report tells the results of a run, to people and to CI systems.
package report

import (
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/report/explain"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
)

// Run is what a report covers.
type Run struct {
	// Title is the command, such as "enstest client".
	Title    string
	Results  []suite.Result
	Duration time.Duration
	// Note follows the summary: the seed, say.
	Note string
}

// Summary is the counts and the verdict, in a line.
func (r Run) Summary() string {
	var counts []string
	for _, status := range []judge.Status{judge.Passed, judge.Failed, suite.Known, judge.Inconclusive, judge.Skipped} {
		if n := suite.Count(r.Results, status); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, status))
		}
	}
	verdict := [...]string{suite.Conforms: "Conforms", suite.DoesNotConform: "Does not conform", suite.CouldNotJudge: "Could not judge"}
	line := fmt.Sprintf("%s: %s in %s", verdict[suite.ExitStatus(r.Results)], strings.Join(counts, ", "), words.Brief(r.Duration))
	if r.Note != "" {
		line += " (" + r.Note + ")"
	}
	if skipped := suite.Count(r.Results, judge.Skipped); skipped > 0 {
		return fmt.Sprintf("%s. %d of %d were not checked.", line, skipped, len(r.Results))
	}
	return line + "."
}

// Checked says in a few lines what the verdicts rest on, and is empty if there are none.
func (r Run) Checked() string {
	var all judge.Checked
	for _, result := range r.Results {
		all.Add(result.Checked)
	}
	out := ""
	for _, line := range all.Lines() {
		out += explain.Wrap(words.Printable(line))
	}
	return out
}

// checked is [Run.Checked] for one result.
func checked(result suite.Result) string { return Run{Results: []suite.Result{result}}.Checked() }

// headline is the first line of [Explain].
func headline(result suite.Result) string {
	if len(result.Findings) > 0 {
		return explain.Headline(result.Findings[0])
	}
	return words.Printable(result.Reason)
}

// Explain tells why a scenario did not pass, what the client last said, and how to run the scenario again.
func Explain(result suite.Result) string {
	out := explain.Findings(result.Findings, result.History.Entries)
	if len(result.Findings) == 0 {
		out = headline(result) + "\n"
	}
	if len(result.Output) > 0 {
		out += "Last output:\n  | " + strings.Join(result.Output, "\n  | ") + "\n"
	}
	return out + repeatLine(result)
}

func repeatLine(result suite.Result) string {
	if result.Repeat == "" {
		return ""
	}
	return "Repeat: " + result.Repeat + "\n"
}

// Console prints results as they come. It is quiet about passes. It is not safe for concurrent use.
type Console struct {
	Out io.Writer
	// Verbose lists passes too, and tells every failure in full rather than the first under each rule.
	Verbose bool
	Total   int

	done int
	told map[string]bool
}

var labels = map[judge.Status]string{
	judge.Passed: "PASS", judge.Failed: "FAIL", suite.Known: "KNOWN", judge.Inconclusive: "INCONCLUSIVE", judge.Skipped: "SKIP",
}

// Result prints one result.
func (c *Console) Result(result suite.Result) {
	c.done++
	detail, kind := headline(result)+"\n", result.Reason
	if len(result.Findings) > 0 {
		kind = result.Findings[0].Rule
	}
	if c.told == nil {
		c.told = map[string]bool{}
	}
	switch {
	case result.Status == judge.Passed:
		detail = ""
	case result.Status == judge.Skipped && c.told[kind] && !c.Verbose:
		detail = ""
	case result.Status == judge.Skipped || result.Status == suite.Known && !c.Verbose:
	case c.told[kind] && !c.Verbose:
		detail += repeatLine(result) + "\n"
	default:
		detail = Explain(result) + "\n"
	}
	c.told[kind] = c.told[kind] || result.Status != suite.Known
	if c.Verbose || result.Status != judge.Passed && result.Reason != suite.NotRun {
		c.Progress("")
		fmt.Fprintf(c.Out, "%s  %s  (%s)\n%s", labels[result.Status], result.Name, result.Location(), indent(detail))
	}
	c.Progress(fmt.Sprintf("%d of %d: %s", c.done, c.Total, words.Clip(result.Name, 55)))
}

// indent also defuses the old spelling of GitHub's workflow commands, which takes effect anywhere in a line.
func indent(block string) string {
	var out strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(block, "##[", "## [")) {
		if line != "\n" {
			out.WriteString("  ")
		}
		out.WriteString(line)
	}
	return out.String()
}

// Progress rewrites the last line of a terminal. Elsewhere it prints nothing.
func (c *Console) Progress(line string) {
	if file, ok := c.Out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(c.Out, "\r\x1b[K", line)
	}
}

// Finish prints the summary.
func (c *Console) Finish(run Run) {
	c.Progress("")
	if lines := run.Checked(); lines != "" {
		fmt.Fprint(c.Out, "Checked\n", indent(lines))
	}
	fmt.Fprintln(c.Out, run.Summary())
}
