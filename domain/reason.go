package domain

// Reason says why a command was refused, an order closed, a group failed or a refund fell due.
type Reason string

// Why a placement is rejected. The first that applies is given.
const (
	ActivityNotFound   Reason = "activity_not_found"
	ActivityNotStarted Reason = "activity_not_started"
	ActivityEnded      Reason = "activity_ended"
	ActivityPaused     Reason = "activity_paused"
	RequestTooOld      Reason = "request_too_old"
	ProductNotOffered  Reason = "product_not_offered"
	SoloNotOffered     Reason = "solo_not_offered"
	OverOrderLimit     Reason = "over_order_limit"
	OverUserLimit      Reason = "over_user_limit"
	GroupNotFound      Reason = "group_not_found"
	GroupClosed        Reason = "group_closed"
	AlreadyInGroup     Reason = "already_in_group"
	GroupFull          Reason = "group_full"
	CouponUnavailable  Reason = "coupon_unavailable"
	PriceChanged       Reason = "price_changed"
	SoldOut            Reason = "sold_out"
)

// Why an order closes. What was paid for it is refunded under the same reason.
const (
	PayTimeout        Reason = "pay_timeout"
	Cancelled         Reason = "cancelled"
	GroupFailedToForm Reason = "group_failed"
	NotShipped        Reason = "not_shipped"
	// FormedOnRequest is also the reason of the group that formed without the order.
	FormedOnRequest Reason = "formed_on_request"
)

// TierPrice is why a member gets back the difference to the tier that their group reached.
const TierPrice Reason = "tier_price"

// Why a group fails.
const (
	DeadlinePassed   Reason = "deadline_passed"
	NoMembersLeft    Reason = "no_members_left"
	FailedByOperator Reason = "failed_by_operator"
)

// Why a payment pays for nothing, and is refunded in full.
const (
	LatePayment      Reason = "late_payment"
	SecondPayment    Reason = "second_payment"
	WrongAmount      Reason = "wrong_amount"
	OrderWasRejected Reason = "order_rejected"
)

// Discarded is why a parked command that an operator gave up on was rejected, refunded or refused.
const Discarded Reason = "discarded"

// Why other commands are refused.
const (
	// OrderNotFound is also the reason of a refund for a payment whose order does not exist.
	OrderNotFound     Reason = "order_not_found"
	WrongStatus       Reason = "wrong_status"
	IDReused          Reason = "id_reused"
	NotEnoughStock    Reason = "not_enough_stock"
	TooMuchStock      Reason = "too_much_stock"
	BelowAlreadyTaken Reason = "below_already_taken"
	NothingToShip     Reason = "nothing_to_ship"
	MoreThanPaid      Reason = "more_than_paid"
	MoreThanBought    Reason = "more_than_bought"
	TooManyRefunds    Reason = "too_many_refunds"
	LineNotFound      Reason = "line_not_found"
	NoPaidMember      Reason = "no_paid_member"
	RefundNotFound    Reason = "refund_not_found"
	TaskNotFound      Reason = "task_not_found"
	TaskHasFired      Reason = "task_fired"
	TaskWasDeleted    Reason = "task_deleted"
)

// ReasonInfo is a row of the table of reasons.
type ReasonInfo struct {
	Reason Reason
	// English and Chinese are short labels for a screen.
	English, Chinese string
}

// Reasons lists every reason that Pintuan gives. A reason's index is its code, which MySQL stores in an order's row.
// So add a new one at the end, and never move or remove one. Code 0 is no reason.
func Reasons() []ReasonInfo {
	return []ReasonInfo{
		1:  {ActivityNotFound, "No such activity", "活动不存在"},
		2:  {ActivityNotStarted, "Not started", "活动未开始"},
		3:  {ActivityEnded, "Activity ended", "活动已结束"},
		4:  {ActivityPaused, "Activity paused", "活动已暂停"},
		5:  {RequestTooOld, "Waited too long", "排队超时"},
		6:  {ProductNotOffered, "Not on offer", "商品不在活动中"},
		7:  {OverOrderLimit, "Over the limit per order", "超出每单限购"},
		8:  {OverUserLimit, "Over the limit per buyer", "超出每人限购"},
		9:  {GroupNotFound, "No such group", "拼团不存在"},
		10: {GroupClosed, "Group closed", "拼团已结束"},
		11: {AlreadyInGroup, "Already in the group", "已在团中"},
		12: {GroupFull, "Group full", "拼团已满"},
		13: {CouponUnavailable, "Coupon unavailable", "优惠券不可用"},
		14: {PriceChanged, "Price changed", "价格已变动"},
		15: {SoldOut, "Sold out", "已售罄"},
		16: {PayTimeout, "Not paid in time", "支付超时"},
		17: {Cancelled, "Cancelled", "已取消"},
		18: {GroupFailedToForm, "Group failed", "拼团失败"},
		19: {NotShipped, "Not shipped in time", "发货超时"},
		20: {Discarded, "Discarded", "已丢弃"},
		21: {DeadlinePassed, "Deadline passed", "超时未成团"},
		22: {NoMembersLeft, "No members left", "成员已全部退出"},
		23: {FailedByOperator, "Ended by an operator", "运营人员终止"},
		24: {LatePayment, "Late payment", "逾期支付"},
		25: {SecondPayment, "Second payment", "重复支付"},
		26: {WrongAmount, "Wrong amount", "金额不符"},
		27: {OrderWasRejected, "Order rejected", "订单已被拒绝"},
		28: {OrderNotFound, "No such order", "订单不存在"},
		29: {WrongStatus, "Wrong status", "状态不符"},
		30: {IDReused, "Id already used", "编号已被使用"},
		31: {NotEnoughStock, "Not enough stock", "库存不足"},
		32: {TooMuchStock, "Too much stock", "库存超出上限"},
		33: {BelowAlreadyTaken, "Below what orders have taken", "低于已占用数量"},
		34: {NothingToShip, "Nothing to ship", "没有可发货的商品"},
		35: {MoreThanPaid, "More than was paid", "超出实付金额"},
		36: {MoreThanBought, "More than was bought", "超出购买数量"},
		37: {TooManyRefunds, "Too many refunds", "退款次数过多"},
		38: {RefundNotFound, "No such refund", "退款单不存在"},
		39: {TaskNotFound, "No such task", "任务不存在"},
		40: {TaskHasFired, "Task has fired", "任务已触发"},
		41: {TaskWasDeleted, "Task was deleted", "任务已删除"},
		42: {SoloNotOffered, "Not sold alone", "不支持单独购买"},
		43: {FormedOnRequest, "Group formed early", "已免拼成团"},
		44: {NoPaidMember, "No member has paid", "尚无成员付款"},
		45: {TierPrice, "Tier price reached", "阶梯价退差"},
		46: {LineNotFound, "No such line in the order", "订单中没有该商品"},
	}
}
