package main

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/config"
	"github.com/enstest/enstest/internal/remote"
	"github.com/enstest/enstest/internal/soap"
	"github.com/enstest/enstest/internal/text"
	"github.com/enstest/enstest/mockserver"
)

func addConfigFlag(flags *pflag.FlagSet) {
	flags.String("config", "", "YAML `file` of settings, named as these flags (default "+config.DefaultFile+", if there)")
}

func markPaths(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{config.PathAnnotation: {}}
	}
}

func addSeedFlag(flags *pflag.FlagSet) {
	flags.Uint64("seed", 0, "`number` that all randomness follows from (default: drawn and printed)")
}

// seedOf draws a seed that is short enough to type, unless one was given.
func seedOf(flags *pflag.FlagSet) uint64 {
	if seed, err := flags.GetUint64("seed"); err == nil && flags.Changed("seed") {
		return seed
	}
	return rand.Uint64N(1e12)
}

func addNamespaceFlag(flags *pflag.FlagSet, namespace *string) {
	flags.StringVar(namespace, "namespace", soap.DefaultNamespace, "XML namespace of the SOAP binding")
}

// duration is a flag that takes "2s" or "2 seconds", and nothing negative.
type duration time.Duration

func addDuration(flags *pflag.FlagSet, target *time.Duration, name string, initial time.Duration, usage string) {
	*target = initial
	flags.Var((*duration)(target), name, usage)
}

func (d *duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return "0"
	}
	return time.Duration(*d).String()
}

func (d *duration) Set(spelled string) error {
	parsed, err := text.Duration(spelled)
	*d = duration(parsed)
	return err
}

// remoteFlags say how to reach a real endpoint.
type remoteFlags struct {
	token, binding, caFile, control, controlToken, emitCmd string
}

func (f *remoteFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.token, "token", "", "the endpoint's token; prefer ENSTEST_TOKEN, which other users cannot see")
	flags.StringVar(&f.binding, "binding", "json", "how to call the endpoint: json or soap")
	flags.StringVar(&f.caFile, "ca-cert", "", "PEM `file` of authorities to trust besides the system's")
	flags.StringVar(&f.control, "control", "", "`URL` of the endpoint if it is an enstest mock, to make events happen")
	flags.StringVar(&f.controlToken, "control-token", "", "that mock's control token")
	flags.StringVar(&f.emitCmd, "emit-cmd", "", "shell `command` that makes $ENS_EMIT_COUNT events happen")
	markPaths(flags, "ca-cert")
}

// A connection is a real endpoint, and the means to make events happen there, if any.
type connection struct {
	client  *ens.Client
	control *mockserver.Control
	emit    remote.Emit
}

func (f *remoteFlags) connect(address, namespace string) (connection, error) {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return connection{}, errors.New("the endpoint must be a URL such as http://127.0.0.1:8080/ens")
	}
	bindings := []string{"json", "soap"}
	if !slices.Contains(bindings, strings.ToLower(f.binding)) {
		return connection{}, text.Unknown("binding", f.binding, bindings)
	}
	web, err := f.httpClient()
	if err != nil {
		return connection{}, err
	}
	c := connection{client: &ens.Client{
		Endpoint: address, Token: strings.TrimSpace(f.token), HTTPClient: web, SOAP: strings.EqualFold(f.binding, "soap"), Namespace: namespace,
	}}
	if f.emitCmd != "" {
		c.emit = remote.EmitByCommand(f.emitCmd)
	}
	if f.control != "" {
		if c.control, err = mockserver.Dial(f.control, f.controlToken, web); err == nil && c.emit == nil {
			c.emit = remote.EmitByControl(c.control)
		}
	}
	return c, err
}

func (f *remoteFlags) httpClient() (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	if f.caFile != "" {
		pem, err := text.ReadFile(f.caFile, 4<<20)
		if err != nil {
			return nil, err
		}
		roots, err := x509.SystemCertPool()
		if err != nil {
			return nil, err
		}
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", f.caFile)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	// A redirect could carry the token somewhere else.
	return &http.Client{Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}, nil
}
