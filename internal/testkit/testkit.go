// Package testkit holds what the project's own tests share.
package testkit

import (
	"context"
	"flag"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite expected output and generated docs")

// Need skips the test unless the command succeeds. With REQUIRE_ALL_TESTS set, as in CI, it fails the test instead.
func Need(tb testing.TB, what string, command ...string) {
	tb.Helper()
	if err := exec.CommandContext(tb.Context(), command[0], command[1:]...).Run(); err != nil {
		if os.Getenv("REQUIRE_ALL_TESTS") != "" {
			tb.Fatalf("needs %s: %v", what, err)
		}
		tb.Skipf("needs %s: %v", what, err)
	}
}

// Pick returns all with REQUIRE_ALL_TESTS set. Otherwise the sample keeps a run short enough to make before each commit.
func Pick[T any](all, sample T) T {
	if os.Getenv("REQUIRE_ALL_TESTS") != "" {
		return all
	}
	return sample
}

// NeedDocker also turns off Ryuk, whose image would have to be pulled. Tests clean up for themselves.
func NeedDocker(tb testing.TB) {
	tb.Helper()
	Need(tb, "a Docker engine", "docker", "info")
	tb.Setenv("TESTCONTAINERS_RYUK_DISABLED", "true")
}

// Check ends the test on an error.
func Check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// Must is for set-up that cannot fail unless the test itself is broken.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Contains fails the test for each part that the text lacks.
func Contains(tb testing.TB, text string, parts ...string) {
	tb.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

// Fails fails the test unless err has each part in its message.
func Fails(tb testing.TB, err error, parts ...string) {
	tb.Helper()
	if err == nil {
		tb.Errorf("no error, want one with %q", parts)
		return
	}
	Contains(tb, err.Error(), parts...)
}

// Equal fails the test with a diff unless the values are equal.
func Equal[T any](tb testing.TB, got, want T) {
	tb.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		tb.Errorf("(-want +got)\n%s", diff)
	}
}

// Golden compares text with a file, which -update rewrites.
func Golden(tb testing.TB, path, got string) {
	tb.Helper()
	if *update {
		Check(tb, os.WriteFile(path, []byte(got), 0o600))
	}
	Equal(tb, got, string(Must(os.ReadFile(path))))
}

// Browser returns a context with a headless Chromium.
func Browser(tb testing.TB) context.Context {
	tb.Helper()
	Need(tb, "Chromium", "chromium", "--version")
	ctx, expire := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath("chromium"), chromedp.NoSandbox, chromedp.WindowSize(1280, 940), chromedp.WSURLReadTimeout(2*time.Minute))...)
	ctx, closeTab := chromedp.NewContext(ctx)
	tb.Cleanup(func() { closeTab(); stopBrowser(); expire() })
	return ctx
}

// Await waits until a script is true in the page.
func Await(ctx context.Context, tb testing.TB, script string) {
	tb.Helper()
	if _, err := chromedp.Run(ctx, chromedp.Poll[any](script)); err != nil {
		page, _ := chromedp.Run(ctx, chromedp.Evaluate[string]("document.body.innerText"))
		tb.Fatalf("%s: %v\n%s", script, err, page)
	}
}

// Screenshot saves the page in the folder that SCREENSHOTS names, if any.
func Screenshot(ctx context.Context, tb testing.TB, name string) {
	tb.Helper()
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		Check(tb, os.WriteFile(folder+"/"+name, Must(chromedp.Run(ctx, chromedp.CaptureScreenshot())), 0o600))
	}
}
