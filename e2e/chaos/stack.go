//go:build linux

package chaos

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/pintuan-go/pintuan/e2e/rig"
)

// Server is a server's name in stack.sh.
type Server string

// The servers that a fleet uses.
const (
	MySQL    Server = "mysql"
	Kafka    Server = "kafka"
	RabbitMQ Server = "rabbitmq"
)

// Stack is a private set of servers, run by deployments/stack/stack.sh.
type Stack struct {
	// Data is its STACK_DATA, and Port its STACK_PORT.
	Data string
	Port int
	// Env holds further variables for stack.sh.
	Env []string
}

// Do runs stack.sh, as in Do(ctx, "kill", "mysql").
func (s *Stack) Do(ctx context.Context, args ...string) error {
	root, err := rig.Checkout(ctx)
	if err != nil {
		return err
	}
	script := exec.CommandContext(ctx, filepath.Join(root, "deployments", "stack", "stack.sh"), args...)
	script.Env = append(append(os.Environ(), "STACK_DATA="+s.Data, fmt.Sprint("STACK_PORT=", s.Port), "STACK_TLS="), s.Env...)
	if output, err := script.CombinedOutput(); err != nil {
		return fmt.Errorf("stack.sh %s: %w\n%s", args, err, output)
	}
	return nil
}

// Address is the host and port that a server listens on.
func (s *Stack) Address(server Server) string {
	return loopback(s.Port + map[Server]int{MySQL: 0, RabbitMQ: 1, Kafka: 4}[server])
}

// url leads to a server of this stack by way of address.
func (s *Stack) url(server Server, address string) (string, error) {
	password, err := os.ReadFile(filepath.Join(s.Data, "password"))
	login := "pintuan:" + string(password) + "@"
	return map[Server]string{
		MySQL: "mysql://" + login + address + "/pintuan", RabbitMQ: "amqp://" + login + address + "/", Kafka: "kafka://" + address,
	}[server], err
}

func loopback(port int) string { return fmt.Sprint("127.0.0.1:", port) }
