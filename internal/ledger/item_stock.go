package ledger

import (
	"context"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/internal/tables"
)

// announcementsTable has what was last announced of each item that has ever sold out.
var announcementsTable = sqldb.Table[domain.ItemStock]{Name: "item_announcements", Columns: []sqldb.Column[domain.ItemStock]{
	sqldb.Text("activity_id", func(i *domain.ItemStock) *domain.ActivityID { return &i.ActivityID }),
	sqldb.Text("product_id", func(i *domain.ItemStock) *domain.ProductID { return &i.ProductID }),
	sqldb.Int("remaining", func(i *domain.ItemStock) *domain.Units { return &i.Remaining }).Mutable(),
	sqldb.Int("version", func(i *domain.ItemStock) *int64 { return &i.Version }).Mutable(),
}}

// ItemKey identifies an item.
type ItemKey struct {
	ActivityID domain.ActivityID
	ProductID  domain.ProductID
}

// KeyOfItem returns the primary key.
func KeyOfItem(item *domain.ItemStock) ItemKey { return ItemKey{item.ActivityID, item.ProductID} }

// UnannouncedItems lists the items of running activities that have sold out, or come back, since they were last announced.
func (l *Ledger) UnannouncedItems(ctx context.Context) (items []*domain.ItemStock, err error) {
	err = l.snapshot(ctx, func(view session) error {
		now, err := view.Now()
		if err != nil {
			return err
		}
		all, damaged, err := tables.Activities.ReadAll(view.From(tables.Activities.Name, "activities_by_end").Where("ends_at > ?", now))
		if err != nil {
			return err
		}
		items, err = view.stockOf(slices.DeleteFunc(sqldb.WithoutDamaged(all, damaged), func(a *domain.Activity) bool { return now < a.Settings.StartsAt }))
		if err == nil {
			items, err = view.unannounced(items)
		}
		return err
	})
	return items, err
}

func (s session) stockOf(activities []*domain.Activity) (items []*domain.ItemStock, err error) {
	views, err := tables.ViewsOf(s.Session, activities)
	for _, activity := range activities {
		for _, item := range views[activity.ActivityID].Items {
			items = append(items, &domain.ItemStock{ActivityID: activity.ActivityID, ProductID: item.ProductID, Remaining: item.Remaining})
		}
	}
	return items, err
}

// unannounced keeps the items that differ from their last announcement, and gives each the version of that.
func (s session) unannounced(items []*domain.ItemStock) ([]*domain.ItemStock, error) {
	rows, err := sqldb.ReadKeys(s.Session, announcementsTable, sqldb.Map(items, func(item *domain.ItemStock) domain.ActivityID { return item.ActivityID }))
	announced := sqldb.Index(map[ItemKey]*domain.ItemStock{}, rows, KeyOfItem)
	return slices.DeleteFunc(slices.Clone(items), func(item *domain.ItemStock) bool {
		last := announced[KeyOfItem(item)]
		if last == nil {
			return item.Remaining > 0
		}
		item.Version = last.Version
		return (last.Remaining > 0) == (item.Remaining > 0)
	}), err
}

// AnnounceItems writes an event for each item that no other process has announced meanwhile.
func (l *Ledger) AnnounceItems(ctx context.Context, items []*domain.ItemStock) error {
	return l.transact(ctx, func(tx session) error {
		// The spare row's lock makes the processes take turns.
		if _, err := sqldb.ReadKeys(tx.Session, tables.Activities.KeyOnly(), []domain.ActivityID{tables.NoActivity}, tables.Activities.Locked); err != nil {
			return err
		}
		if _, err := tx.recentPositions(); err != nil {
			return err
		}
		now, err := tx.Now()
		if err != nil {
			return err
		}
		news, err := tx.unannounced(items)
		if err != nil {
			return err
		}
		events := make([]domain.Event, len(news))
		for i, item := range news {
			// A version that follows the clock still grows after the database is restored.
			item.Version = max(item.Version+1, int64(now))
			events[i] = domain.Event{Type: domain.EventItemSoldOut, Time: now, ActivityID: item.ActivityID, Item: item}
			if item.Remaining > 0 {
				events[i].Type = domain.EventItemBackInStock
			}
		}
		rows, err := outboxRowsOf(now, events, nil)
		if err != nil {
			return err
		}
		return tx.Exec(sqldb.InOrder(announcementsTable.Upserts(tx.Dialect, news), outboxTable.Inserts(tx.Dialect, rows, "")))
	})
}
