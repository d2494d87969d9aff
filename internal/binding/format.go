// Package binding is the wire formats, in both directions: the built-in JSON and SOAP, and any that a file describes.
// It checks types and leaves every rule to its caller.
package binding

import (
	"cmp"
	"net/http"

	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

// Path is where the endpoint lives on a server.
const Path = "/ens"

// Format is a server's side of a wire format.
type Format interface {
	// Read decodes a call.
	Read(r *http.Request) Request
	// ServeDocument answers a request for a description of the format, and reports whether it was one.
	ServeDocument(w http.ResponseWriter, r *http.Request) bool
	// Wire is what the format can say, and Shape how it writes an event: nil for as it is.
	Wire() protocol.Wire
	Shape() protocol.Shape

	// Answer and Fault encode what a Request's methods of those names are given.
	Answer(request *Request, reply *protocol.Reply, extra bool) *Response
	Fault(request *Request, fault protocol.Error) *Response
}

// FormatOf returns the file's format or, with no file, the built-in one, whose SOAP has this namespace.
func FormatOf(file *File, namespace string) Format {
	if file != nil {
		return file
	}
	return builtin{cmp.Or(namespace, soap.DefaultNamespace)}
}

// Request is a call as it came.
type Request struct {
	protocol.Call
	Token string
	// Err is why it could not be read. One that is no [*protocol.Error] means that it did not arrive whole.
	Err error
	// Foreign is set when the operation, the body or one of its fields is none that the format has.
	Foreign bool

	Format    Format
	namespace string // for the built-in SOAP
	soapFault string // its code, if SOAP has one of its own for what is wrong
	fields    string // the body, as JSON
}

// Answer encodes a reply. With extra, a page and its events gain unknown fields.
func (r *Request) Answer(reply *protocol.Reply, extra bool) *Response {
	return r.Format.Answer(r, reply, extra)
}

// Fault answers with a fault.
func (r *Request) Fault(fault protocol.Error) *Response { return r.Format.Fault(r, fault) }
