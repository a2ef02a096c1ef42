package consumer

import (
	"context"
	"fmt"
	"strings"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/tablelog"
)

// pulseSilence is how long the database's pulse must stand still before no process counts as running.
const pulseSilence = 4 * domain.Second

const howToMove = "to move the database on purpose, run `pintuan migrate --move-queue`"

// describeQueue spells a broker.Named.Name.
func describeQueue(name string) string {
	kind, namespace, found := strings.Cut(name, "/")
	if !found {
		return "the " + name + " queue"
	}
	return fmt.Sprintf("namespace %s on %s%s", namespace, strings.ToUpper(kind[:1]), kind[1:])
}

func errOtherQueue(former, name string) error {
	formerKind, _, _ := strings.Cut(former, "/")
	flag := "--queue"
	if strings.HasPrefix(name, formerKind+"/") {
		flag = "--namespace"
	}
	return fmt.Errorf("%w: this database belongs to %s, not to %s, so %s is missing or wrong; %s",
		ErrWrongQueue, describeQueue(former), describeQueue(name), flag, howToMove)
}

func errTaken(name string) error {
	return fmt.Errorf("%w: %s belongs to another database, so --database is missing or wrong; a second shop needs a --namespace of its own",
		ErrWrongQueue, describeQueue(name))
}

func errOlderCopy(name string) error {
	return fmt.Errorf("%w: consumers are reading %s for a newer database than this one, so --database is missing or wrong; "+
		"if it has been restored from a backup, stop the consumers and run `pintuan recover`", ErrWrongQueue, describeQueue(name))
}

func errForgotten(name string) error {
	return fmt.Errorf("%w: %s does not know this database, so --queue names another server; "+
		"if its records have been deleted, run `pintuan recover --skip-lost`; %s", ErrWrongQueue, describeQueue(name), howToMove)
}

// checkLocalUnused fails if leaving the log in the database would strand a command or an event.
// It takes some seconds if a process has run a moment ago.
func (p Pairing) checkLocalUnused(ctx context.Context) error {
	refuse := func(why string) error {
		return fmt.Errorf("%w: this database belongs to %s, %s; leave --queue out until it is drained and every process has stopped, or, %s",
			ErrWrongQueue, describeQueue(broker.LocalName), why, howToMove)
	}
	first, err := tablelog.UseOf(ctx, ledger.Of(p.Store), p.group())
	if err != nil {
		return err
	}
	use := first
	if silence := first.Now.Sub(p.lastBeat(first)); silence < pulseSilence {
		if err := sleep(ctx, (pulseSilence - max(silence, 0)).Std()); err != nil {
			return err
		}
		use, err = tablelog.UseOf(ctx, ledger.Of(p.Store), p.group())
	}
	switch {
	case err != nil:
		return err
	case p.lastBeat(use) > p.lastBeat(first):
		return refuse("which a process is serving")
	case use.Commands > 0:
		return refuse(fmt.Sprintf("in which %d commands wait", use.Commands))
	case use.Events > 0:
		return refuse(fmt.Sprintf("in which %d events wait for the webhook or a subscriber", use.Events))
	}
	return nil
}

// lastBeat leaves out the pulse that this process may be beating itself.
func (p Pairing) lastBeat(use tablelog.Use) domain.Time {
	if p.running {
		return use.API
	}
	return max(use.API, use.Process)
}
