package main

import (
	"fmt"
	"io"
	"text/tabwriter"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func newColumns(out io.Writer) *tabwriter.Writer { return tabwriter.NewWriter(out, 0, 0, 2, ' ', 0) }

// messageTable prints nothing until it is flushed.
type messageTable struct{ *tabwriter.Writer }

func newMessageTable(out io.Writer) messageTable {
	table := messageTable{newColumns(out)}
	fmt.Fprintln(table, "ID\tSTATE\tLANE\tPARKED\tRETRIES\tPROBLEM")
	return table
}

func (t messageTable) add(p *ledger.Parked) error {
	_, err := fmt.Fprintf(t, "%s\t%s\t%s\t%v\t%d\t%.120s\n", p.ID, p.State, p.Lane, p.ParkedAt, p.Retries, httpapi.Printable(p.Problem))
	return err
}

func printMessage(out io.Writer, m *httpapi.Message) error {
	columns := newColumns(out)
	for _, field := range [][2]string{
		{"Id", m.MessageID}, {"State", string(m.State)},
		{"Record", fmt.Sprintf("%s lane, partition %d, offset %d", m.Lane, m.Partition, m.Offset)},
		{"Parked", timeIfSet(m.ParkedAt)}, {"Retries", fmt.Sprint(m.Retries)}, {"Next retry", timeIfSet(m.RetryAt)}, {"Settled", timeIfSet(m.SettledAt)},
		{"Pays order", httpapi.Printable(m.PaysOrder)}, {"Problem", m.Problem}, {"Key", httpapi.Printable(m.Key)}, {"Value", m.Text},
	} {
		if field[1] != "" {
			fmt.Fprintf(columns, "%s\t%s\n", field[0], field[1])
		}
	}
	return columns.Flush()
}

func timeIfSet(at domain.Time) string {
	if at == 0 {
		return ""
	}
	return at.String()
}
