package binding

import (
	"bytes"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

// Response is an encoded answer to a Request. Send it once.
type Response struct {
	body        []byte
	status      int
	contentType []string
	header      http.Header
	// fault, if set, adds the headers that the built-in bindings send with it.
	fault protocol.Error
}

var replies = sync.Pool{New: func() any { return new(Response) }}

func newResponse(status int, contentType []string) *Response {
	reply := replies.Get().(*Response)
	*reply = Response{body: reply.body[:0], status: status, contentType: contentType}
	return reply
}

// JSON returns a response whose body write appends to a buffer.
func JSON(status int, header http.Header, write func([]byte) []byte) *Response {
	response := newResponse(status, jsonType)
	response.header, response.body = header, write(response.body)
	return response
}

// Shared header values spare an allocation on every reply.
var jsonType, soapType = []string{"application/json"}, []string{soap.ContentType}

// Send writes the reply. Write errors are dropped here: a client that has gone needs no answer.
func (r *Response) Send(w http.ResponseWriter) {
	defer replies.Put(r)
	const buffered = 2048 // net/http states the length of a body up to this size by itself, and more cheaply
	r.writeHeader(w, len(r.body) <= buffered)
	_, _ = w.Write(r.body) //nolint:gosec // it is encoded JSON or XML, and says so
}

// SendHalf writes half the reply, and leaves the caller to drop the connection.
func (r *Response) SendHalf(w http.ResponseWriter) {
	r.writeHeader(w, false)
	flush(w, r.body[:len(r.body)/2])
}

// SendInPieces pauses in mid-reply and inside the first few characters that take several bytes, as a network may.
func (r *Response) SendInPieces(w http.ResponseWriter) {
	const pieces, gap = 4, 4 * time.Millisecond
	r.writeHeader(w, false)
	rest := r.body
	for range pieces {
		cut := bytes.IndexFunc(rest, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError }) + 1
		if cut == 0 {
			cut = len(rest) / 2
		}
		flush(w, rest[:cut])
		rest = rest[cut:]
		time.Sleep(gap)
	}
	flush(w, rest)
}

func flush(w http.ResponseWriter, piece []byte) {
	_, _ = w.Write(piece)
	_ = http.NewResponseController(w).Flush()
}

func (r *Response) writeHeader(w http.ResponseWriter, small bool) {
	header := w.Header()
	header["Content-Type"] = r.contentType
	maps.Copy(header, r.header)
	if !small {
		LimitWriting(w)
		header["Content-Length"] = []string{strconv.Itoa(len(r.body))}
	}
	switch r.fault.Code {
	case protocol.Throttled, protocol.BackOffNotElapsed:
		header.Set("Retry-After", strconv.FormatInt(roundUp(r.fault.RetryAfter, time.Second), 10))
	case protocol.AccessDenied:
		header["Www-Authenticate"] = []string{`Basic realm="ens"`, `Bearer realm="ens"`}
	}
	w.WriteHeader(r.status)
}
