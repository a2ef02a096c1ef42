package rabbitmq

import (
	"context"
	"errors"
	"net"
	"strings"
	"testing"
	"time"
)

func TestFaultyURLIsNamedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"":                               "RabbitMQ: the URL",
		"amqp://":                        "RabbitMQ: the URL",
		"amqp://user:s3cret":             "RabbitMQ: the URL",
		"amqp://user:s3cret@mq:port":     "RabbitMQ: the URL",
		"http://user:s3cret@mq:5672":     "RabbitMQ at mq:5672: the URL",
		"user:s3cret@mq:5672":            "RabbitMQ at mq:5672: the URL",
		"amqp://user:s3cret%zz@mq:5672":  "RabbitMQ at mq:5672: the URL",
		"amqp://user:s3cret/x@mq:5672":   "RabbitMQ at mq:5672: the URL",
		"amqp://user:77/s3cret@mq:5672":  "RabbitMQ at mq:5672: the URL",
		"amqp://user:77#s3cret@mq:5672":  "RabbitMQ at mq:5672: the URL",
		"amqp://user:x@s3cret?y@mq:5672": "RabbitMQ at mq:5672: the URL",
	} {
		_, err := parseServer(url, nil)
		if err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %q and no password", url, err, want)
		}
	}
}

func TestOpenNamesAServerThatIsSilentOrGone(t *testing.T) {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	open := func(timeout time.Duration) error {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		_, err := Open(ctx, Config{URL: "amqp://user:s3cret@" + address})
		if err == nil || !strings.Contains(err.Error(), address) || strings.Contains(err.Error(), "s3cret") {
			t.Fatalf("got %v, want the address and no password", err)
		}
		return err
	}
	if err := open(200 * time.Millisecond); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a silent server gave %v", err)
	}
	_ = listener.Close()
	if err := open(time.Minute); !strings.Contains(err.Error(), "refused") {
		t.Errorf("a closed port gave %v", err)
	}
}
