package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/load"
	"github.com/pintuan-go/pintuan/internal/server"
)

type loadCommand struct {
	jsonFlag
	URL       string        `default:"http://127.0.0.1:8080" help:"Address of the API."`
	Token     []string      `sep:"none" placeholder:"SECRET" help:"Bearer token; of several, the first. For a loopback --url, the one in the data dir will do."`
	TokenFile secretFile    `placeholder:"FILE" help:"A file that holds --token."`
	DataDir   string        `default:"${dataDir}" help:"Where the embedded default keeps its token."`
	Orders    int           `default:"10000" env:"-" help:"How many orders to send."`
	Clients   int           `default:"64" env:"-" help:"How many requests are under way at once."`
	Stock     int           `placeholder:"N" env:"-" help:"Units on sale. Without it, half of --orders."`
	Timeout   time.Duration `default:"1m" env:"-" help:"The longest that the whole run may take."`
}

// BeforeResolve is kong's hook, for --token-file.
func (*loadCommand) BeforeResolve(line *kong.Context) error {
	return databaseFlags{}.BeforeResolve(line)
}

func (c *loadCommand) Validate() error {
	switch {
	case c.Orders < 1 || c.Orders > load.MostOrders:
		return fmt.Errorf("--orders must be from 1 to %d", load.MostOrders)
	case c.Stock < 0 || c.Stock > load.MostOrders:
		return fmt.Errorf("--stock must be from 1 to %d", load.MostOrders)
	case c.Clients < 1 || c.Clients > load.MostClients:
		return fmt.Errorf("--clients must be from 1 to %d", load.MostClients)
	case c.Timeout <= 0 || c.Timeout > load.LongestTimeout:
		return fmt.Errorf("--timeout must be above 0, and at most %v", load.LongestTimeout)
	}
	return nil
}

func (c *loadCommand) Run(ctx context.Context, out terminal) (err error) {
	config := load.Config{Orders: c.Orders, Clients: c.Clients, Stock: cmp.Or(c.Stock, (c.Orders+1)/2), Timeout: c.Timeout}
	if config.URL, err = load.ParseURL(strings.TrimSpace(c.URL)); err == nil {
		config.Token, err = c.token(config.URL)
	}
	if err != nil {
		return cannotRunError{err}
	}
	bar := newProgress(out.stderr, "Sending and deciding", 2*c.Orders)
	config.Progress = bar.add
	summary, err := load.Run(ctx, config)
	bar.clear()
	if summary == nil {
		return err
	}
	return errors.Join(err, show(out.stdout, c.jsonFlag, summary, describeLoad))
}

// token never sends the data dir's own to another host.
func (c *loadCommand) token(to *url.URL) (string, error) {
	if given := strings.Fields(strings.ReplaceAll(strings.Join(c.Token, ","), ",", " ")); len(given) > 0 {
		return given[0], nil
	}
	if to.Hostname() != "localhost" && !net.ParseIP(to.Hostname()).IsLoopback() {
		return "", errors.New("--token (or PINTUAN_TOKEN) is required for a --url on another host")
	}
	kept, err := server.ReadKeptTokens(backend.Config{DataDir: c.DataDir})
	if err != nil {
		return "", fmt.Errorf("give --token, or the --data-dir of the running server: %w", err)
	}
	return kept[0], nil
}

func describeLoad(s *load.Summary) []table {
	at := s.LatencyMs
	outcomes := table{{"OUTCOME", "ORDERS"}, {"placed", fmt.Sprint(s.Placed)}}
	for _, reason := range slices.Sorted(maps.Keys(s.Rejected)) {
		outcomes.add(withReason("rejected", reason), fmt.Sprint(s.Rejected[reason]))
	}
	if unseen := s.Accepted - s.Decided; unseen > 0 {
		outcomes.add("not seen", fmt.Sprint(unseen))
	}
	return []table{{
		{"Activity", s.ActivityID},
		{"Requests", fmt.Sprintf("%d sent, %d accepted, %d turned away (409), %d shed (429), %d failed", s.Sent, s.Accepted, s.TurnedAway, s.Shed, s.Failed)},
		{"A second", fmt.Sprintf("%.0f answered, %.0f accepted, %.0f decided", s.AnsweredPerSecond, s.AcceptedPerSecond, s.DecidedPerSecond)},
		{"Time to accept", fmt.Sprintf("p50 %.1f ms, p90 %.1f ms, p99 %.1f ms, max %.1f ms", at.P50, at.P90, at.P99, at.Max)},
	}, outcomes}
}
