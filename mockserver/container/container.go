// Package container is a Testcontainers module for the mock.
package container

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/network"
	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/mockserver"
)

const (
	port          = "8080/tcp"
	tokenVariable = "ENSTEST_CONTROL_TOKEN"
	loopback      = "127.0.0.1"
)

// Container is a running mock.
type Container struct {
	testcontainers.Container
	controlToken string
	onLoopback   bool
}

// Run starts the mock from an image that scripts/image built. With the image [FromSource], it builds one first.
func Run(ctx context.Context, image string, options ...testcontainers.ContainerCustomizer) (*Container, error) {
	local, err := engineIsLocal()
	if err != nil {
		return nil, fmt.Errorf("run enstest: %w", err)
	}
	c := &Container{onLoopback: local}
	all := []testcontainers.ContainerCustomizer{
		testcontainers.WithExposedPorts(port),
		testcontainers.WithEnv(map[string]string{tokenVariable: rand.Text()}),
		testcontainers.WithWaitStrategy(wait.ForLog(binding.Path + "\n").WithPollInterval(20 * time.Millisecond)), // printed once it answers
	}
	if local {
		all = append(all, testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.PortBindings = network.PortMap{network.MustParsePort(port): {{HostIP: netip.MustParseAddr(loopback)}}}
		}))
	}
	if image == FromSource {
		build, cleanUp, err := buildFromSource(ctx)
		if err != nil {
			return nil, err
		}
		defer cleanUp()
		all = append(all, build)
	}
	all = append(append(all, options...), testcontainers.CustomizeRequestOption(func(request *testcontainers.GenericContainerRequest) error {
		c.controlToken = request.Env[tokenVariable]
		return nil
	}))
	started, err := testcontainers.Run(ctx, image, all...)
	if started == nil {
		return nil, fmt.Errorf("run enstest: %w", err)
	}
	if c.Container = started; err != nil {
		return c, fmt.Errorf("run enstest: %w", err) // the caller still has a container to terminate
	}
	return c, nil
}

// engineIsLocal decides whether the port stays on loopback. Left to itself, testcontainers-go publishes it to every
// network and, where it sees /.dockerenv, may take the default gateway for the engine's host.
func engineIsLocal() (bool, error) {
	provider, err := testcontainers.NewDockerProvider()
	if err != nil {
		return false, err
	}
	scheme, _, _ := strings.Cut(provider.Client().DaemonHost(), ":")
	return (scheme == "unix" || scheme == "npipe") && os.Getenv("TESTCONTAINERS_HOST_OVERRIDE") == "", provider.Close()
}

// WithSetting sets any flag of `enstest serve`, as in WithSetting("back-off", "50ms").
func WithSetting(name string, value any) testcontainers.CustomizeRequestOption {
	return testcontainers.WithEnv(map[string]string{"ENSTEST_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_")): fmt.Sprint(value)})
}

// URL returns the endpoint, as this host reaches it.
func (c *Container) URL(ctx context.Context) (string, error) {
	control, err := c.Control(ctx)
	if err != nil {
		return "", err
	}
	return control.URL(), nil
}

// Control returns the control of the mock's first account.
func (c *Container) Control(ctx context.Context) (*mockserver.Control, error) {
	mapped, err := c.MappedPort(ctx, port)
	host := loopback
	if err == nil && !c.onLoopback {
		host, err = c.Host(ctx)
	}
	if err != nil {
		return nil, err
	}
	return mockserver.Dial("http://"+net.JoinHostPort(host, mapped.Port()), c.controlToken, nil)
}
