package binding

import (
	_ "embed"
	"net/http"
	"strings"
	"sync"
	"text/template"

	"github.com/enstest/enstest/internal/binding/soap"
)

var (
	//go:embed ens.wsdl
	wsdlSource string
	//go:embed openapi.json
	openAPI []byte

	wsdl = sync.OnceValue(func() *template.Template { return template.Must(template.New("wsdl").Parse(wsdlSource)) })
)

// ServeDocument answers a request for the WSDL or the OpenAPI document.
func (b builtin) ServeDocument(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		return false
	case r.URL.Path == Path+"/openapi.json":
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(openAPI) // a client that has gone needs no answer
	case strings.HasPrefix(strings.ToLower(r.URL.RawQuery), "wsdl"):
		scheme := "http://"
		if r.TLS != nil {
			scheme = "https://"
		}
		w.Header().Set("Content-Type", soap.ContentType)
		_ = wsdl().Execute(w, map[string]any{"Namespace": b.namespace, "Address": scheme + r.Host + Path, "Operations": operations})
	default:
		return false
	}
	return true
}
