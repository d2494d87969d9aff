package container_test

import (
	"strings"
	"testing"

	"github.com/testcontainers/testcontainers-go"
	"github.com/testcontainers/testcontainers-go/wait"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
	"github.com/enstest/enstest/mockserver/container"
)

func TestRunFromSource(t *testing.T) {
	testkit.NeedDocker(t)
	ctx := t.Context()
	mock, err := container.Run(ctx, container.FromSource, container.WithSetting("backlog", 7), container.WithSetting("back-off", "0s"))
	testcontainers.CleanupContainer(t, mock)
	testkit.Check(t, err)

	for _, bindings := range testkit.Must(mock.Inspect(ctx)).NetworkSettings.Ports {
		testkit.Equal(t, bindings[0].HostIP.String(), "127.0.0.1")
	}
	control := testkit.Must(mock.Control(ctx))
	if !strings.HasPrefix(control.URL(), "http://127.0.0.1:") {
		t.Fatal("the mock is not on loopback: ", control.URL())
	}
	testkit.Check(t, control.Emit(ctx, mockserver.Batch{Count: 2}))
	client := &ens.Client{Endpoint: testkit.Must(mock.URL(ctx))}
	testkit.Equal(t, len(testkit.Must(client.GetEvents(ctx, ens.GetEventsRequest{EventType: "ssn", QuantityLimit: new(99)})).Events), 9)
	testkit.Fails(t, testkit.Must(mockserver.Dial(client.Endpoint, "", nil)).Expire(ctx), "needs its token")

	testkit.Check(t, wait.ForHealthCheck().WaitUntilReady(ctx, mock))
	testkit.Equal(t, testkit.Must(mock.Inspect(ctx)).Config.User, "65532:65532")
}
