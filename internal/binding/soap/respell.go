package soap

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Respell writes one of our own messages as other toolkits would. It gets other prefixes and a Header or, if spaced,
// default namespaces, indentation, comments, CDATA, character references and booleans as digits.
func Respell(message []byte, spaced bool) []byte {
	root, _ := parse(xml.NewDecoder(bytes.NewReader(message))) // it is well-formed
	if root.name.Space == envelopeNamespace {
		root.children = slices.Insert(root.children, 0, &element{name: xml.Name{Space: envelopeNamespace, Local: "Header"}})
	}
	// Toolkits such as zeep look for a Fault's parts in the default namespace, so its envelope keeps a prefix.
	if spaced && root.child("Body").child("Fault").children == nil {
		return append(root.appendSpaced([]byte("<!-- a reply -->"), "", "\n"), '\n')
	}
	return root.appendPrefixed([]byte(`<?xml version='1.0' encoding='UTF-8' standalone='yes'?>`), "")
}

func (e *element) writeAttributes() (written string) {
	for _, attribute := range slices.Backward(e.attributes) {
		written += fmt.Sprintf(" %s = '%s'", attribute.Name.Local, appendText(nil, attribute.Value))
	}
	return written
}

func (e *element) appendPrefixed(dst []byte, around string) []byte {
	name, declaration := e.name.Local, ""
	if prefix := cmp.Or(map[string]string{envelopeNamespace: "SOAP-ENV"}[e.name.Space], "ns2"); e.name.Space != "" {
		if name = prefix + ":" + name; e.name.Space != around {
			declaration = fmt.Sprintf(" xmlns:%s='%s'", prefix, appendText(nil, e.name.Space))
		}
	}
	dst = appendTag(dst, "<", name+declaration+e.writeAttributes())
	for _, child := range e.children {
		dst = child.appendPrefixed(dst, e.name.Space)
	}
	text := string(e.text)
	if name == "faultcode" { // its text has the envelope's prefix
		text = strings.Replace(text, "soap:", "SOAP-ENV:", 1)
	}
	return appendTag(appendText(dst, text), "</", name)
}

func (e *element) appendSpaced(dst []byte, around, margin string) []byte {
	name, text := e.name.Local, string(e.text)
	if dst = append(dst, margin+"<"+name+e.writeAttributes()...); e.name.Space != around {
		dst = fmt.Appendf(dst, ` xmlns="%s"`, appendText(nil, e.name.Space))
	}
	switch {
	case len(e.children) > 0:
		dst = append(dst, '>')
		for _, child := range e.children {
			dst = child.appendSpaced(dst, e.name.Space, margin+"  ")
		}
		dst = append(dst, margin...)
	case text == "":
		return append(dst, " />"...)
	case slices.Contains(booleans, name) && (text == "true" || text == "false"):
		dst = append(dst, map[string]string{"true": ">1", "false": ">0"}[text]...)
	default:
		dst = appendInParts(append(dst, '>'), text)
	}
	return append(dst, "</"+name+" >"...)
}

// appendInParts writes the first character as a reference, and the rest as CDATA where that can hold it.
func appendInParts(dst []byte, text string) []byte {
	first, size := utf8.DecodeRuneInString(text)
	dst, text = fmt.Appendf(dst, "&#x%X;", first), text[size:]
	if strings.Contains(text, "]]>") || strings.Contains(text, "\r") {
		return appendText(dst, text)
	}
	return append(dst, "<![CDATA["+text+"]]>"...)
}
