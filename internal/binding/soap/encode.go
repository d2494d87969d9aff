// Package soap translates between SOAP 1.1 messages and the JSON that says the same, so that the rest of the project
// handles one format.
package soap

import (
	"bytes"
	"encoding/xml"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"
)

// Names that both ends of the binding share.
const (
	DefaultNamespace = "urn:enstest:ens:1"
	ContentType      = "text/xml; charset=utf-8"

	Declaration = `<?xml version="1.0" encoding="utf-8"?>`

	envelopeNamespace = "http://schemas.xmlsoap.org/soap/envelope/"
	openEnvelope      = Declaration + `<soap:Envelope xmlns:soap="` + envelopeNamespace + `"><soap:Body>`
	closeEnvelope     = `</soap:Body></soap:Envelope>`
)

// AppendOpen starts a message whose body is the element name.
func AppendOpen(dst []byte, namespace, name string) []byte {
	dst = append(append(append(dst, openEnvelope+"<"...), name...), ` xmlns="`...)
	return append(appendText(dst, namespace), `">`...)
}

// AppendClose ends what [AppendOpen] started.
func AppendClose(dst []byte, name string) []byte {
	return append(appendTag(dst, "</", name), closeEnvelope...)
}

// AppendEnvelope writes a whole message whose body has the fields of a JSON object.
func AppendEnvelope(dst, object []byte) []byte {
	return append(AppendFields(append(dst, openEnvelope...), object), closeEnvelope...)
}

// AppendFault writes a whole Fault, with the fields of a JSON object as its detail.
func AppendFault(dst []byte, code, reason string, detail []byte) []byte {
	dst = append(dst, openEnvelope+"<soap:Fault><faultcode>soap:"+code+"</faultcode><faultstring>"...)
	dst = append(appendText(dst, reason), "</faultstring><detail>"...)
	return append(AppendFields(dst, detail), "</detail></soap:Fault>"+closeEnvelope...)
}

// AppendFields writes the fields of a JSON object as elements. An array becomes a repeated element. Inside an
// element, a key with @ before it is an attribute, and #text is its text.
func AppendFields(dst, object []byte) []byte {
	return appendFields(dst, gjson.ParseBytes(object))
}

func appendFields(dst []byte, object gjson.Result) []byte {
	for key, value := range object.ForEach {
		if key.Str == "#text" {
			dst = appendText(dst, value.String())
		} else if !strings.HasPrefix(key.Str, "@") {
			dst = appendElement(dst, elementName(key.Str), value)
		}
	}
	return dst
}

// AppendElement writes a JSON value as an element.
func AppendElement(dst []byte, name string, value []byte) []byte {
	return appendElement(dst, name, gjson.ParseBytes(value))
}

func appendAttributes(dst []byte, object gjson.Result) []byte {
	for key, value := range object.ForEach {
		if name, is := strings.CutPrefix(key.Str, "@"); is && value.Type != gjson.Null {
			dst = append(appendText(append(dst, " "+elementName(name)+`="`...), value.String()), '"')
		}
	}
	return dst
}

func appendElement(dst []byte, name string, value gjson.Result) []byte {
	switch {
	case value.Type == gjson.Null:
		return dst
	case value.IsArray():
		for _, item := range value.ForEach {
			dst = appendElement(dst, name, item)
		}
		return dst
	case value.IsObject():
		dst = appendFields(append(appendAttributes(append(append(dst, '<'), name...), value), '>'), value)
	case value.Type == gjson.String:
		dst = appendText(appendTag(dst, "<", name), value.Str)
	default:
		dst = append(appendTag(dst, "<", name), value.Raw...)
	}
	return appendTag(dst, "</", name)
}

func appendTag(dst []byte, opener, name string) []byte {
	return append(append(append(dst, opener...), name...), '>')
}

// elementName makes an XML name of a JSON key, which can be any text.
func elementName(key string) string {
	name := strings.Map(func(r rune) rune {
		if r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '-' || r == '.') {
			return r
		}
		return '_'
	}, key)
	if name == "" || name[0] < 'A' {
		return "_" + name
	}
	return name
}

func appendText(dst []byte, text string) []byte {
	buffer := bytes.NewBuffer(dst)
	_ = xml.EscapeText(buffer, []byte(text)) // a Buffer does not fail
	return buffer.Bytes()
}
