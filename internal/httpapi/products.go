package httpapi

import (
	"net/http"
	"reflect"

	"github.com/pintuan-go/pintuan/domain"
)

var stockRefusals = refusals{
	domain.IDReused:       reused("adjustmentId"),
	domain.NotEnoughStock: {Field: "delta", Detail: "delta would take the available stock below 0"},
	domain.TooMuchStock:   {Field: "delta", Detail: "delta would take the stock above the most that a product can have"},
}

func (a *API) productEndpoints() []endpoint {
	product := reflect.TypeFor[domain.Product]()
	return []endpoint{listEndpoint(endpoint{
		id: "listProducts", path: "/v1/products", summary: "List the products' stock, by id",
	}, unfiltered(a.config.Store.Products)), {
		id: "adjustStock", method: http.MethodPost, path: "/v1/products/{id}/stock", handle: a.adjustStock,
		summary: "Add or remove stock", body: reflect.TypeFor[domain.AdjustStock](), optional: []string{"productId"}, answer: product,
	}, {
		id: "getProduct", method: http.MethodGet, path: "/v1/products/{id}", handle: a.products().get,
		summary: "Read a product's stock", answer: product,
	}}
}

func (a *API) products() finder[domain.ProductID, domain.Product] {
	return finder[domain.ProductID, domain.Product]{"productId", a.config.Store.Product, "there is no product %q"}
}

func (a *API) adjustStock(w http.ResponseWriter, r *http.Request) error {
	var adjust domain.AdjustStock
	if err := decodeAt(w, r, &adjust, "productId", &adjust.ProductID); err != nil {
		return err
	}
	if err := a.execute(r, adjust, stockRefusals); err != nil {
		return err
	}
	return a.products().get(w, r)
}
