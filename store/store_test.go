package store_test

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
	"github.com/pintuan-go/pintuan/store"
)

func TestMigratingAgainKeepsTheRows(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a")
		before := s.Tables()
		dbtest.Check(s.T, s.OtherStore.Migrate(s.Context()))
		dbtest.Same(s.T, "the rows", before, s.Tables())
	})
}

func TestProcessesMayOpenAndMigrateAtOnce(t *testing.T) {
	t.Parallel()
	for range 2 {
		config := dbtest.NewDatabase(t)
		dbtest.AtOnce(t, 4, func(int) error {
			db, err := store.Open(t.Context(), config)
			if err != nil {
				return err
			}
			defer db.Close()
			return db.Migrate(t.Context())
		})
	}
}

func TestCheckRefusesAMissingOrNewerSchema(t *testing.T) {
	t.Parallel()
	db := dbtest.Open(t, dbtest.NewDatabase(t))
	dbtest.ExpectError(t, db.Check(t.Context()), "run pintuan migrate")
	dbtest.ExpectError(t, db.Check(t.Context()), "has no schema")
	dbtest.Check(t, db.Migrate(t.Context()))
	dbtest.Check(t, db.Check(t.Context()))
	dbtest.Check(t, dbtest.Exec(t.Context(), ledger.Of(db).DB, "INSERT INTO schema_versions (version_id, is_applied) VALUES (999, 1)"))
	dbtest.ExpectError(t, db.Check(t.Context()), "newer release")
	dbtest.ExpectError(t, db.Migrate(t.Context()), "newer release")
}

func TestURLErrorIsOneLineWithoutThePassword(t *testing.T) {
	hangsUp, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	dbtest.Check(t, err)
	defer hangsUp.Close()
	go func() {
		for connection, err := hangsUp.Accept(); err == nil; connection, err = hangsUp.Accept() {
			connection.Close()
		}
	}()
	host := hangsUp.Addr().String()
	for url, want := range map[string]string{
		"mysql://shop:hunter2@HOST/db":         host,
		"mysql://shop:x@hunter2@HOST/db":       host,
		"mysql://shop:hunter2@HOST":            "names no database",
		"mysql://shop:hunter2@HOST/db?bogus=1": "option",
		"postgres://shop:hunter2@HOST/db":      "must look like",
		"shop:hunter2@tcp(HOST)/db":            "must look like",
		"mysql://shop:hunter2%@HOST/db":        "percent-encoded",
		"mysql://shop:hunter2/x@HOST/db":       "percent-encoded",
		"mysql://shop:hunter2#x@HOST/db":       "percent-encoded",
		"mysql://shop:hunter2?x@HOST/db":       "percent-encoded",
	} {
		_, err := store.Open(t.Context(), store.Config{URL: strings.Replace(url, "HOST", host, 1)})
		dbtest.ExpectError(t, err, want)
		if strings.Contains(err.Error(), "hunter2") || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s: %q", url, err)
		}
	}
}

func TestAnOrderCanHaveEveryStatusAndReason(t *testing.T) {
	t.Parallel()
	db, statuses := dbtest.Migrated(t, dbtest.NewDatabase(t)), domain.OrderStatuses()
	for code, info := range domain.Reasons() {
		want := &domain.Order{Place: domain.Place{OrderID: domain.OrderID(fmt.Sprint(code))}, Status: statuses[code%len(statuses)], Reason: info.Reason}
		dbtest.Check(t, ledger.Of(db).DB.Transact(t.Context(), func(tx sqldb.Session) error { return tables.Orders.Insert(tx, []*domain.Order{want}) }))
		got, err := db.Order(t.Context(), want.OrderID)
		dbtest.Check(t, err)
		dbtest.Same(t, "the orders", want, got)
	}
}

func TestAGroupsTermsComeBackWithItsTiers(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=2", "activity groupSize=3 formAtDeadlineIfPaid=2 items=tea:100:::::1@90/3@80", "place orderId=a", "pay orderId=a")
		group, err := s.Store.Group(s.Context(), "a")
		dbtest.Check(s.T, err)
		tiers := []domain.Tier{{Members: 1, Price: new(domain.Money(90))}, {Members: 3, Price: new(domain.Money(80))}}
		dbtest.Same(s.T, "the terms", domain.GroupTerms{TierProductID: "tea", Tiers: tiers}, group.GroupTerms)
		dbtest.Same(s.T, "the rest", []any{2, &tiers[0], &tiers[1]}, []any{group.FormAtDeadlineIfPaid, group.Tier, group.NextTier})
	})
}
