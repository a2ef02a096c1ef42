package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	kafkago "github.com/segmentio/kafka-go"
	"github.com/segmentio/kafka-go/sasl"
	"github.com/segmentio/kafka-go/sasl/plain"
	"github.com/segmentio/kafka-go/sasl/scram"

	"github.com/pintuan-go/pintuan/broker"
)

const (
	urlForm         = "kafka://host:9092,host2:9092"
	cleartextOption = "allow-cleartext-password"
)

// cluster holds the brokers' addresses and the settings for connecting to them.
type cluster struct {
	brokers []string
	// tls and sasl are nil if they are not used.
	tls  *tls.Config
	sasl sasl.Mechanism
}

// badURL returns the error for a malformed URL. It quotes none of the URL, because any part could be a piece of the password.
func badURL(cause string) error {
	return fmt.Errorf("the Kafka URL must look like %s or kafka+tls://user:password@host:9093?sasl=scram-sha-512: %s", urlForm, cause)
}

// parseCluster parses a Kafka URL. It handles the list of hosts itself, because url.Parse rejects one.
func parseCluster(rawURL string, secure *tls.Config) (c cluster, err error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(rawURL), "://")
	hostsAt := strings.LastIndex(rest, "@") + 1
	hosts, query, _ := strings.Cut(rest[hostsAt:], "?")
	parsed, err := url.Parse(scheme + "://" + rest[:hostsAt] + "host?" + query)
	switch {
	case err != nil || parsed.Host != "host" || strings.Contains(rest, "#"):
		return c, badURL("percent-encode any of @ / ? # % in the password")
	case parsed.Scheme == "kafka+tls":
		c.tls = cmp.Or(secure.Clone(), new(tls.Config))
	case parsed.Scheme != "kafka":
		return c, badURL("it has another scheme")
	case secure != nil:
		return c, errors.New("TLS settings are given, but the Kafka URL is plain: start it with kafka+tls://")
	}
	if c.brokers, err = parseBrokers(hosts); err != nil {
		return c, err
	}
	options, err := parseOptions(parsed.RawQuery)
	if err == nil && options.Has(tlsNameOption) {
		err = expectName(c.tls, options.Get(tlsNameOption))
	}
	if err == nil {
		c.sasl, err = parseLogin(parsed, options, c.tls != nil)
	}
	return c, err
}

func parseBrokers(list string) ([]string, error) {
	brokers := strings.Split(strings.TrimSuffix(list, "/"), ",")
	for i, written := range brokers {
		var ok bool
		if brokers[i], ok = parseAddress(strings.TrimSpace(written)); !ok {
			return nil, badURL(fmt.Sprintf("broker %d is not a host and a port", i+1))
		}
	}
	return brokers, nil
}

func parseAddress(written string) (string, bool) {
	parsed, err := url.Parse("kafka://" + written)
	if err != nil || parsed.Hostname() == "" || parsed.Path != "" {
		return "", false
	}
	port := cmp.Or(parsed.Port(), "9092")
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(parsed.Hostname(), port), err == nil && number > 0
}

func parseOptions(query string) (url.Values, error) {
	options, err := url.ParseQuery(strings.ToLower(query))
	valid := err == nil
	for name := range options {
		valid = valid && (name == "sasl" || name == cleartextOption || name == tlsNameOption)
	}
	if !valid {
		return nil, badURL("its only options are sasl, " + tlsNameOption + " and " + cleartextOption)
	}
	return options, nil
}

func parseLogin(parsed *url.URL, options url.Values, encrypted bool) (sasl.Mechanism, error) {
	name, cleartext := options.Get("sasl"), options.Get(cleartextOption) == "true"
	password, _ := parsed.User.Password()
	switch {
	case parsed.User == nil && name == "":
		return nil, nil
	case parsed.User.Username() == "" || password == "":
		return nil, badURL("SASL needs both a user and a password")
	case name == "plain" && !encrypted && !cleartext:
		return nil, errors.New("SASL PLAIN without TLS would send the password in clear: use kafka+tls://, or add &" + cleartextOption + "=true")
	}
	return mechanism(cmp.Or(name, "scram-sha-512"), parsed.User.Username(), password)
}

func mechanism(name, user, password string) (sasl.Mechanism, error) {
	if name == "plain" {
		return plain.Mechanism{Username: user, Password: password}, nil
	}
	hash, known := map[string]scram.Algorithm{"scram-sha-256": scram.SHA256, "scram-sha-512": scram.SHA512}[name]
	if !known {
		return nil, badURL("sasl must be scram-sha-512, scram-sha-256 or plain")
	}
	login, err := scram.Mechanism(hash, user, password)
	if err != nil { // It quotes the password.
		return nil, errors.New("the Kafka user or password has a character that SCRAM forbids")
	}
	return login, nil
}

// explain adds the likely cause to the error of a first connection. A broker
// closes the connection without a message if the client uses the wrong protocol.
func (c cluster) explain(ctx context.Context, err error) error {
	if mismatch, is := errors.AsType[x509.HostnameError](err); is {
		return fmt.Errorf("%w; %s", err, suggestName(mismatch))
	}
	switch {
	case c.sasl != nil && (errors.Is(err, kafkago.SASLAuthenticationFailed) || errors.Is(err, kafkago.UnsupportedSASLMechanism)):
		return fmt.Errorf("%w; check the user, the password and that the broker knows them for %s", err, c.sasl.Name())
	case errors.Is(err, kafkago.IllegalSASLState):
		return fmt.Errorf("%w; this port seems to take no user and password", err)
	case broker.HungUp(err) && c.tls == nil:
		return broker.JudgeHangUp(ctx, fmt.Errorf("%w; the port may want TLS (kafka+tls://) or a user and password", err), c.brokers...)
	case broker.HungUp(err):
		return broker.JudgeHangUp(ctx, fmt.Errorf("%w; the port may have no TLS, or want a user and password", err), c.brokers...)
	}
	return err
}
