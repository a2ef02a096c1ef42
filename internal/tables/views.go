package tables

import (
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// ViewsOf reads what remains of the activities' items.
func ViewsOf(s sqldb.Session, activities []*domain.Activity) (map[domain.ActivityID]*domain.ActivityView, error) {
	var offered []domain.ProductID
	for _, activity := range activities {
		offered = append(offered, sqldb.Map(activity.Settings.Items, func(item domain.Item) domain.ProductID { return item.ProductID })...)
	}
	products := map[domain.ProductID]*domain.Product{}
	err := sqldb.LoadKeys(s, Products, offered, products, ProductID)
	views := map[domain.ActivityID]*domain.ActivityView{}
	for _, activity := range activities {
		views[activity.ActivityID] = activity.View(products)
	}
	return views, err
}
