package docker

import (
	"testing"

	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/testkit"
)

func TestAnImageThatIsNotThereIsNamed(t *testing.T) {
	testkit.NeedDocker(t)
	// The name is not a valid reference, so the engine refuses it without asking any registry.
	runtime := testkit.Must(New(t.Context(), "No Such Image", nil))
	_, err := runtime.Prepare(t.Context(), launcher.Env{StateDir: t.TempDir()}, new(launcher.Tail))
	testkit.Fails(t, err, "cannot create a container of No Such Image")
}

func TestAnEngineThatCannotShareTheHostIsRefused(t *testing.T) {
	testkit.Check(t, checkEngine("unix:///var/run/docker.sock", []string{"name=seccomp,profile=default"}))
	testkit.Fails(t, checkEngine("tcp://docker:2375", nil), "on this host")
	testkit.Fails(t, checkEngine("unix:///run/user/1000/docker.sock", []string{"name=rootless"}), "not rootless")
}
