package soap

import (
	"bytes"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"mime"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxDepth = 64

// Message is the one element in a SOAP body. For a Fault, JSON is its detail.
type Message struct {
	Name      string
	Namespace string
	JSON      []byte
	// Fault, if set, is the code that a server must answer with: VersionMismatch or MustUnderstand.
	Fault string
}

// XML has only text and elements. These tables give the types that the WSDL would.
var (
	numbers  = []string{"QuantityLimit", "EventsPerPage", "TimeToLive", "BackOffTime", "RetryAfter", "Quantity"}
	booleans = []string{"MorePagesAvailable", "Supported"}
	arrays   = map[string]string{
		"GetEventsResponse": "Events", "GetMoreResponse": "Events", "GetSupportedEventTypesResponse": "EventTypeDetails",
	}
)

type element struct {
	name                  xml.Name
	isNil, mustUnderstand bool
	attributes            []xml.Attr // those of the data, which have no namespace
	text                  []byte
	children              []*element
}

// Decode reads a message that came with the given Content-Type.
func Decode(body []byte, contentType string) (Message, error) {
	return DecodeAny(body, contentType, true)
}

// DecodeAny also reads a document that has no envelope.
func DecodeAny(body []byte, contentType string, enveloped bool) (Message, error) {
	root, err := parse(newDecoder(body, contentType))
	if err != nil {
		return Message{}, err
	} else if !enveloped {
		return Message{Name: root.name.Local, Namespace: root.name.Space, JSON: root.appendObject(nil)}, nil
	}
	var message Message
	if root.name != (xml.Name{Space: envelopeNamespace, Local: "Envelope"}) {
		if root.name.Local == "Envelope" {
			message.Fault = "VersionMismatch"
		}
		return message, errors.New("the root element must be a SOAP 1.1 Envelope")
	}
	content := root.child("Body").children
	if len(content) != 1 {
		return Message{}, errors.New("the SOAP Body must hold one element")
	}
	fields := content[0]
	if fields.name.Local == "Fault" {
		fields = fields.child("detail")
	}
	if slices.ContainsFunc(root.child("Header").children, func(header *element) bool { return header.mustUnderstand }) {
		message.Fault = "MustUnderstand"
	}
	message.Name, message.Namespace, message.JSON = content[0].name.Local, content[0].name.Space, fields.appendObject(nil)
	return message, nil
}

// newDecoder ranks the sources of the encoding as RFC 7303 does: byte order mark, Content-Type, XML declaration.
func newDecoder(body []byte, contentType string) *xml.Decoder {
	_, parameters, _ := mime.ParseMediaType(contentType)
	stated, _ := charset.Lookup(parameters["charset"])
	readDeclared := func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if stated == nil {
		stated = encoding.Nop
		if bytes.HasPrefix(body, []byte("<?xml ")) {
			readDeclared = charset.NewReaderLabel
		}
	}
	body, _, _ = transform.Bytes(unicode.BOMOverride(stated.NewDecoder()), body) // bad bytes are replaced, not refused
	decoder := xml.NewDecoder(bytes.NewReader(body))
	decoder.CharsetReader = readDeclared
	return decoder
}

func parse(decoder *xml.Decoder) (*element, error) {
	open := []*element{{}}
	for {
		token, err := decoder.Token()
		if err != nil {
			line, column := decoder.InputPos()
			return nil, fmt.Errorf("the body is not well-formed XML at line %d, column %d", line, column)
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > maxDepth {
				return nil, fmt.Errorf("elements are nested more than %d deep", maxDepth)
			}
			child := &element{name: token.Name, isNil: says(token.Attr, "nil"), mustUnderstand: says(token.Attr, "mustUnderstand")}
			child.attributes = slices.DeleteFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Space != "" || a.Name.Local == "xmlns" })
			parent.children = append(parent.children, child)
			open = append(open, child)
		case xml.EndElement:
			if open = open[:len(open)-1]; len(open) == 1 {
				return parent, nil
			}
		case xml.CharData:
			parent.text = append(parent.text, token...)
		case xml.Directive:
			return nil, errors.New("SOAP forbids a DOCTYPE")
		}
	}
}

func says(attributes []xml.Attr, name string) bool {
	return slices.ContainsFunc(attributes, func(a xml.Attr) bool { return a.Name.Local == name && (a.Value == "true" || a.Value == "1") })
}

// XML Schema allows a sign and zeros before a number, and a date with no zone, which is taken for UTC.
var padded, zoneless = regexp.MustCompile(`^(?:\+|(-))?0*(\d+)$`), regexp.MustCompile(`^[\d-]+T[\d:.]+$`)

func (e *element) child(name string) *element {
	for _, child := range e.children {
		if child.name.Local == name {
			return child
		}
	}
	return &element{}
}

func (e *element) appendObject(dst []byte) []byte {
	var order []string
	groups := map[string][]*element{}
	array, hasArray := arrays[e.name.Local]
	if hasArray {
		order, groups[array] = append(order, array), nil
	}
	for _, child := range e.children {
		name := child.name.Local
		if _, seen := groups[name]; !seen {
			order = append(order, name)
		}
		groups[name] = append(groups[name], child)
	}
	dst = append(dst, '{')
	for _, attribute := range e.attributes {
		dst = append(gjson.AppendJSONString(append(gjson.AppendJSONString(dst, "@"+attribute.Name.Local), ':'), attribute.Value), ',')
	}
	if len(e.attributes) > 0 && len(e.children) == 0 && len(e.text) > 0 {
		dst = gjson.AppendJSONString(append(dst, `"#text":`...), string(e.text))
	}
	for _, name := range order {
		dst = append(gjson.AppendJSONString(dst, name), ':')
		if group := groups[name]; len(group) == 1 && name != array {
			dst = append(group[0].appendValue(dst), ',')
			continue
		}
		dst = append(dst, '[')
		for _, child := range groups[name] {
			dst = append(child.appendValue(dst), ',')
		}
		dst = append(bytes.TrimSuffix(dst, []byte(",")), "],"...)
	}
	return append(bytes.TrimSuffix(dst, []byte(",")), '}')
}

func (e *element) appendValue(dst []byte) []byte {
	text := string(e.text)
	trimmed := strings.TrimSpace(text)
	if slices.Contains(numbers, e.name.Local) {
		trimmed = padded.ReplaceAllString(trimmed, "$1$2")
	}
	switch name := e.name.Local; {
	case e.isNil:
		return append(dst, "null"...)
	case len(e.children)+len(e.attributes) > 0:
		return e.appendObject(dst)
	case slices.Contains(numbers, name) && gjson.Parse(trimmed).Type == gjson.Number && json.Valid([]byte(trimmed)):
		return append(dst, trimmed...)
	case slices.Contains(booleans, name) && slices.Contains([]string{"true", "false", "1", "0"}, trimmed):
		return strconv.AppendBool(dst, trimmed == "true" || trimmed == "1")
	case name == "StartDate" || name == "EventDate":
		text = zoneless.ReplaceAllString(trimmed, "${0}Z")
	}
	return gjson.AppendJSONString(dst, text)
}
