//go:build unix

package main

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/enstest/enstest/fixtures/clients"
	"github.com/enstest/enstest/internal/launcher/docker"
	"github.com/enstest/enstest/internal/testkit"
)

func dockerCommand(t *testing.T, env []string, args ...string) string {
	t.Helper()
	command := exec.Command("docker", args...) //nolint:noctx // it also runs during clean-up
	command.Env = append(os.Environ(), env...)
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return strings.TrimSpace(string(output))
}

// buildImage builds the project's image, which has the fixtures too.
func buildImage(t *testing.T) string {
	t.Helper()
	testkit.NeedDocker(t)
	image := "enstest-test-" + strings.ToLower(rand.Text())
	testkit.Must(exec.CommandContext(t.Context(), filepath.Join(root, "scripts/image"), image).Output())
	t.Cleanup(func() { dockerCommand(t, nil, "rmi", image) })
	return image
}

func TestClientsInContainers(t *testing.T) {
	image := buildImage(t)
	testkit.Contains(t, newShell(t).run(0, "client", "--overlap", suiteOr("@deploys"), "--image", image, "--", "fixture", "reference"), "1 second-copy")
	testkit.Contains(t, newShell(t).run(2, "client", hasty, "--delivered-from", "stdout", "--image", image, "--", "fixture", "noisy"), "no event came by stdout")
	faulty := ofKind(clients.All, "faulty")
	// Limiting the files of the image's user takes a capability that CI may lack.
	delete(faulty, "swallows-write-error")
	delete(faulty, "retries-from-memory")
	atOnce(t, sampleOf(faulty), func(t *testing.T, name string, client clients.Client) {
		output := newShell(t).run(1, "client", hasty, aimedAt(client), "--image", image, "--", "fixture", name)
		testkit.Contains(t, output, ")\n  "+client.Rule+": ")
	})
	testkit.Contains(t, newShell(t).run(2, "client", "--image", image, "--", "fixture", "absent"), "never called", `| enstest: unknown fixture "absent"`)
	testkit.Equal(t, dockerCommand(t, nil, "ps", "--all", "--quiet", "--filter", "label="+docker.Label+"="+image), "")
}

func TestAnInterruptStopsAPull(t *testing.T) {
	testkit.NeedDocker(t)
	pulling, release := make(chan struct{}, 1), make(chan struct{})
	registry := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		select {
		case pulling <- struct{}{}:
		default:
		}
		<-release
	}))
	defer registry.Close()
	defer close(release)
	s := newShell(t)
	harness := s.command(binary, "client", "--image", registry.Listener.Addr().String()+"/poller")
	testkit.Check(t, harness.Start())
	ended := make(chan error, 1)
	go func() { ended <- harness.Wait() }()
	select {
	case <-pulling:
	case err := <-ended:
		t.Fatal("no pull began: ", err)
	}
	testkit.Check(t, harness.Process.Signal(os.Interrupt))
	testkit.Fails(t, <-ended, "exit status 2")
	s.leftNothing()
}

func TestNoDockerIsAClearMessage(t *testing.T) {
	testkit.NeedDocker(t)
	testkit.Need(t, "a mount namespace, to hide the engine's socket in", "unshare", "--mount", "true")
	s := newShell(t, "DOCKER_HOST=", "HOME="+t.TempDir())
	testkit.Contains(t, s.finish(2, s.command("unshare", "--mount", "sh", "-c", `mount -t tmpfs none /run && exec "$0" client --image any`, binary)),
		"--image needs a running Docker engine")
}

func TestTheComposeExample(t *testing.T) {
	image := buildImage(t)
	testkit.Need(t, "Compose", "docker-compose", "version")
	compose := func(args ...string) string {
		command := exec.Command("docker-compose", append([]string{"-p", image, "-f", filepath.Join(root, "fixtures/examples/compose.yaml")}, args...)...) //nolint:noctx // as above
		command.Env, command.Stderr = append(os.Environ(), "MOCK_IMAGE="+image, "MOCK_PORT=0", "ENSTEST_CONTROL_TOKEN=key"), t.Output()
		return strings.TrimSpace(string(testkit.Must(command.Output())))
	}
	t.Cleanup(func() { compose("down") })
	compose("up", "-d")
	newShell(t).run(0, "endpoint", "--tags", "@arrivals", "--control-token", "key", "--control", "http://"+compose("port", "ens", "8080"), "http://"+compose("port", "ens", "8080")+"/ens")
}
