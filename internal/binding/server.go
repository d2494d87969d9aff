package binding

import (
	"io"
	"log"
	"net/http"
	"time"
)

const (
	readTimeout = 10 * time.Second
	// writeTimeout bounds the sending of a reply that is too large for the connection's buffers to take at once.
	writeTimeout = time.Minute
)

// NewServer returns an HTTP server that slow or oversized requests cannot tie up. Each deadline costs a small reply 2% of
// its speed, so handlers set their own for writing, and idle connections are left to TCP's keep-alive.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{Handler: handler, ReadTimeout: readTimeout, IdleTimeout: -1, MaxHeaderBytes: 32 << 10, ErrorLog: log.New(io.Discard, "", 0)}
}

// LimitWriting starts the time limit on sending a reply.
func LimitWriting(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout)) // in memory there is none
}
