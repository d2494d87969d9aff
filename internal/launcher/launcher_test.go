package launcher

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/clock"
	"github.com/enstest/enstest/internal/judge/ledger"
	"github.com/enstest/enstest/internal/testkit"
)

func TestTheTailIsShortPrintableAndFreeOfSecrets(t *testing.T) {
	var tail Tail
	tail.Hide(settings(`PGPASSWORD=hunter2 psql "postgres://app:hunter2@db"`)...)
	fmt.Fprint(&tail, strings.Repeat("noise\n", 10_000), "+ PGPASSWORD=hunter2 psql postgres://app:hunter2@db\r\n\n\x1b[31m")
	lines := tail.Lines()
	testkit.Equal(t, len(lines), tailLines)
	testkit.Equal(t, lines[tailLines-2:], []string{"+ … psql …", `\x1b[31m`})
}

func TestOnlyTheContractsVariablesExpand(t *testing.T) {
	variables := Env{Endpoint: "e", Tokens: []string{"a", "b"}}.Variables()
	testkit.Equal(t, Expand([]string{"${ENS_ENDPOINT}?mode=fast", "${ENS_TOKENS} ${HOME} $ENS_TOKEN"}, variables), []string{"e?mode=fast", "a b ${HOME} $ENS_TOKEN"})
}

func TestAKilledFunctionCanNeitherCallNorStore(t *testing.T) {
	late := make(chan error, 2)
	session := testkit.Must(Function{Run: func(ctx context.Context, env Env) error {
		<-ctx.Done()
		_, err := (&ens.Client{Endpoint: env.Endpoint, HTTPClient: env.HTTPClient}).IsEventTypeSupported(context.Background(), "ssn")
		late <- err
		late <- env.Store.Commit(ctx, []ens.Event{{ID: "a"}}, ens.Checkpoint{})
		return nil
	}}.Open(t.Context(), Env{}, nil, clock.New()))
	testkit.Must(session.Start(t.Context())).Kill()
	testkit.Fails(t, <-late, "killed")
	testkit.Fails(t, <-late, "killed")
}

func TestASlowLookHoldsUpNoReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		looks, began := new(atomic.Int32), time.Now()
		aim := briefly(func() { looks.Add(1); time.Sleep(time.Minute) })
		aim()
		aim()
		testkit.Equal(t, time.Since(began) < time.Second, true)
		testkit.Equal(t, looks.Load(), 1)
		time.Sleep(time.Minute)
	})
}

func TestAWebhookThatRefusedNothingSaysSo(t *testing.T) {
	var box outbox
	testkit.Fails(t, box.refuse()(), "nothing was posted")
	mend, reply := box.refuse(), httptest.NewRecorder()
	box.ServeHTTP(reply, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader("{}")))
	testkit.Equal(t, reply.Code, http.StatusInternalServerError)
	testkit.Check(t, mend())
}

func TestOutputThatPassesTheLimitInMidLineIsRefused(t *testing.T) {
	line := strings.Repeat("x", 99_999) + "\n"
	var stdout []io.Reader
	for range ledger.MaxBytes/len(line) + 2 {
		stdout = append(stdout, strings.NewReader(line))
	}
	box := outbox{lines: make([]byte, 0, ledger.MaxBytes)}
	box.collect(io.MultiReader(stdout...))
	_, err := box.read()
	testkit.Fails(t, err, "limit of 256 MiB")
}
