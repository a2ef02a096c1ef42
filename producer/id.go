package producer

import (
	"crypto/rand"

	"github.com/oklog/ulid/v2"

	"github.com/pintuan-go/pintuan/domain"
)

// NewOrderID returns 26 letters and digits that cannot be guessed. They sort by time, which keeps database inserts fast.
// Call it when the buyer opens the checkout, not when they press the button, so that a second press sends the same order.
func NewOrderID() domain.OrderID { return domain.OrderID(newID()) }

func newID() string { return ulid.MustNew(ulid.Now(), rand.Reader).String() }
