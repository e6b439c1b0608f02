package tensorweir

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
)

// Credentials say what a client shows to a server, and whom it trusts. Any of the TLS fields turns
// TLS on, as a target that starts with "grpcs://" does.
type Credentials struct {
	// Token is a tenant's token. TokenFile is read instead if it is set: its first line that is
	// neither empty nor a comment is the token.
	Token, TokenFile string
	// TLSCA is a PEM file of the authorities that may sign the server's certificate, in place of
	// the system's.
	TLSCA string
	// TLSCert and TLSKey are the PEM files of the client's certificate.
	TLSCert, TLSKey string
	// TLS is a configuration to start from. It is not modified.
	TLS *tls.Config
}

// CredentialsFromEnv reads TENSORWEIR_TOKEN, TENSORWEIR_TOKEN_FILE, TENSORWEIR_TLS_CA,
// TENSORWEIR_TLS_CERT and TENSORWEIR_TLS_KEY.
func CredentialsFromEnv() Credentials {
	return Credentials{
		Token:     os.Getenv("TENSORWEIR_TOKEN"),
		TokenFile: os.Getenv("TENSORWEIR_TOKEN_FILE"),
		TLSCA:     os.Getenv("TENSORWEIR_TLS_CA"),
		TLSCert:   os.Getenv("TENSORWEIR_TLS_CERT"),
		TLSKey:    os.Getenv("TENSORWEIR_TLS_KEY"),
	}
}

// readText drops the byte order mark that some editors write.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, errorf("%w", err)
	}
	return bytes.TrimPrefix(text, []byte("\ufeff")), nil
}

func (c Credentials) token() (string, error) {
	if c.TokenFile == "" {
		return strings.TrimSpace(c.Token), nil
	}
	text, err := readText(c.TokenFile)
	if err != nil {
		return "", err
	}
	for _, line := range strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line, nil
		}
	}
	return "", errorf("%q has no token", c.TokenFile)
}

func (c Credentials) usesTLS() bool {
	return c.TLS != nil || c.TLSCA != "" || c.TLSCert != "" || c.TLSKey != ""
}

func (c Credentials) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if c.TLS != nil {
		config = c.TLS.Clone()
	}
	if c.TLSCA != "" {
		text, err := readText(c.TLSCA)
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(text) {
			return nil, errorf("%q is not a PEM file of certificates", c.TLSCA)
		}
	}
	if (c.TLSCert == "") != (c.TLSKey == "") {
		return nil, errorf("a client's certificate and its key go together")
	}
	if c.TLSCert != "" {
		certificate, err := loadKeyPair(c.TLSCert, c.TLSKey)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}

func loadKeyPair(certPath, keyPath string) (tls.Certificate, error) {
	cert, err := readText(certPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	key, err := readText(keyPath)
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil {
		return pair, errorf("%q and %q: %w", certPath, keyPath, err)
	}
	return pair, nil
}
