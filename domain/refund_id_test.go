package domain

import "testing"

// A provider knows a refund by this id, so it must never change.
func TestRefundOfTheRemainderKeepsItsReleasedID(t *testing.T) {
	if got := AutomaticRefundID("pay-a", RefundRemainder); got != "PTR4593EE0C699EEF2EA40AFC40C9D34" {
		t.Errorf("got %s", got)
	}
}

func TestEachPaymentAndPurposeHasARefundIDOfItsOwn(t *testing.T) {
	seen := map[RefundID]bool{}
	for _, payment := range []PaymentID{"a", "ab", "abc"} {
		for _, purpose := range []RefundPurpose{RefundRemainder, "b", "c", "bc"} {
			id := AutomaticRefundID(payment, purpose)
			shops := RefundOrder{RefundID: id, OrderID: "o", ActivityID: "a", Amount: 1, Reason: "r"}
			if seen[id] || len(id) != 32 || shops.Validate() == nil {
				t.Errorf("%q for %q has the id %s, which is taken, has another length, or is open to a shop's own refund", payment, purpose, id)
			}
			seen[id] = true
		}
	}
}
