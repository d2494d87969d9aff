// Package docker runs a client that is a container.
package docker

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/moby/moby/api/pkg/stdcopy"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
	"github.com/testcontainers/testcontainers-go"
	tclog "github.com/testcontainers/testcontainers-go/log"

	"github.com/enstest/enstest/internal/launcher"
)

// Label marks the containers that the harness makes.
const Label = "enstest.client"

const stateDir = "/ens-state"

// Runtime is a [launcher.Runtime] for an image.
type Runtime struct {
	image  string
	args   []string
	engine *testcontainers.DockerClient
	// inVM is set for Docker Desktop, whose "host" network is not this host's.
	inVM bool
}

// New connects to the Docker engine. The arguments, if any, replace the image's command.
func New(ctx context.Context, image string, args []string) (_ *Runtime, err error) {
	const needsDocker = "--image needs a running Docker engine, and none answers. Start one, or set DOCKER_HOST"
	defer func() {
		if reason := recover(); reason != nil { // how testcontainers-go says that it found no socket
			err = fmt.Errorf("%s (%v)", needsDocker, reason)
		}
	}()
	tclog.SetDefault(tclog.NewNoopLogger()) // it has five lines for each container
	engine, err := testcontainers.NewDockerClientWithOpts(ctx)
	if err != nil {
		return nil, fmt.Errorf("%s (%w)", needsDocker, err)
	}
	about, err := engine.Info(ctx, client.InfoOptions{})
	if err != nil {
		return nil, fmt.Errorf("%s (%w)", needsDocker, err)
	}
	if err := checkEngine(engine.DaemonHost(), about.Info.SecurityOptions); err != nil {
		return nil, err
	}
	return &Runtime{image, args, engine, strings.Contains(about.Info.OperatingSystem, "Docker Desktop")}, nil
}

// checkEngine refuses one whose containers cannot share this host's loopback and folders.
func checkEngine(host string, security []string) error {
	address, _ := url.Parse(host) // the engine has answered there
	local := address != nil && (address.Scheme == "unix" || address.Scheme == "npipe" || address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback())
	if !local || slices.Contains(security, "name=rootless") || slices.Contains(security, "name=selinux") {
		return errors.New("--image needs a Docker engine on this host that is not rootless and sets no SELinux labels, since the client shares the host's loopback and a folder. " +
			"Run enstest inside the image instead")
	}
	return nil
}

type program struct {
	engine    *testcontainers.DockerClient
	container *testcontainers.DockerContainer
	stderr    io.Writer
}

// Prepare creates the container. It shares the host's network, so the tap can stay on loopback.
func (r *Runtime) Prepare(ctx context.Context, env launcher.Env, stderr *launcher.Tail) (launcher.Program, error) {
	hostDir := env.StateDir
	if err := os.Chmod(hostDir, 0o777); err != nil { // its parent keeps other users of the host out
		return nil, err
	}
	if env.StateDir = stateDir; r.inVM {
		env.Endpoint = strings.Replace(env.Endpoint, "127.0.0.1", "host.docker.internal", 1)
		env.More = maps.Clone(env.More)
		for name, value := range env.More {
			if !strings.EqualFold(name, "no_proxy") {
				env.More[name] = strings.Replace(value, "127.0.0.1", "host.docker.internal", 1)
			}
		}
	}
	// Creation is seen through an interrupt, or the container's id would be lost and the container left behind. But it
	// begins by pulling an image that is absent, which can take any time.
	if _, absent := r.engine.ImageInspect(ctx, r.image); absent == nil {
		ctx = context.WithoutCancel(ctx)
	}
	created, err := testcontainers.Run(ctx, r.image,
		testcontainers.WithNoStart(), testcontainers.WithEnv(env.Variables()), testcontainers.WithCmd(launcher.Expand(r.args, env.Variables())...),
		testcontainers.WithLabels(map[string]string{Label: r.image}),
		testcontainers.WithConfigModifier(func(config *container.Config) {
			if os.Getuid() > 0 { // or this user could not read and remove what the client writes
				config.User = fmt.Sprintf("%d:%d", os.Getuid(), os.Getgid())
			}
		}),
		testcontainers.WithHostConfigModifier(func(host *container.HostConfig) {
			host.Init = new(true) // a client that is process 1 would ignore SIGTERM
			host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeBind, Source: hostDir, Target: stateDir})
			if env.TrustDir != "" {
				host.Mounts = append(host.Mounts, mount.Mount{Type: mount.TypeBind, Source: env.TrustDir, Target: env.TrustDir, ReadOnly: true})
			}
			host.LogConfig = container.LogConfig{Type: "json-file", Config: map[string]string{"max-size": "1m", "max-file": "2"}}
			if !r.inVM {
				host.NetworkMode = "host"
			}
		}))
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot create a container of %s: %w", r.image, err), testcontainers.TerminateContainer(created))
	}
	return &program{r.engine, created, stderr}, nil
}

func (p *program) Close() error {
	return p.container.Terminate(context.Background(), testcontainers.StopTimeout(time.Duration(0)))
}

func (p *program) Start(ctx context.Context, collect func(io.Reader)) (*launcher.Process, error) {
	ctx, id, started := context.WithoutCancel(ctx), p.container.ID, time.Now()
	collected, err := p.attach(ctx, collect)
	if err != nil {
		return nil, err
	}
	if _, err := p.engine.ContainerStart(ctx, id, client.ContainerStartOptions{}); err != nil {
		return nil, err
	}
	signal := func(name string) {
		_, _ = p.engine.ContainerKill(ctx, id, client.ContainerKillOptions{Signal: name}) // it may be gone already
	}
	first := p.firstProcess(ctx)
	gone := make(chan error, 1)
	go func() {
		var err error
		waiting := p.engine.ContainerWait(ctx, id, client.ContainerWaitOptions{Condition: container.WaitConditionNotRunning})
		select {
		case err = <-waiting.Error:
		case result := <-waiting.Result:
			if result.StatusCode != 0 {
				err = fmt.Errorf("exit status %d", result.StatusCode)
			}
		}
		collected()
		p.copyLogs(ctx, started, collect == nil)
		gone <- err
	}()
	var members func() []int
	if first != nil {
		members = func() []int { return p.members(ctx) }
	}
	return &launcher.Process{
		Gone: gone, Members: members,
		Terminate: func() { signal("TERM") },
		Kill: func() {
			if first == nil || first.Kill() != nil {
				signal("KILL")
			}
		},
	}, nil
}

// attach passes on the standard output of the next run. The log would not do, since it drops old lines.
func (p *program) attach(ctx context.Context, collect func(io.Reader)) (wait func(), err error) {
	if collect == nil {
		return func() {}, nil
	}
	attached, err := p.engine.ContainerAttach(ctx, p.container.ID, client.ContainerAttachOptions{Stream: true, Stdout: true})
	if err != nil {
		return nil, err
	}
	printed, stdout := io.Pipe()
	var copying sync.WaitGroup
	copying.Go(func() { collect(printed) })
	copying.Go(func() {
		defer attached.Close()
		_, err := stdcopy.StdCopy(stdout, io.Discard, attached.Reader)
		stdout.CloseWithError(err)
	})
	return copying.Wait, nil
}

// firstProcess returns the container's process 1 if it runs on this kernel. A kill through the engine takes longer than
// the gaps that crash scenarios aim at.
func (p *program) firstProcess(ctx context.Context) *os.Process {
	inspected, err := p.engine.ContainerInspect(ctx, p.container.ID, client.ContainerInspectOptions{})
	if err != nil || inspected.Container.State.Pid == 0 {
		return nil
	}
	// The handle is taken before the check, so it cannot come to mean another process.
	process, err := os.FindProcess(inspected.Container.State.Pid)
	groups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", inspected.Container.State.Pid))
	if err != nil || !strings.Contains(string(groups), p.container.ID) {
		return nil
	}
	return process
}

// members lists none for a container that has stopped.
func (p *program) members(ctx context.Context) (pids []int) {
	listed, _ := p.engine.ContainerTop(ctx, p.container.ID, client.ContainerTopOptions{})
	for _, row := range listed.Processes {
		if pid, err := strconv.Atoi(row[max(slices.Index(listed.Titles, "PID"), 0)]); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

func (p *program) copyLogs(ctx context.Context, since time.Time, withStdout bool) {
	logs, err := p.engine.ContainerLogs(ctx, p.container.ID, client.ContainerLogsOptions{ShowStdout: withStdout, ShowStderr: true, Tail: "200", Since: since.Format(time.RFC3339Nano)})
	if err == nil { // the verdict does not rest on them
		defer logs.Close()
		_, _ = stdcopy.StdCopy(p.stderr, p.stderr, logs)
	}
}
