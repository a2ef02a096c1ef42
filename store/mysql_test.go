//go:build e2e

package store_test

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/store"
)

func TestMySQLClockIsUTCMilliseconds(t *testing.T) {
	now, err := dbtest.Open(t, dbtest.NewDatabase(t)).Now(t.Context())
	if err != nil || time.Since(now.Std()).Abs() > time.Minute {
		t.Errorf("the clock reads %v: %v", now, err)
	}
}

func TestRefusedLoginNamesTheServerAndNotThePassword(t *testing.T) {
	address, err := url.Parse(stacktest.Database(t))
	dbtest.Check(t, err)
	address.User = url.UserPassword(stacktest.UniqueName(), "hunter2")
	_, err = store.Open(t.Context(), store.Config{URL: address.String()})
	if err == nil || !strings.Contains(err.Error(), address.Host) || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestANewReasonNeedsNoMigrationFile(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("place orderId=a")
		s.Exec("ALTER TABLE orders MODIFY reason ENUM ('', 'activity_not_found') CHARACTER SET binary NOT NULL DEFAULT ''")
		dbtest.ExpectError(s.T, s.Store.Check(s.Context()), "run pintuan migrate")
		dbtest.Check(s.T, s.Store.Migrate(s.Context()))
		s.Do("activity", "place orderId=b")
		dbtest.Same(s.T, "the reasons", "activity_not_found sold_out", s.Remaining("orders", "reason"))
	})
}
