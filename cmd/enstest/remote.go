package main

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/input"
	"github.com/enstest/enstest/internal/launcher"
	"github.com/enstest/enstest/internal/probe"
	"github.com/enstest/enstest/internal/protocol"
	"github.com/enstest/enstest/mockserver"
)

// remoteFlags say how to reach a real endpoint.
type remoteFlags struct {
	token, caFile, controlURL, controlToken, emitCmd string

	endpoint probe.Endpoint
	client   *ens.Client
	control  *mockserver.Control
}

func (f *remoteFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.token, "token", "", "the endpoint's token; prefer ENSTEST_TOKEN, which other users cannot see")
	flags.StringVar(&f.caFile, "ca-cert", "", "PEM `file` of authorities to trust besides the system's")
	flags.StringVar(&f.controlURL, "control", "", "`URL` of the endpoint if it is an enstest mock, to make events happen")
	flags.StringVar(&f.controlToken, "control-token", "", "that mock's control token")
	flags.StringVar(&f.emitCmd, "emit-cmd", "", "shell `command` that makes $ENS_EMIT_COUNT events happen")
	markPaths(flags, "ca-cert")
}

func (f *remoteFlags) connect(address, format, namespace string) error {
	if parsed, err := url.Parse(address); err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return errors.New("the endpoint must be a URL such as http://127.0.0.1:8080/ens")
	}
	if isSPAPI(format) {
		return errors.New("enstest calls no real endpoint of SP-API")
	}
	file, err := loadBinding(format)
	if err != nil {
		return err
	}
	web, err := f.httpClient()
	f.client = &ens.Client{Endpoint: address, Token: strings.TrimSpace(f.token), HTTPClient: web, SOAP: strings.EqualFold(format, "soap"), Namespace: namespace, Binding: file}
	if f.endpoint.Service = f.client; err == nil && f.controlURL != "" {
		f.control, err = mockserver.Dial(f.controlURL, f.controlToken, web)
		f.endpoint.Emit = f.control.Emit
	}
	if f.emitCmd != "" {
		f.endpoint.Emit = f.emit
	}
	return err
}

func (f *remoteFlags) emit(ctx context.Context, batch protocol.Batch) error {
	if _, err := launcher.Shell(ctx, f.emitCmd, map[string]string{"ENS_EMIT_COUNT": fmt.Sprint(batch.Count), "ENS_EMIT_KIND": batch.Trait()}); err != nil {
		return fmt.Errorf("--emit-cmd failed: %w", err)
	}
	return nil
}

func (f *remoteFlags) httpClient() (*http.Client, error) {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 16
	if f.caFile != "" {
		pem, err := input.ReadFile(f.caFile, 4<<20)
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
	return binding.NewHTTPClient(transport), nil
}
