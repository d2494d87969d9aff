// Package memhttp carries HTTP to a handler with no socket, so it works in virtual time.
package memhttp

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
)

var errReset = errors.New("connection reset by peer")

// Transport is an [http.RoundTripper] that calls Handler as if from the same host.
type Transport struct{ Handler http.Handler }

// RoundTrip implements [http.RoundTripper]. It returns when the handler flushes or ends.
func (t Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx, hangUp := context.WithCancel(request.Context())
	incoming := request.Clone(ctx)
	incoming.RemoteAddr = "127.0.0.1:0"
	if incoming.Body == nil {
		incoming.Body = http.NoBody
	}
	e := &exchange{ResponseRecorder: httptest.NewRecorder(), headers: make(chan *http.Response, 1), ended: make(chan struct{}), hangUp: hangUp}
	go e.serve(t.Handler, incoming)
	response := <-e.headers
	if err := ctx.Err(); err != nil || response == nil {
		_ = e.Close()
		return nil, cmp.Or(err, errReset)
	}
	response.Request, response.Body = request, e
	return response, nil
}

// An exchange is what the handler writes to, and the body that the client reads.
type exchange struct {
	*httptest.ResponseRecorder
	// headers gets nil if the handler aborts before it has sent any.
	headers chan *http.Response
	ended   chan struct{}
	hangUp  func()
	aborted bool
}

func (e *exchange) serve(handler http.Handler, r *http.Request) {
	defer func() {
		reason := recover()
		if err, _ := reason.(error); reason != nil && !errors.Is(err, http.ErrAbortHandler) {
			panic(reason)
		}
		e.aborted = reason != nil
		_ = r.Body.Close()
		close(e.ended)
		close(e.headers)
	}()
	if r.Context().Err() == nil {
		handler.ServeHTTP(e, r)
		e.Flush()
	}
}

// Flush sends the headers. The body follows when the handler ends.
func (e *exchange) Flush() {
	if !e.Flushed {
		e.ResponseRecorder.Flush()
		e.headers <- e.Result()
	}
}

func (e *exchange) Read(buffer []byte) (int, error) {
	<-e.ended
	n, err := e.Body.Read(buffer)
	if err != nil && e.aborted {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}

func (e *exchange) Close() error {
	e.hangUp()
	<-e.ended // nothing may outlive a bubble of virtual time
	return nil
}
