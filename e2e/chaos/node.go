//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pintuan-go/pintuan/e2e/rig"
)

const drainLimit = 10 * time.Second

// Node is a place for one `pintuan serve` process after another.
type Node struct {
	Name string
	// Binary and Options are read at each Start.
	Binary  rig.Binary
	Options rig.Options

	logFile string
	server  atomic.Pointer[rig.Server]
	client  atomic.Pointer[rig.Client]
	// wanted is true if the process was started, and not ended on purpose.
	wanted bool
}

// Server is the latest process, which may have ended.
func (n *Node) Server() *rig.Server { return n.server.Load() }

// Client talks to the latest process.
func (n *Node) Client() *rig.Client { return n.client.Load() }

// Start runs a new process on a new port, and waits until it is ready.
func (n *Node) Start(ctx context.Context) error {
	server, err := n.Binary.Serve(ctx, n.Options)
	if err != nil {
		return fmt.Errorf("start %s: %w", n.Name, err)
	}
	n.wanted = true
	n.server.Store(server)
	n.client.Store(rig.NewClient(server.URL(), token))
	return nil
}

// Kill is kill -9.
func (n *Node) Kill() error {
	if !n.wanted {
		return nil
	}
	n.Server().Kill()
	return n.ended()
}

// Stop sends SIGTERM, and fails unless the process exits with 0 within 10 s.
func (n *Node) Stop() error {
	began := time.Now()
	err := n.Server().Stop()
	if took := time.Since(began); err == nil && took > drainLimit {
		err = fmt.Errorf("%s took %s to exit after SIGTERM", n.Name, took)
	}
	return errors.Join(err, n.ended())
}

// Restart is Stop and then Start.
func (n *Node) Restart(ctx context.Context) error { return errors.Join(n.Stop(), n.Start(ctx)) }

// onEach works on the nodes at the same time.
func onEach(nodes []*Node, do func(*Node) error) error {
	var doing errgroup.Group
	for _, node := range nodes {
		doing.Go(func() error { return do(node) })
	}
	return doing.Wait()
}

func startAll(ctx context.Context, nodes []*Node) error {
	return onEach(nodes, func(node *Node) error { return node.Start(ctx) })
}

// ended keeps the process's output.
func (n *Node) ended() error {
	n.wanted = false
	n.Client().Close()
	file, err := os.OpenFile(n.logFile, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(n.Server().Output())
	return errors.Join(err, file.Close())
}

// crash is an error if the process has ended by itself.
func (n *Node) crash() error {
	if !n.wanted {
		return nil
	}
	select {
	case <-n.Server().Exited():
		output := n.Server().Output()
		return fmt.Errorf("%s ended by itself:\n%s", n.Name, output[max(0, len(output)-2000):])
	default:
		return nil
	}
}
