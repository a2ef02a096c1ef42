package broker

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
)

// Salvaged is what could be read from a record that is not a valid command.
type Salvaged struct {
	// OrderID is empty if the record names no order.
	OrderID domain.OrderID
	// Pays is true if the record looks like a payment.
	Pays bool
}

// Salvage reads a record up to its first JSON error, so that a malformed payment can still keep its order from
// timing out. Every version of the wire format has the order's id in "orderId", at the top level or one below.
func Salvage(value []byte) (found Salvaged) {
	tokens := jsontext.NewDecoder(bytes.NewBuffer(bytes.TrimPrefix(value, byteOrderMark)), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	for {
		token, err := tokens.ReadToken()
		if err != nil {
			return found
		}
		depth := tokens.StackDepth()
		if parent, tokensRead := tokens.StackIndex(depth); token.Kind() != '"' || parent != '{' || tokensRead%2 == 0 || depth > 2 {
			continue
		}
		switch strings.ToLower(withoutDelimiters.Replace(token.String())) {
		case "pay", "paymentid":
			found.Pays = true
		case "orderid":
			var id domain.OrderID
			if text, err := tokens.ReadValue(); err == nil && found.OrderID == "" && id.UnmarshalJSON(text) == nil && domain.CheckID("orderId", id) == nil {
				found.OrderID = id
			}
		}
	}
}

var withoutDelimiters = strings.NewReplacer("_", "", "-", "")
