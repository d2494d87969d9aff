package wire

import (
	"io"
	"log"
	"net/http"
	"time"
)

// NewServer returns an HTTP server that slow or oversized requests cannot tie up.
func NewServer(handler http.Handler) *http.Server {
	return &http.Server{
		Handler:        handler,
		ReadTimeout:    10 * time.Second,
		WriteTimeout:   2 * time.Minute, // outlasts a call that is left unanswered on purpose
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 32 << 10,
		ErrorLog:       log.New(io.Discard, "", 0),
	}
}
