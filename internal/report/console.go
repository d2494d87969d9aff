// Package report tells the results of a run, to people and to CI systems.
package report

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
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
	// Advice, if set, comes just before it on the console.
	Advice string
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

// MostlySleep reports whether the client's own pauses and timeouts took up much of the scenarios' time.
func MostlySleep(results []suite.Result) bool {
	const longPause = 400 * time.Millisecond
	var slept, all time.Duration
	for _, result := range results {
		var last protocol.Entry
		for _, e := range result.History.Entries {
			if e.Kind != protocol.Called {
				continue
			}
			if pause := e.Done - last.Done - last.Wait; e.Process == last.Process && pause >= longPause {
				slept += pause
			}
			last = e
		}
		all += last.Done
	}
	return 2*slept > all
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
	out := explain.Findings(result.Findings, &result.History)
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
	// These pace the progress lines of a log.
	first, latest time.Time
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
	toldAlready := c.told[kind] && !c.Verbose
	switch {
	case result.Status == judge.Passed, result.Status == judge.Skipped && toldAlready:
		detail = ""
	case result.Status == judge.Skipped || result.Status == suite.Known && !c.Verbose:
	case toldAlready:
		detail += repeatLine(result) + "\n"
	default:
		detail = Explain(result) + "\n"
	}
	c.told[kind] = c.told[kind] || result.Status != suite.Known
	if c.Verbose || result.Status != judge.Passed && result.Reason != suite.NotRun {
		c.Progress("")
		fmt.Fprintf(c.Out, "%s  %s  (%s)\n%s", labels[result.Status], defuse(result.Name), defuse(result.Location()), indent(detail))
	}
	c.Progress(fmt.Sprintf("%d of %d: %s", c.done, c.Total, words.Clip(result.Name, 55)))
}

// defuse breaks up the old spelling of GitHub's workflow commands, which takes effect anywhere in a line.
func defuse(text string) string { return strings.ReplaceAll(text, "##[", "## [") }

func indent(block string) string {
	var out strings.Builder
	for line := range strings.Lines(defuse(block)) {
		if line != "\n" {
			out.WriteString("  ")
		}
		out.WriteString(line)
	}
	return out.String()
}

// Progress rewrites the last line of a terminal. A log gets a plain line every two seconds, and fewer as a run gets long.
func (c *Console) Progress(line string) {
	if file, ok := c.Out.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		fmt.Fprint(c.Out, "\r\x1b[K", line)
		return
	}
	now := time.Now()
	c.first = cmp.Or(c.first, now)
	if due := cmp.Or(c.latest, c.first).Add(min(max(2*time.Second, now.Sub(c.first)/10), 30*time.Second)); line != "" && !now.Before(due) {
		fmt.Fprintln(c.Out, defuse(line))
		c.latest = now
	}
}

// Say prints a line that stays.
func (c *Console) Say(line string) {
	c.Progress("")
	fmt.Fprint(c.Out, explain.Wrap(line))
}

// Finish prints the summary.
func (c *Console) Finish(run Run) {
	c.Progress("")
	if lines := run.Checked(); lines != "" {
		fmt.Fprint(c.Out, "Checked\n", indent(lines))
	}
	if run.Advice != "" {
		c.Say(run.Advice)
	}
	fmt.Fprintln(c.Out, run.Summary())
}
