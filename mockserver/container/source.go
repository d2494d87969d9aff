package container

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/testcontainers/testcontainers-go"
)

// FromSource is the image name that has [Run] build the version of enstest that your go.mod selects.
// It needs the go command, and no registry.
const FromSource = ""

// sourceFolder looks past a vendor folder, which has neither the command nor the Dockerfile.
func sourceFolder(ctx context.Context) (string, error) {
	var complaint strings.Builder
	list := exec.CommandContext(ctx, "go", "list", "-mod=readonly", "-f", "{{.Module.Dir}}", "github.com/enstest/enstest/mockserver/container")
	list.Stderr = &complaint
	folder, err := list.Output()
	if err != nil {
		return "", fmt.Errorf("find the source of enstest with `go list`: %w\n%s", err, &complaint)
	}
	return strings.TrimSpace(string(folder)), nil
}

func buildFromSource(ctx context.Context) (_ testcontainers.ContainerCustomizer, cleanUp func(), err error) {
	root, err := sourceFolder(ctx)
	if err != nil {
		return nil, nil, err
	}
	dockerfile, err := os.ReadFile(filepath.Join(root, "Dockerfile"))
	if err != nil {
		return nil, nil, err
	}
	folder, err := os.MkdirTemp("", "enstest-image-")
	if err != nil {
		return nil, nil, err
	}
	cleanUp = func() { _ = os.RemoveAll(folder) } // a leftover in the temporary folder is not worth failing a test for
	build := exec.CommandContext(ctx, "go", "build", "-mod=readonly", "-ldflags=-s -w", "-o", filepath.Join(folder, "enstest"), "./cmd/enstest")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOWORK=off")
	output, err := build.CombinedOutput()
	if err == nil {
		err = os.WriteFile(filepath.Join(folder, "Dockerfile"), dockerfile, 0o600)
	}
	if err != nil {
		cleanUp()
		return nil, nil, fmt.Errorf("build enstest: %w\n%s", err, output)
	}
	return testcontainers.WithDockerfile(testcontainers.FromDockerfile{Context: folder}), cleanUp, nil
}
