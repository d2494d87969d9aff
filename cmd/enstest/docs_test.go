//go:build unix

package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/enstest/enstest/internal/testkit"
)

func pages() map[string]string {
	all := map[string]string{}
	for _, path := range append(testkit.Must(fs.Glob(os.DirFS(root), "docs/*.md")), "README.md") {
		all[path] = string(testkit.Must(os.ReadFile(filepath.Join(root, path))))
	}
	return all
}

func blocks(page, language string) (found []string) {
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(page, -1) {
		found = append(found, match[1])
	}
	return found
}

// anchors are those that GitHub gives a page's headings.
func anchors(page string) (all []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(page, -1) {
		all = append(all, strings.ReplaceAll(regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return all
}

func TestTheLinksAndFlagsOfTheDocsExist(t *testing.T) {
	all, manual := pages(), ""
	for path, page := range all {
		manual += page
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)#?([^):]*)\)`).FindAllStringSubmatch(page, -1) {
			target := path
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(path), link[1])
			}
			if _, err := os.Stat(filepath.Join(root, target)); err != nil || link[2] != "" && !slices.Contains(anchors(all[target]), link[2]) {
				t.Errorf("%s: the link %s leads nowhere", path, link[0])
			}
		}
	}
	known := map[string]bool{"help": true}
	for _, command := range rootCommand().Commands() {
		command.Flags().VisitAll(func(flag *pflag.Flag) { known[flag.Name] = true })
	}
	for _, mention := range regexp.MustCompile("`--([a-z-]+)").FindAllStringSubmatch(manual, -1) {
		if !known[mention[1]] {
			t.Errorf("there is no flag --%s", mention[1])
		}
	}
}

// docsShell has enstest on its PATH, and a poller.py that keeps events.jsonl.
func docsShell(t *testing.T) shell {
	t.Helper()
	s := newShell(t)
	s.env = append(s.env, "PATH="+s.dir+":"+filepath.Dir(plainBinary)+":"+os.Getenv("PATH"))
	s.write("poller", "#!/bin/sh\nexec enstest fixture reference\n")
	return s
}

// script runs the commands of a page in order, against a mock started as the page says.
func (s shell) script(page string) string {
	s.Helper()
	address, script := "127.0.0.1:8080", ""
	for _, block := range blocks(page, "sh") {
		for line := range strings.Lines(strings.ReplaceAll(block, "\\\n", "")) {
			if flags, serves := strings.CutPrefix(line, "enstest serve"); serves {
				url, _ := s.serve(strings.Fields(strings.Split(flags, "#")[0]))
				address = strings.Split(url, "/")[2]
			} else if !strings.HasPrefix(line, "go ") {
				script += strings.ReplaceAll(line, "127.0.0.1:8080", address)
			}
		}
	}
	return s.finish(0, s.command("bash", "-euo", "pipefail", "-c", script))
}

func TestTheREADMEsCommandsAndOutput(t *testing.T) {
	t.Parallel()
	readme := pages()["README.md"]
	s := docsShell(t)
	s.env = append(s.env, "ENSTEST_TAGS="+testkit.Pick("", "@smoke"))
	output := s.script(readme)
	testkit.Contains(t, output, "Conforms")

	varying := regexp.MustCompile(`\s+\d\.\d{3}s|cookie \w{5}|\d{4}-\d\d-\d\dT\S+`)
	s = newShell(t, "PATH=")
	demo := varying.ReplaceAllString(s.finish(0, s.command(plainBinary, "demo")), "")
	testkit.Contains(t, demo, "Conforms:", varying.ReplaceAllString(blocks(readme, "text")[0], ""))
}

func TestTheCommandsOfTheDocs(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "curl and jq", "sh", "-c", "curl --version && jq --version")
	all := pages()
	atOnce(t, map[string]string{
		"control.md": `"conforms": true`, "endpoints.md": "calls to the endpoint", "reports.md": "Conforms", "scenarios.md": "Conforms", "explore.md": "schedules",
		"existing.md": "Conforms", "clients.md": "Conforms", "ci.md": "Conforms", "mock.md": `"MorePagesAvailable": true`,
	}, func(t *testing.T, name, want string) {
		s, page := docsShell(t), all["docs/"+name]
		if name == "clients.md" || name == "ci.md" { // these run the whole suite
			s.env = append(s.env, "ENSTEST_TAGS="+testkit.Pick("", "@smoke"))
		}
		if strings.Contains(page, "python3 ") {
			testkit.Need(t, "Python and SQLite", "sh", "-c", "python3 --version && sqlite3 --version")
			testkit.Check(t, os.Symlink(filepath.Join(root, "fixtures"), filepath.Join(s.dir, "fixtures")))
		}
		for _, feature := range blocks(page, "gherkin") {
			s.write("my.feature", feature)
		}
		testkit.Contains(t, s.script(strings.ReplaceAll(page, "--time 5m", "--time 2s")), want)
		if name == "existing.md" {
			s.write("enstest.yaml", blocks(page, "yaml")[0])
			s.run(0, "client", "--tags", "@contract")
		}
	})
}

func TestTheConfigFilesOfTheDocs(t *testing.T) {
	s := docsShell(t)
	s.write("enstest.yaml", blocks(pages()["docs/mock.md"], "yaml")[0])
	s.write("orders.jsonl", blocks(pages()["docs/mock.md"], "jsonl")[0])
	url, stop := s.serve("--events", "orders.jsonl")
	s.run(0, "health", "--addr", strings.Split(url, "/")[2])
	stop()
	s.run(1, "health", "--addr", strings.Split(url, "/")[2])

	s.write("mine.yaml", blocks(pages()["docs/bindings.md"], "yaml")[0])
	s.run(0, "binding", "mine.yaml")

	s.write("enstest.yaml", blocks(pages()["docs/ci.md"], "yaml")[0])
	s.run(0, "client", "--tags", "@smoke")
	testkit.Contains(t, s.read("ens.xml"), `failures="0"`)
}

func TestTheGoInTheDocsIsFromTestedExamples(t *testing.T) {
	var source string
	for _, path := range append(testkit.Must(filepath.Glob(root+"/fixtures/examples/*/*.go")), root+"/mockserver/container/container_test.go") {
		source += string(testkit.Must(os.ReadFile(path)))
	}
	for path, page := range pages() {
		for _, block := range blocks(page, "go") {
			for line := range strings.Lines(block) {
				if !strings.Contains(source, strings.TrimSpace(line)) {
					t.Errorf("%s: no example has the line %s", path, line)
				}
			}
		}
	}
}
