package door

import (
	"strconv"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
)

func TestNoWinnerIsForgottenAndFewOthersPass(t *testing.T) {
	const count = 30_000
	for name, test := range map[string]struct{ alreadyUsed, mostOthers int }{"with room": {0, count / 1000}, "past the bound": {mostFilterBytes, count}} {
		var set winners
		used, others := test.alreadyUsed, 0
		for i := range count {
			set.add(domain.OrderID("won-"+strconv.Itoa(i)), &used)
		}
		for i := range count {
			if !set.mayHave(domain.OrderID("won-" + strconv.Itoa(i))) {
				t.Fatalf("%s: winner %d is forgotten", name, i)
			}
			if set.mayHave(domain.OrderID("lost-" + strconv.Itoa(i))) {
				others++
			}
		}
		if grown := used - test.alreadyUsed; others > test.mostOthers || grown != set.bytes() || grown > 10*count || test.alreadyUsed > 0 && grown > 1000 {
			t.Errorf("%s: %d others pass, and the filters take %d bytes", name, others, grown)
		}
	}
}
