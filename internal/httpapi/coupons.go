package httpapi

import (
	"net/http"
	"reflect"

	"github.com/pintuan-go/pintuan/domain"
)

// couponBody takes all that a GET returns, so that it can be sent back as it is.
type couponBody struct {
	domain.PutCoupon
	Available domain.Units `json:"available,omitzero" doc:"Ignored."`
}

var couponRefusals = refusals{
	domain.BelowAlreadyTaken: {Field: "total", Detail: "total is below the number of orders that hold the coupon"},
}

func (a *API) couponEndpoints() []endpoint {
	coupon := reflect.TypeFor[domain.Coupon]()
	return []endpoint{listEndpoint(endpoint{
		id: "listCoupons", path: "/v1/coupons", summary: "List the coupons, by id",
	}, unfiltered(a.config.Store.Coupons)), {
		id: "putCoupon", method: http.MethodPut, path: "/v1/coupons/{id}", handle: a.putCoupon,
		summary: "Create a coupon, or replace its terms", body: reflect.TypeFor[couponBody](), optional: []string{"couponId"}, answer: coupon,
	}, {
		id: "getCoupon", method: http.MethodGet, path: "/v1/coupons/{id}", handle: a.coupons().get,
		summary: "Read a coupon, with how many are available", answer: coupon,
	}}
}

func (a *API) coupons() finder[domain.CouponID, domain.Coupon] {
	return finder[domain.CouponID, domain.Coupon]{"couponId", a.config.Store.Coupon, "there is no coupon %q"}
}

func (a *API) putCoupon(w http.ResponseWriter, r *http.Request) error {
	var body couponBody
	if err := decodeAt(w, r, &body, "couponId", &body.CouponID); err != nil {
		return err
	}
	if err := a.execute(r, body.PutCoupon, couponRefusals); err != nil {
		return err
	}
	return a.coupons().get(w, r)
}
