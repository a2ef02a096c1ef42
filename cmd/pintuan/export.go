package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	_ "time/tzdata" // zone names must work on a machine that has no list of them

	"github.com/schollz/progressbar/v3"

	"github.com/pintuan-go/pintuan/internal/export"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/store"
)

type exportCommand struct {
	databaseFlags
	Kind     export.Kind `arg:"" enum:"payments,refunds,orders,lines" help:"One of ${enum}."`
	From     string      `required:"" placeholder:"WHEN" help:"The start: 2027-01, 2027-01-31 or an RFC 3339 time."`
	To       string      `required:"" placeholder:"WHEN" help:"The end. A month or date is included whole; a time is not included."`
	TimeZone string      `default:"UTC" help:"Zone of --from, --to and the times in the file: Asia/Shanghai, +08:00 or UTC-5."`
	Out      string      `placeholder:"FILE" help:"Written whole or not at all. Without it, standard output."`
	Rejected bool        `help:"With orders or lines, include the rejected ones."`

	request export.Request
}

func (c *exportCommand) Run(ctx context.Context, out terminal) error {
	if err := c.readFlags(); err != nil {
		return cannotRunError{err}
	}
	return c.withStore(ctx, func(db *store.Store) (err error) {
		rows := 0
		write := func(file io.Writer) (err error) {
			if !isTerminal(file) { // rows on the screen are progress enough
				bar := newProgress(out.stderr, "Exporting", unknownTotal, progressbar.OptionShowCount(), progressbar.OptionShowBytes(true))
				defer bar.clear()
				file = watchedWriter{file, bar.add}
			}
			rows, err = c.request.Write(ctx, ledger.Of(db).DB, file)
			return err
		}
		if c.Out == "" || c.Out == "-" {
			err = write(out.stdout)
		} else {
			err = export.ToFile(c.Out, write)
		}
		if err == nil {
			fmt.Fprintln(out.stderr, c.request.Summary(rows))
		}
		return err
	})
}

func (c *exportCommand) readFlags() (err error) {
	if c.mayReplaceData() {
		return errors.New("--out must end in .csv to be in the data dir, so that it cannot replace the database")
	}
	c.request = export.Request{Kind: c.Kind, Rejected: c.Rejected}
	if c.request.Zone, err = export.ParseZone(c.TimeZone); err == nil {
		c.request.Period, err = export.ParsePeriod(c.From, c.To, c.request.Zone)
	}
	return err
}

func (c *exportCommand) mayReplaceData() bool {
	if c.Out == "" || c.Out == "-" || strings.EqualFold(filepath.Ext(c.Out), ".csv") {
		return false
	}
	data, dataErr := os.Stat(c.DataDir)
	target, targetErr := os.Stat(filepath.Dir(c.Out))
	return dataErr == nil && targetErr == nil && os.SameFile(data, target)
}
