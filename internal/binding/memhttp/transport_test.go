package memhttp

import (
	"io"
	"net/http"
	"testing"

	"github.com/enstest/enstest/internal/testkit"
)

func TestAnAbortedReplyIsAResetOrACutBody(t *testing.T) {
	for path, want := range map[string]string{"/early": "connection reset", "/late": "unexpected EOF"} {
		client := http.Client{Transport: Transport{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/late" {
				w.(http.Flusher).Flush()
			}
			panic(http.ErrAbortHandler)
		})}}
		response, err := client.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost"+path, nil)))
		if err == nil {
			_, err = io.ReadAll(response.Body)
			testkit.Check(t, response.Body.Close())
		}
		testkit.Fails(t, err, want)
	}
}

func TestHeadersComeBeforeABodyThatStalls(t *testing.T) {
	left := make(chan struct{})
	client := http.Client{Transport: Transport{http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
		close(left)
	})}}
	response, err := client.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost", nil)))
	testkit.Check(t, err)
	testkit.Equal(t, response.StatusCode, http.StatusOK)
	testkit.Check(t, response.Body.Close())
	<-left
}
