package report

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"

	"github.com/enstest/enstest/internal/judge"
	"github.com/enstest/enstest/internal/suite"
	"github.com/enstest/enstest/internal/words"
)

var (
	commandData     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	commandProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// annotation keeps within the 4096 characters that GitHub shows, and keeps the last line, which says how to repeat the failure.
func annotation(result suite.Result) string {
	told := Explain(result)
	if len(told) > 4000 {
		return words.Clip(told, 3500) + "\n" + words.Clip(repeatLine(result), 500)
	}
	return told
}

// GitHub prints annotations and adds a step summary, when run by GitHub Actions.
func GitHub(out io.Writer, run Run) error {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return nil
	}
	var rows string
	for _, result := range run.Results {
		if result.Status == judge.Passed {
			continue
		}
		rows += fmt.Sprintf("| %s | %s | %s |\n", result.Status, markdown(result.Name), markdown(headline(result)))
		if result.Status == judge.Failed || result.Status == judge.Inconclusive {
			place := ""
			if !strings.HasPrefix(result.Path, suite.Builtin+"/") {
				place = fmt.Sprintf("file=%s,line=%d,", commandProperty.Replace(result.Path), result.Line)
			}
			fmt.Fprintf(out, "::error %stitle=%s::%s\n", place, commandProperty.Replace(defuse(result.Name)), commandData.Replace(defuse(annotation(result))))
		}
	}
	path := os.Getenv("GITHUB_STEP_SUMMARY")
	if path == "" {
		return nil
	}
	if rows != "" {
		rows = "| Status | Scenario | Why |\n|---|---|---|\n" + rows
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	// Indented lines are a code block, in which a store's field names stay text.
	_, err = fmt.Fprintf(file, "### %s\n\n%s\n\n%s\n%s\n", run.Title, run.Summary(), indent(indent(run.Checked())), rows)
	return errors.Join(err, file.Close())
}

// markdown escapes all that could be markup.
func markdown(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r < unicode.MaxASCII && r != '-' && r != ',' && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
