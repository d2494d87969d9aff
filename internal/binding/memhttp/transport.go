// Package memhttp carries HTTP to a handler with no socket and no goroutine, so it works in virtual time.
package memhttp

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing/iotest"
)

var errReset = errors.New("connection reset by peer")

// Transport is an [http.RoundTripper] that calls Handler as if from the same host.
type Transport struct{ Handler http.Handler }

// RoundTrip implements [http.RoundTripper].
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	incoming := request.Clone(request.Context())
	incoming.RemoteAddr = "127.0.0.1:0"
	if incoming.Body == nil {
		incoming.Body = http.NoBody
	}
	defer incoming.Body.Close()
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	recorder := httptest.NewRecorder()
	aborted := t.serve(recorder, incoming)
	if err := request.Context().Err(); err != nil {
		return nil, err
	}
	if aborted && !recorder.Flushed {
		return nil, errReset
	}
	response := recorder.Result()
	response.Request = request
	if aborted {
		response.Body = io.NopCloser(io.MultiReader(response.Body, iotest.ErrReader(io.ErrUnexpectedEOF)))
	}
	return response, nil
}

func (t Transport) serve(w http.ResponseWriter, r *http.Request) (aborted bool) {
	defer func() {
		reason := recover()
		if err, _ := reason.(error); errors.Is(err, http.ErrAbortHandler) {
			aborted = true
		} else if reason != nil {
			panic(reason)
		}
	}()
	t.Handler.ServeHTTP(w, r)
	return false
}
