//go:build linux

package chaos

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// Link is the fault proxy between every process and one server.
type Link struct {
	proxy *toxiproxy.Proxy
	// latency is a time.Duration, each way.
	latency atomic.Int64
	// era grows with each Silence. A connection of an earlier one carries nothing.
	era atomic.Int64
	// commitsToCut is how many more replies to a COMMIT are to be lost.
	commitsToCut atomic.Int64
	// newest pairs a connection's two directions, which the proxy sets up one after the other.
	newest *connection
}

var registerWire = sync.OnceFunc(func() { toxics.Register("wire", new(wire)) })

// newLink installs its toxics for good: changing those of a busy proxy can block or drop data.
func newLink(listen, upstream string) (*Link, error) {
	registerWire()
	link := &Link{proxy: toxiproxy.NewProxy(toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop()), upstream, listen, upstream)}
	// An idle reset_peer makes the proxy end connections with RST.
	for _, spec := range []string{`"wire","stream":"upstream"`, `"wire","stream":"downstream"`, `"reset_peer","stream":"upstream","toxicity":0`} {
		added, err := link.proxy.Toxics.AddToxicJson(strings.NewReader(`{"type":` + spec + `}`))
		if err != nil {
			return nil, err
		}
		if w, is := added.Toxic.(*wire); is {
			w.link, w.toServer = link, added.Stream == "upstream"
		}
	}
	if err := link.proxy.Start(); err != nil {
		return nil, fmt.Errorf("start the proxy to %s: %w", upstream, err)
	}
	return link, nil
}

// Delay holds all data back for this long, each way.
func (l *Link) Delay(latency time.Duration) { l.latency.Store(int64(latency)) }

// Reset ends every connection with RST.
func (l *Link) Reset() error { return l.Cut()() }

// Cut ends every connection, and refuses new ones until the returned function is called.
func (l *Link) Cut() (mend func() error) {
	l.proxy.Stop()
	return l.proxy.Start
}

// Silence leaves every present connection half-open for good: neither end hears data or a close. New ones work.
func (l *Link) Silence() { l.era.Add(1) }

type connection struct {
	era int64
	// cut is true if the next reply is to a COMMIT, and is to be lost.
	cut atomic.Bool
}

// wire is the toxic that does a Link's bidding in one direction.
type wire struct {
	link     *Link
	toServer bool
}

func (w *wire) GetBufferSize() int { return 64 }

func (w *wire) NewState() any {
	if w.toServer {
		w.link.newest = &connection{era: w.link.era.Load()}
	}
	return w.link.newest
}

func (w *wire) Pipe(stub *toxics.ToxicStub) {
	c := stub.State.(*connection)
	silent := func() bool { return c.era != w.link.era.Load() }
	for chunk := range stub.Input {
		switch {
		case silent() || stub.Closed():
		case !w.toServer && c.cut.Load():
			stub.Close()
		default:
			if w.toServer && w.link.commitsToCut.Load() > 0 && bytes.HasSuffix(chunk.Data, []byte("COMMIT")) {
				c.cut.Store(w.link.commitsToCut.Add(-1) >= 0)
			}
			time.Sleep(time.Until(chunk.Timestamp.Add(time.Duration(w.link.latency.Load()))))
			stub.Output <- chunk
		}
	}
	if !silent() {
		stub.Close()
	}
}
