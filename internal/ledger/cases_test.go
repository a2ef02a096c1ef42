package ledger_test

import (
	"fmt"
	"testing"

	"github.com/pintuan-go/pintuan/internal/dbtest"
)

// These are faults that other shops have had. One more needs MySQL: TestDecisionUsesTheLockedReadOfStock.

// rounds is how often a race is run, so that it goes both ways.
const rounds = 5

func TestTwoBuyersOfTheLastUnitGetOneOrder(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("activity", "activity activityId=other")
		for i := range 2 * rounds {
			s.Do("stock delta=1")
			s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1, "refused sold_out": 1, "order.rejected": 1},
				fmt.Sprint("place orderId=a", i), fmt.Sprintf("place orderId=b%d activityId=%s", i, []string{"sale", "other"}[i%2]))
		}
	})
}

func TestSharedProductsInOppositeOrdersAreEachDeductedOnce(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=20", "stock productId=cup delta=20", "activity items=tea:1,cup:1", "activity activityId=other items=cup:1,tea:1")
		for i := range 10 {
			s.ExpectRace(dbtest.Tally{"applied": 4, "order.placed": 4},
				fmt.Sprintf("place orderId=a%d; place orderId=b%[1]d productId=cup", i),
				fmt.Sprintf("place orderId=c%d activityId=other productId=cup; place orderId=d%[1]d activityId=other", i))
		}
		s.Expect("show product tea available held", "available=0 held=20")
		s.Expect("show product cup available held", "available=0 held=20")
	})
}

func TestCancelAndTimeoutReturnStockOnce(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=10", "activity")
		for _, order := range dbtest.Numbered(rounds, "orderId=o%d") {
			s.Do("place quantity=2 "+order, "advance 15m")
			dbtest.Same(s.T, "the closings", 1, s.Race("cancel "+order, "expire")["order.closed"])
			s.Expect("show product tea available held", "available=10 held=0")
		}
	})
}

func TestCancelBeforeItsOrderLeavesTheIDCancelled(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=10", "activity", "cancel orderId=o1")
		s.Expect("place orderId=o1", "refused cancelled (seen before)")
		for _, order := range dbtest.Numbered(rounds, "raced%d") {
			s.Race("cancel orderId="+order, "place orderId="+order)
			s.Expect("show order "+order+" reason", "reason=cancelled")
		}
		s.Expect("show product tea available held", "available=10 held=0")
	})
}

func TestLatePaymentIsRefundedAndTheNextBuyerKeepsTheUnit(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a", "advance 15m", "expire", "place orderId=b", "pay orderId=b")
		s.ExpectRace(dbtest.Tally{"applied": 2, "refund.due": 1}, "pay orderId=a", "pay orderId=a")
		s.Expect("show order a status reason", "status=closed reason=pay_timeout")
		s.Expect("show order b status", "status=paid")
	})
}

func TestOnePaymentNoticeTwiceAtOnceCountsOnce(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=10", "activity")
		for _, order := range dbtest.Numbered(rounds, "orderId=o%d") {
			s.Do("place " + order)
			s.ExpectRace(dbtest.Tally{"applied": 2, "order.paid": 1}, "pay "+order, "pay "+order)
		}
	})
}

func TestLastTwoMembersPayingAtOnceFormTheGroup(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=10", "activity")
		for _, leader := range dbtest.Numbered(rounds, "o%d") {
			s.Do("place orderId="+leader, "place orderId=with"+leader+" groupId="+leader)
			s.ExpectRace(dbtest.Tally{"applied": 2, "order.paid": 2, "group.formed": 1, "order.confirmed": 2}, "pay orderId="+leader, "pay orderId=with"+leader)
		}
	})
}

func TestTenJoinersForOneSeatAdmitOne(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=20", "activity", "place orderId=leader")
		s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1, "refused group_full": 9, "order.rejected": 9}, dbtest.Numbered(10, "place orderId=o%d groupId=leader")...)
		s.Expect("show product tea available held", "available=18 held=2")
	})
}

func TestGroupShortAtItsDeadlineFailsAndRefunds(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=10", "activity groupSize=3", "batch place orderId=a; place orderId=b groupId=a; pay orderId=a; pay orderId=b", "advance 1h")
		s.ExpectRace(dbtest.Tally{"applied": 2, "group.failed": 1, "order.closed": 2, "refund.due": 2}, "expire", "expire")
		s.Expect("show product tea", "productId=tea available=10 held=0 sold=0")
	})
}

func TestUnpaidOrderCountsAgainstTheUserLimitUntilItCloses(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=10", "activity perUserLimit=2")
		s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1, "refused over_user_limit": 3, "order.rejected": 3}, dbtest.Numbered(4, "place orderId=o%d userId=ann quantity=2")...)
		s.Expect("place orderId=next userId=ann", "refused over_user_limit", "> order.rejected next over_user_limit")
		s.Do("advance 15m", "expire")
		s.ExpectRace(dbtest.Tally{"applied": 1, "order.placed": 1}, "place orderId=last userId=ann quantity=2")
	})
}

func TestSoldOutStaysRefusedAfterStockComesBack(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity", "place orderId=a", "place orderId=b", "cancel orderId=a")
		s.Expect("place orderId=b", "refused sold_out (seen before)")
		s.Expect("show product tea available", "available=1")
	})
}

func TestBuyerOfTheLastUnitWhoRetriesGetsTheirOrder(t *testing.T) {
	dbtest.WithShop(t, func(s dbtest.Shop) {
		s.Do("stock delta=1", "activity")
		s.ExpectRace(dbtest.Tally{"applied": 2, "order.placed": 1}, "place orderId=a", "place orderId=a")
		s.Expect("place orderId=a", "applied (seen before)")
	})
}
