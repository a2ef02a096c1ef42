package webhook

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	postTimeout = 15 * time.Second
	// maxReplyBytes bounds a reply's headers, and what is read of its body to keep the connection.
	maxReplyBytes = 64 << 10
	secretPrefix  = "whsec_"
	minKeyBytes   = 24
)

// endpoint uses a bare transport, which follows no redirect and puts no URL in its errors.
type endpoint struct {
	url       string
	signer    *standardwebhooks.Webhook
	transport *http.Transport
}

// lateAt finds an @ after the host. It may end a password with a / or ? in it, whose start would pass for the host.
var lateAt = regexp.MustCompile(`://[^/?]*[/?].*@`)

func newEndpoint(rawURL, secret string) (*endpoint, error) {
	rawURL = clean(rawURL)
	parsed, err := url.Parse(rawURL)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" || parsed.Fragment != "" || lateAt.MatchString(rawURL) {
		return nil, errors.New("--webhook-url must look like https://host/path, with any of @ / ? # % in a password, and any @ after the host, percent-encoded")
	}
	encoded, prefixed := strings.CutPrefix(clean(secret), secretPrefix)
	key, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || !prefixed || len(key) < minKeyBytes {
		return nil, fmt.Errorf("--webhook-secret is required with --webhook-url, and must be %s and then at least %d random bytes in base64", secretPrefix, minKeyBytes)
	}
	signer, err := standardwebhooks.NewWebhookRaw(key)
	return &endpoint{rawURL, signer, &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: postTimeout}).DialContext, TLSHandshakeTimeout: postTimeout,
		MaxIdleConnsPerHost: 2 * concurrency, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxReplyBytes, DisableCompression: true,
	}}, err
}

// clean drops what an editor or a shell puts around a setting.
func clean(text string) string { return strings.TrimSpace(strings.TrimPrefix(text, "\uFEFF")) }

// statusError is an answer other than 2xx.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("answered %d %s", int(s), http.StatusText(int(s)))
}

// isOutage reports whether the whole endpoint has failed. It is false for a success, and for the refusal of one event.
func isOutage(err error) bool {
	if status, answered := errors.AsType[statusError](err); answered {
		return slices.Contains([]statusError{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout}, status)
	}
	return err != nil
}

// post returns nil for a 2xx. Its error is safe to log and to store.
func (e *endpoint) post(ctx context.Context, id, event string) error {
	ctx, cancel := context.WithTimeout(ctx, postTimeout)
	defer cancel()
	request, err := e.request(ctx, id, event)
	if err != nil {
		return withoutSecrets(err)
	}
	response, err := e.transport.RoundTrip(request)
	if err != nil {
		return withoutSecrets(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, maxReplyBytes) // the status is the whole answer
	if response.StatusCode/100 != 2 {
		return statusError(response.StatusCode)
	}
	return nil
}

func (e *endpoint) request(ctx context.Context, id, event string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, e.url, strings.NewReader(event))
	if err != nil {
		return nil, err
	}
	if user := request.URL.User; user != nil {
		password, _ := user.Password()
		request.SetBasicAuth(user.Username(), password)
	}
	now := time.Now()
	signature, err := e.signer.Sign(id, now, []byte(event))
	request.Header.Set("Content-Type", "application/cloudevents+json")
	request.Header.Set("User-Agent", "pintuan")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return request, err
}

// withoutSecrets keeps only errors of known kinds. Another may quote a malformed reply, and that the request.
func withoutSecrets(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("no answer within %v", postTimeout)
	}
	if errors.Is(err, context.Canceled) {
		return errors.New("no answer before the sender stopped")
	}
	if network, is := errors.AsType[*net.OpError](err); is {
		return network
	}
	if certificate, is := errors.AsType[*tls.CertificateVerificationError](err); is {
		return certificate
	}
	return errors.New("the connection gave no valid HTTP answer")
}
