// Package container is a Testcontainers module for the mock.
package container

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/enstest/enstest/mockserver"
)

const (
	port          = "8080/tcp"
	tokenVariable = "ENSTEST_CONTROL_TOKEN"
)

// Container is a running mock.
type Container struct {
	testcontainers.Container
	controlToken string
}

// Run starts the mock from an image that scripts/image built. With the image [FromSource], it builds one first.
func Run(ctx context.Context, image string, options ...testcontainers.ContainerCustomizer) (*Container, error) {
	c := &Container{}
	all := []testcontainers.ContainerCustomizer{
		testcontainers.WithExposedPorts(port),
		testcontainers.WithEnv(map[string]string{tokenVariable: rand.Text()}),
		testcontainers.WithWaitStrategy(wait.ForHTTP("/healthz").WithPort(port).WithPollInterval(20 * time.Millisecond)),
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
	address, err := c.PortEndpoint(ctx, port, "http")
	if err != nil {
		return nil, err
	}
	return mockserver.Dial(address, c.controlToken, nil)
}
