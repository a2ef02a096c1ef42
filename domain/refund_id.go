package domain

import (
	"crypto/sha256"
	"fmt"
	"strings"
)

// RefundPurpose tells apart the refunds that Pintuan makes from one payment. A payment has at most one for each purpose.
type RefundPurpose string

// RefundRemainder is the refund of all that is left of a payment, because it pays for nothing or its order has closed.
const RefundRemainder RefundPurpose = ""

// automaticRefundPrefix starts the ids of the refunds that Pintuan makes.
const automaticRefundPrefix = "PTR"

const automaticRefundIDBytes = 32

// AutomaticRefundID is 32 letters and digits. It depends on nothing but the payment and the purpose. A database
// that is restored and replayed therefore gives a refund the same id again, and the provider does not pay it twice.
func AutomaticRefundID(payment PaymentID, purpose RefundPurpose) RefundID {
	seed := string(payment)
	if purpose != RefundRemainder {
		// No id has a control character, so this is never another payment's id.
		seed += "\x00" + string(purpose)
	}
	sum := sha256.Sum256([]byte(seed))
	return RefundID(automaticRefundPrefix + fmt.Sprintf("%X", sum)[len(automaticRefundPrefix):automaticRefundIDBytes])
}

func looksAutomatic(id RefundID) bool {
	digits, prefixed := strings.CutPrefix(string(id), automaticRefundPrefix)
	return prefixed && len(id) == automaticRefundIDBytes && strings.Trim(digits, "0123456789ABCDEF") == ""
}
