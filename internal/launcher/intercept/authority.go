// Package intercept reaches a client whose HTTPS host is fixed, through a proxy that forwards nothing and a throw-away CA.
package intercept

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	pkcs12 "software.sslmate.com/src/go-pkcs12"
)

// Authority vouches for the named hosts. Its key signs one certificate and is then dropped, so it is never written and
// can vouch for nothing else. It is never installed: only the client's variables name it.
type Authority struct {
	hosts       []string
	root        *x509.Certificate
	certificate tls.Certificate
}

var hostName = regexp.MustCompile(`^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)+$`)

// New takes host names, each perhaps with a port or as a URL.
func New(names []string) (*Authority, error) {
	a := &Authority{}
	for _, name := range names {
		address, err := url.Parse("https://" + strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "https://"))
		if err != nil || !hostName.MatchString(address.Hostname()) || net.ParseIP(address.Hostname()) != nil {
			return nil, errors.New("--intercept takes the name of an HTTPS host, such as events.example.com. For an address or localhost, use --listen")
		}
		a.hosts = append(a.hosts, address.Hostname())
	}
	// The dates are wide, for a client whose clock is off.
	from, until := time.Now().AddDate(0, 0, -1), time.Now().AddDate(0, 0, 30)
	root := &x509.Certificate{
		Subject: pkix.Name{CommonName: "enstest throw-away CA"}, NotBefore: from, NotAfter: until, KeyUsage: x509.KeyUsageCertSign,
		BasicConstraintsValid: true, IsCA: true, MaxPathLenZero: true, PermittedDNSDomainsCritical: true, PermittedDNSDomains: a.hosts,
	}
	var rootKey *ecdsa.PrivateKey
	var err error
	if a.root, rootKey, err = issue(root, root, nil); err != nil {
		return nil, err
	}
	leaf, key, err := issue(&x509.Certificate{
		Subject: pkix.Name{Organization: []string{"enstest"}}, NotBefore: from, NotAfter: until, DNSNames: a.hosts,
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}, a.root, rootKey)
	if err != nil {
		return nil, err
	}
	a.certificate = tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key}
	return a, nil
}

// issue signs with the new key itself if it is given no other.
func issue(template, parent *x509.Certificate, signer *ecdsa.PrivateKey) (*x509.Certificate, *ecdsa.PrivateKey, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, nil, err
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, parent, &key.PublicKey, cmp.Or(signer, key))
	if err != nil {
		return nil, nil, err
	}
	certificate, err := x509.ParseCertificate(signed)
	return certificate, key, err
}

// Trust writes the CA's certificate into a new folder, and returns the variables that lead a client to it and to the proxy.
func (a *Authority) Trust(folder string, proxy *net.TCPAddr) (map[string]string, error) {
	bundle, javaStore := filepath.Join(folder, "ca.pem"), filepath.Join(folder, "ca.p12")
	forJava, err := pkcs12.Passwordless.EncodeTrustStore([]*x509.Certificate{a.root}, "")
	err = errors.Join(err, os.Mkdir(folder, 0o755), os.WriteFile(javaStore, forJava, 0o644),
		os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.root.Raw}), 0o644),
		os.WriteFile(filepath.Join(folder, "ca.ini"), fmt.Appendf(nil, "curl.cainfo='%s'\nopenssl.cafile='%[1]s'\n", bundle), 0o644))
	const direct = "localhost,127.0.0.1,::1"
	variables := map[string]string{
		"HTTPS_PROXY": "http://" + proxy.String(), "https_proxy": "http://" + proxy.String(), "NO_PROXY": direct, "no_proxy": direct, "NODE_USE_ENV_PROXY": "1",
		"PHP_INI_SCAN_DIR": os.Getenv("PHP_INI_SCAN_DIR") + string(os.PathListSeparator) + folder,
		"JAVA_TOOL_OPTIONS": strings.TrimSpace(fmt.Sprintf(`%s -Dhttps.proxyHost=%s -Dhttps.proxyPort=%d "-Djavax.net.ssl.trustStore=%s"`,
			os.Getenv("JAVA_TOOL_OPTIONS"), proxy.IP, proxy.Port, javaStore)),
	}
	for _, name := range []string{"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS"} {
		variables[name] = bundle
	}
	return variables, err
}
