package store_test

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/export"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/scenario"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

func TestStoreScenarios(t *testing.T) {
	t.Parallel()
	open := dbtest.Reusing(t, dbtest.NewDatabase(t))
	scenario.TestScripts(t, "testdata", func(clock func() domain.Time) scenario.Backend {
		backend := open(clock)
		return &office{Backend: backend, db: backend.(dbtest.Backend).Store}
	}, *update)
}

// office adds these steps. A list takes limit=N, and with the word next it sends the last cursor that any list gave.
//
//	orders [userId= activityId= status=], refunds [status=], groups activityId=, tasks
//	payment paymentId=
//	export kind= from= to= [rejected]     in UTC+8
//	purge before=
type office struct {
	scenario.Backend
	db     *store.Store
	cursor string
}

func (o *office) Steps() map[string]scenario.Step {
	return map[string]scenario.Step{
		"orders": listing(o, func(ctx context.Context, f scenario.Fields, p store.Paging) (store.Page[domain.Order], error) {
			return o.db.Orders(ctx, store.OrderFilter{UserID: domain.UserID(f["userId"]), AllUsers: f["userId"] == "", ActivityID: domain.ActivityID(f["activityId"]), Status: domain.OrderStatus(f["status"])}, p)
		}, func(r *domain.Order) string { return fmt.Sprintf("%s %s", r.OrderID, r.Status) }),
		"refunds": listing(o, func(ctx context.Context, f scenario.Fields, p store.Paging) (store.Page[domain.Refund], error) {
			return o.db.Refunds(ctx, []domain.RefundStatus{domain.RefundStatus(f["status"])}, p)
		}, describeRefund),
		"groups": listing(o, func(ctx context.Context, f scenario.Fields, p store.Paging) (store.Page[domain.Group], error) {
			return o.db.JoinableGroups(ctx, domain.ActivityID(f["activityId"]), p)
		}, func(r *domain.Group) string { return fmt.Sprintf("%s lacks %d", r.GroupID, r.SeatsToPay()) }),
		"tasks": listing(o, func(ctx context.Context, _ scenario.Fields, p store.Paging) (store.Page[domain.Task], error) {
			return o.db.WaitingTasks(ctx, p)
		}, func(r *domain.Task) string { return string(r.TaskID) }),
		"payment": o.payment, "export": o.export, "purge": o.purge,
	}
}

func describeRefund(r *domain.Refund) string {
	return fmt.Sprintf("%d of %s %s", r.Amount, r.PaymentID, r.Status)
}

func listing[T any](o *office, read func(context.Context, scenario.Fields, store.Paging) (store.Page[T], error), describe func(*T) string) scenario.Step {
	return func(ctx context.Context, _ *scenario.Sale, f scenario.Fields) (lines []string, err error) {
		var paging store.Paging
		if paging.Limit, err = strconv.Atoi(cmp.Or(f["limit"], "0")); err != nil {
			return nil, err
		}
		if _, next := f["next"]; next {
			paging.Cursor = o.cursor
		}
		page, err := read(ctx, f, paging)
		for _, row := range page.Items {
			lines = append(lines, describe(row))
		}
		if page.NextCursor == "" {
			return append(lines, "(end)"), err
		}
		o.cursor = page.NextCursor
		return append(lines, "(more)"), err
	}
}

func (o *office) payment(ctx context.Context, _ *scenario.Sale, f scenario.Fields) ([]string, error) {
	p, err := o.db.Payment(ctx, domain.PaymentID(f["paymentId"]))
	if errors.Is(err, store.ErrNotFound) {
		return []string{"not found"}, nil
	} else if err != nil {
		return nil, err
	}
	lines := []string{fmt.Sprintf("%d for %s accepted=%t", p.Amount, p.OrderID, p.Accepted)}
	for _, refund := range p.Refunds {
		lines = append(lines, "refund "+describeRefund(&refund))
	}
	return lines, nil
}

func (o *office) export(ctx context.Context, _ *scenario.Sale, f scenario.Fields) ([]string, error) {
	from, fromErr := f.Time("from")
	to, toErr := f.Time("to")
	_, rejected := f["rejected"]
	request := export.Request{Kind: export.Kind(f["kind"]), Period: sqldb.Period{From: from, To: to}, Zone: time.FixedZone("", 8*3600), Rejected: rejected}
	var out strings.Builder
	_, err := request.Write(ctx, ledger.Of(o.db).DB, &out)
	visible := strings.ReplaceAll(strings.TrimSuffix(out.String(), "\r\n"), "\uFEFF", "(BOM)")
	return strings.Split(visible, "\r\n"), errors.Join(fromErr, toErr, err)
}

func (o *office) purge(ctx context.Context, sale *scenario.Sale, f scenario.Fields) ([]string, error) {
	before, err := f.Time("before")
	if err != nil {
		return nil, err
	}
	sale.Forget(before)
	total := 0
	err = ledger.Of(o.db).Purge(ctx, before, func(deleted int) error { total += deleted; return nil })
	return []string{fmt.Sprint("rows deleted: ", total)}, err
}
