//go:build e2e

package redisconn_test

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/broker/redisconn"
	"github.com/pintuan-go/pintuan/internal/stacktest"
)

func TestTLSTrustsOnlyTheGivenAuthority(t *testing.T) {
	t.Parallel()
	dir, port := stacktest.Certificates(t), stacktest.FreeRedisPort(t)
	stacktest.StartRedis(t, "--tls-port", port, "--tls-cert-file", dir+"/server.pem", "--tls-key-file", dir+"/server-key.pem", "--tls-auth-clients", "no")
	config := redisconn.Config{URL: "rediss://127.0.0.1:" + port}
	if _, err := redisconn.Open(t.Context(), config); err == nil || !strings.Contains(err.Error(), "certificate") {
		t.Errorf("with the system's roots: %v", err)
	}
	authority, _ := os.ReadFile(dir + "/ca.pem")
	config.TLS = &tls.Config{RootCAs: x509.NewCertPool()}
	config.TLS.RootCAs.AppendCertsFromPEM(authority)
	conn, err := redisconn.Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	_ = conn.Close()
}
