// Command pintuan runs the group-buy order pipeline.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/internal/audit"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/webhook"
	"github.com/pintuan-go/pintuan/producer"
)

const (
	exitFailed    = 1
	exitCannotRun = 2
)

type commands struct {
	Demo     demoCommand     `cmd:"" help:"Run a whole sale in a temporary directory, and tell what happened."`
	Serve    serveCommand    `cmd:"" help:"Run the API and the consumer until SIGTERM or SIGINT, then drain."`
	Migrate  migrateCommand  `cmd:"" help:"Bring the schema, topics and queues up to date."`
	Recover  recoverCommand  `cmd:"" help:"Replay what the database has lost, as by a restore, and list the outcomes that differ."`
	Audit    auditCommand    `cmd:"" help:"Check the promises against the rows. Exit 0 if they hold, 1 if not, 2 if the audit could not run."`
	Export   exportCommand   `cmd:"" help:"Write the payments, refunds or orders of a period as CSV."`
	Messages messagesCommand `cmd:"" help:"List, show, replay or discard the commands that could not be applied."`
	Expiry   expiryCommand   `cmd:"" help:"Hold or release all timeouts."`
	Webhooks webhooksCommand `cmd:"" help:"List or replay the events that the webhook refused for a day."`
	Status   statusCommand   `cmd:"" help:"Show the backlogs, and all else that waits."`
	Order    orderCommand    `cmd:"" help:"Show an order, with its timeline."`
	Group    groupCommand    `cmd:"" help:"Show a group, with its seats."`
	Activity activityCommand `cmd:"" help:"Create or change an activity from a file."`
	Stock    stockCommand    `cmd:"" help:"Add or remove stock."`
	Tasks    tasksCommand    `cmd:"" help:"List the delayed tasks that are waiting, the soonest first."`
	Doctor   doctorCommand   `cmd:"" help:"Check each server's reachability, rights and durability settings, and change nothing."`
	Load     loadCommand     `cmd:"" help:"Send a spike of orders to a running system, in a sale of its own."`
	Version  versionCommand  `cmd:"" help:"Print the version."`
}

// terminal has results on stdout, and logs and errors on stderr.
type terminal struct{ stdout, stderr io.Writer }

// cannotRunError ends the program with exitCannotRun.
type cannotRunError struct{ error }

func main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		// Little is live and batches make much garbage, so the default would collect many times a second.
		debug.SetGCPercent(200)
	}
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:], terminal{os.Stdout, os.Stderr}))
}

// run returns the exit code.
func run(ctx context.Context, args []string, out terminal) int {
	err := dispatch(ctx, args, out)
	if err == nil {
		return 0
	}
	fmt.Fprintln(out.stderr, "pintuan:", strings.ReplaceAll(err.Error(), "\n", "; "))
	if errors.As(err, new(cannotRunError)) {
		return exitCannotRun
	}
	return exitFailed
}

func dispatch(ctx context.Context, args []string, out terminal) error {
	helped := false
	parser := kong.Must(new(commands),
		kong.Name("pintuan"), kong.Description("The order pipeline of a group-buy shop."),
		kong.DefaultEnvars("PINTUAN"), kong.Writers(out.stdout, out.stderr), kong.Exit(func(int) { helped = true }),
		kong.BindTo(ctx, (*context.Context)(nil)), kong.Bind(out),
		kong.Vars{
			"dataDir": backend.DefaultDataDir, "queue": backend.DefaultQueue, "timer": backend.DefaultTimer, "namespace": backend.DefaultNamespace,
			"sweepEvery": consumer.DefaultSweepEvery.String(), "maxBatch": fmt.Sprint(consumer.DefaultMaxBatch), "grace": audit.DefaultGrace.String(),
			"retention": days(consumer.MinRetention).String(), "maxInFlight": fmt.Sprint(producer.DefaultMaxInFlight), "webhookGroup": webhook.DefaultGroup,
			"retries": fmt.Sprint(consumer.DefaultRetries), "outageGrace": consumer.DefaultOutageGrace.String(),
		})
	if len(args) == 0 {
		args = []string{"--help"}
	}
	chosen, err := parser.Parse(args)
	switch {
	case helped:
		return nil
	case err != nil:
		return cannotRunError{errors.New(withoutValues(err.Error(), parser.Model) + " (see --help)")}
	}
	return chosen.Run()
}
