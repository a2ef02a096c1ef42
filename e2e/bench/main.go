// Command bench measures Pintuan beside the designs that shops usually run, on
// the servers of `make stack-up`. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Only      []string `enum:"${workloads}" placeholder:"NAME" help:"Workloads to run, of ${workloads}. The last four run only if named."`
	Skip      []string `help:"Contestants to leave out, such as row-lock."`
	Out       string   `help:"File to write the medians to, as JSON, after each workload."`
	From      []string `help:"Run nothing, and report on these files from --out. A later one's workloads replace an earlier one's."`
	Chart     string   `help:"File to draw the rates in, as SVG."`
	Rounds    int      `default:"3" help:"Alternating rounds."`
	Scale     float64  `default:"1" help:"Multiplies the size of every workload."`
	Seed      uint64   `default:"1" help:"Seed of the generated requests."`
	IDs       idShape  `name:"ids" enum:",ulid,uuid,snowflake" default:"" help:"Shape of order ids, if not the workload's own."`
	GroupSize int      `default:"3" help:"Members in a group."`
	Metadata  int      `help:"Bytes of metadata in each request."`
	Consumers int      `default:"1" help:"Consumer processes in a drain."`
	Serve     []string `help:"More flags for pintuan serve."`
}

// Validate is called by kong.
func (o options) Validate() error {
	if o.Rounds < 1 || o.Consumers < 1 || o.GroupSize < 2 || o.Scale <= 0 || o.Metadata < 0 {
		return errors.New("--rounds, --consumers and --scale must be above 0, --group-size above 1, and --metadata not negative")
	}
	return nil
}

func (o options) scaled(count int) int { return max(1, int(float64(count)*o.Scale)) }

func main() {
	// The baselines run in this process, and get the setting that pintuan has.
	debug.SetGCPercent(200)
	var o options
	var names []string
	for _, w := range workloads() {
		names = append(names, w.name)
	}
	cli := kong.Parse(&o, kong.Vars{"workloads": strings.Join(names, ", ")})
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	cli.FatalIfErrorf(err)
}

func run(ctx context.Context, o options) (err error) {
	all := results{}
	if len(o.From) > 0 {
		err = all.load(o.From)
	} else {
		err = all.measure(ctx, o)
	}
	rows := all.rows()
	fmt.Print("\n", table(rows))
	if o.Chart != "" {
		err = errors.Join(err, drawChart(o.Chart, all))
	}
	return errors.Join(err, brokenRules(rows))
}

// measure goes on after a workload has failed, and returns every failure.
func (r results) measure(ctx context.Context, o options) (failures error) {
	judge := &referee{options: o, tuned: map[string]int{}}
	for _, heat := range heats(o.Only) {
		start := time.Now()
		for _, outcome := range judge.run(ctx, heat) {
			if outcome.err != nil {
				fmt.Printf("%s FAILED: %v\n", outcome.name, outcome.err)
				failures = errors.Join(failures, fmt.Errorf("%s: %w", outcome.name, outcome.err))
				continue
			}
			fmt.Printf("%s, median: %v\n", outcome.name, outcome.medians)
			r[outcome.name] = outcome.medians.withoutDetails()
			failures = errors.Join(failures, r.save(o.Out))
		}
		fmt.Printf("That took %v.\n\n", time.Since(start).Round(time.Second))
		if ctx.Err() != nil {
			return errors.Join(failures, ctx.Err())
		}
	}
	return failures
}
