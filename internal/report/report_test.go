package report

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/testkit"
)

const hostile = `</script><img src=x> ]]> & | 100%`

// recorded judges a file of format version 1, which every later release must still read. Never regenerate it.
func recorded(t *testing.T) Run {
	t.Helper()
	results, err := JudgeRecord(bytes.NewReader(testkit.Must(os.ReadFile("testdata/version-1.jsonl"))))
	testkit.Check(t, err)
	results[0].Output, results[0].Repeat = []string{"::error::from the client ##[error]" + hostile}, "run the same command with --seed 1"
	other := func(status judge.Status, name, reason string) suite.Result {
		return suite.Result{Scenario: suite.Scenario{Name: name, Feature: "Mine", Path: "my,own.feature", Line: 3}, Verdict: judge.Verdict{Status: status, Reason: reason}}
	}
	results = append(results, other(judge.Skipped, "Lacking", "no such events"), other(judge.Inconclusive, hostile, "line one\n::error::line two"))
	return Run{Title: "enstest client", Results: results, Duration: 2 * time.Second, Note: "seed 1"}
}

func written(t *testing.T, write func(io.Writer, Run) error, run Run) string {
	t.Helper()
	var out strings.Builder
	testkit.Check(t, write(&out, run))
	return out.String()
}

func TestConsole(t *testing.T) {
	var out strings.Builder
	run, console := recorded(t), Console{Out: &out}
	for _, result := range run.Results {
		console.Result(result)
	}
	console.Finish(run)
	testkit.Golden(t, "testdata/console.txt", out.String())
}

func TestALogGetsAProgressLineNowAndThen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		console := Console{Out: &out}
		for second := range 6 {
			console.Progress(fmt.Sprint("##[", second))
			time.Sleep(time.Second)
		}
		testkit.Equal(t, out.String(), "## [2\n## [4\n")
	})
}

func TestOnlyTheClientsOwnPausesAreSleep(t *testing.T) {
	for wait, want := range map[time.Duration]bool{0: true, 5 * time.Second: false} {
		entries := []protocol.Entry{{Kind: protocol.Called, Process: 1, Done: time.Second, Wait: wait}, {Kind: protocol.Called, Process: 1, Done: 6 * time.Second}}
		testkit.Equal(t, MostlySleep([]suite.Result{{History: protocol.History{Entries: entries}}}), want)
	}
}

func TestNoReportOverwritesAnotherOrAnInput(t *testing.T) {
	t.Chdir(t.TempDir())
	testkit.Check(t, os.WriteFile("r.jsonl", nil, 0o600))
	_, err := Files([]string{"html:./r.jsonl"}, "", "r.jsonl")
	testkit.Fails(t, err, "would be overwritten")
	_, err = Files([]string{"html:out/a"}, "out/../out/a")
	testkit.Fails(t, err, "would be overwritten")
	testkit.Must(Files([]string{"html:" + os.DevNull, "junit:" + os.DevNull, "cucumber:b"}, "out/b", "", "r.jsonl"))
}

func TestALongAnnotationKeepsItsLastLine(t *testing.T) {
	told := annotation(suite.Result{Output: []string{strings.Repeat("x", 5000)}, Repeat: "so"})
	testkit.Equal(t, len(told) < 4096 && strings.HasSuffix(told, "Repeat: so\n"), true)
}

func TestJUnit(t *testing.T) {
	var got struct {
		Suite junitSuite `xml:"testsuite"`
	}
	testkit.Check(t, xml.Unmarshal([]byte(written(t, writeJUnit, recorded(t))), &got))
	s, last := got.Suite, len(got.Suite.Cases)-1
	testkit.Equal(t, []int{s.Tests, s.Failures, s.Errors, s.Skipped}, []int{6, 3, 1, 1})
	testkit.Equal(t, []string{s.Cases[0].Failure.Type, s.Cases[last-1].Skipped.Message, s.Cases[last].Name}, []string{"missed-event", "no such events", hostile})
}

func TestCucumberJSON(t *testing.T) {
	var features []struct {
		Elements []struct {
			Steps []struct{ Result struct{ Status string } }
		}
	}
	testkit.Check(t, json.Unmarshal([]byte(written(t, writeCucumber, recorded(t))), &features))
	var endings []string
	for _, feature := range features {
		for _, scenario := range feature.Elements {
			endings = append(endings, scenario.Steps[len(scenario.Steps)-1].Result.Status)
		}
	}
	testkit.Equal(t, endings, []string{"failed", "failed", "failed", "passed", "skipped", "failed"})
}

func TestGitHub(t *testing.T) {
	summary := filepath.Join(t.TempDir(), "summary.md")
	t.Setenv("GITHUB_STEP_SUMMARY", summary)
	t.Setenv("GITHUB_ACTIONS", "")
	testkit.Equal(t, written(t, GitHub, recorded(t)), "")
	t.Setenv("GITHUB_ACTIONS", "true")
	annotations := written(t, GitHub, recorded(t))
	testkit.Equal(t, strings.Count(annotations, "\n"), 4)
	testkit.Contains(t, annotations, "::error file=my%2Cown.feature,line=3,title=", "100%25")
	testkit.Contains(t, string(testkit.Must(os.ReadFile(summary))), "Does not conform", `\<img src\=x\>`, `\| 100`)
}

func verdicts(results []suite.Result) (all []judge.Verdict) {
	for _, result := range results {
		all = append(all, result.Verdict)
	}
	return all
}

func TestVersion1KeepsThePromisesThatItWasJudgedBy(t *testing.T) {
	var got []judge.Status
	for _, result := range testkit.Must(JudgeRecord(bytes.NewReader(testkit.Must(os.ReadFile("testdata/version-1-promises.jsonl"))))) {
		got = append(got, result.Status)
	}
	testkit.Equal(t, got, []judge.Status{judge.Failed, judge.Passed, judge.Skipped})
}

func TestARecordGivesTheSameVerdictsWhenWrittenAgain(t *testing.T) {
	original := string(testkit.Must(os.ReadFile("testdata/version-1.jsonl")))
	results := testkit.Must(JudgeRecord(strings.NewReader("\ufeff" + strings.ReplaceAll(original, "\n", "\r\n\r\n"))))
	testkit.Equal(t, verdicts(testkit.Must(JudgeRecord(strings.NewReader(written(t, writeRecord, Run{Results: results}))))), verdicts(results))
	for content, want := range map[string]string{
		original[:strings.LastIndex(original, `{"stored"`)]:        "cut short",
		strings.Replace(original, `"version":1`, `"version":3`, 1): "format version 3",
		"{}\n": "not a file that --record wrote",
	} {
		_, err := JudgeRecord(strings.NewReader(content))
		testkit.Fails(t, err, want)
	}
}

func TestARecordKeepsThatItemsWereRepeated(t *testing.T) {
	results := testkit.Must(JudgeRecord(strings.NewReader(`{"format":"enstest-history","version":2}
{"scenario":{"name":"s"},"repeats_items":true}
{"entry":{"seq":1,"kind":"call","operation":"GetEvents","eventType":"ssn","issued":"3","count":2}}
{"feed":{"eventType":"ssn","due":{"from":0,"to":2}}}
{"events":{"from":0,"ids":["a","b"]}}
{"stored":["a","b","a"]}
{"end":true}`)))
	again := testkit.Must(JudgeRecord(strings.NewReader(written(t, writeRecord, Run{Results: results}))))
	testkit.Contains(t, Explain(again[0]), "duplicate-event", "list an item more than once")
}

func FuzzRecord(f *testing.F) {
	f.Add(`{"format":"enstest-history","version":1}
{"scenario":{"name":"s"},"due":{"from":0,"to":2}}
{"entry":{"seq":1,"kind":"call","operation":"GetEvents","eventType":"ssn","issued":"3","count":2}}
{"events":{"from":0,"ids":["a","b"]}}
{"stored":["a","a","c"]}
{"changed":{"id":"a","fields":["x"]}}
{"end":true}`)
	f.Fuzz(func(t *testing.T, content string) {
		results, _ := JudgeRecord(strings.NewReader(content))
		for _, result := range results {
			if result.Status == "" || strings.Contains(Explain(result), "\x1b") {
				t.Errorf("%+v", result)
			}
		}
	})
}

func TestHTMLInABrowser(t *testing.T) {
	browser := testkit.Browser(t)
	open := func(run Run) {
		path := filepath.Join(t.TempDir(), "report.html")
		testkit.Check(t, File{path, writeHTML}.Write(run))
		testkit.Check(t, chromedp.Do(browser, chromedp.Navigate("file://"+path)))
	}
	focusIs := func(seq string) {
		t.Helper()
		testkit.Await(browser, t, `document.querySelector("[open] .row.focus")?.innerText.startsWith("#`+seq+`\n")`)
	}
	run := recorded(t)
	open(run)
	focusIs("6")
	testkit.Screenshot(browser, t, "report.png")
	testkit.Await(browser, t, `!document.querySelector("img") && document.body.innerText.includes("<img src=x>") && performance.getEntriesByType("resource").length == 0`)
	testkit.Check(t, chromedp.Do(browser, chromedp.Evaluate[chromedp.Void](`document.querySelector("details").open = false`),
		chromedp.Click(chromedp.CSS("details:nth-of-type(2) summary")), chromedp.Click(chromedp.CSS("[open] li button"))))
	focusIs("3")

	long := protocol.History{}
	for i := range 100_000 {
		at := time.Duration(i) * time.Second
		long.Entries = append(long.Entries, protocol.Entry{Seq: i + 1, Kind: protocol.Called, Operation: protocol.GetMore, At: at, Done: at, Issued: 1, Wait: time.Second})
	}
	long.Entries[76_542].Broke = "early-call"
	run.Results[0].History, run.Results[0].Findings = long, nil
	open(run)
	focusIs("76543")
	testkit.Screenshot(browser, t, "report-long.png")
	testkit.Await(browser, t, `document.querySelectorAll(".row").length < 50`)
}
