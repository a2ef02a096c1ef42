package engine

import (
	"cmp"
	"slices"

	"github.com/pintuan-go/pintuan/domain"
)

// maxMemberOrders bounds the orders that one batch loads because their group
// may form or fail, and with that its memory and how long it holds its locks.
const maxMemberOrders = 5 * domain.MaxGroupSize

// prefetch loads all that the commands may read. Each pass follows the references in the rows
// that the passes before it have loaded. It assumes that no command is refused, and so knows no rule.
func (b *Batch) prefetch(load Loader) error {
	p := &plan{Batch: b, load: load, settling: map[*domain.Group]settlement{}}
	if err := p.run(p.lockActivities, p.namedRows); err != nil {
		return err
	}
	if p.redirectPayments() {
		b.State = newState(len(b.steps))
		return b.prefetch(load)
	}
	b.agenda = newAgenda(b.State.Due)
	return p.run(p.referencedRows, p.groupMembers, p.lockSharedRows)
}

type plan struct {
	*Batch
	load Loader
	// need is what the present pass has asked for.
	need Need
	// pending is the commands that have not been decided before. The others need no more rows.
	pending []pending
	// settling is the groups that may form or fail.
	settling map[*domain.Group]settlement
}

// pending is a command that is new, with the rows that it names. Each is nil if the command's activity has no such row.
type pending struct {
	// index is the command's place in Batch.steps.
	index    int
	activity domain.ActivityID
	effects  effects
	order    *domain.Order
	group    *domain.Group
	// listedNeeded is how many of the activity's listed groups a command that matches may have to look at.
	listedNeeded int
}

// settlement is how a group may end in this batch.
type settlement int

const (
	forms settlement = iota + 1
	formsOrFails
)

func (p *plan) run(passes ...func()) error {
	for _, pass := range passes {
		p.need = Need{}
		pass()
		if err := p.load(p.need, &p.State); err != nil {
			return err
		}
	}
	return nil
}

// lockActivities is the first pass. It locks for the later parts too.
func (p *plan) lockActivities() {
	if !p.isFirstPart() {
		return
	}
	for _, steps := range [][]step{p.steps, p.later} {
		for i := range steps {
			// ask skips the empty id, which needs a lock too.
			id := steps[i].Command.Activity()
			if _, asked := p.State.Activities[id]; !asked {
				p.State.Activities[id], p.need.Activities = nil, append(p.need.Activities, id)
			}
		}
	}
	slices.Sort(p.need.Activities)
}

// namedRows asks for the rows whose ids are in the commands, the buyers' counts, and the rows that are due.
func (p *plan) namedRows() {
	s, due := &p.State, &p.need.Due
	for i := range p.steps {
		activity, may := p.steps[i].Command.Activity(), p.effectsOf(p.steps[i].rule)
		p.need.askNamed(s, p.steps[i].rule.names())
		ask(s.Groups, &p.need.Groups, may.joins)
		if may.buyer != "" && (may.matches || s.Activities[activity].Settings.PerUserLimit > 0) {
			ask(s.Bought, &p.need.Bought, Buyer{activity, may.buyer})
		}
		if may.expiresBy != 0 && !slices.Contains(due.Activities, activity) {
			due.Activities = append(due.Activities, activity)
		}
		due.AsOf, due.Limit = max(due.AsOf, s.expiryTime(may.expiresBy)), dueChunk
	}
}

// effectsOf is empty for an order whose activity does not exist or does not list one of its products. Any
// id can be sent in such a request, and must not lead to a lock on another activity's product.
func (p *plan) effectsOf(command rule) effects {
	may := command.effects()
	if may.buyer == "" {
		return may
	}
	items := p.offersOf(command.Activity())
	if len(may.cart) == 0 && items[may.product] == nil || slices.ContainsFunc(may.cart, func(line domain.Line) bool { return items[line.ProductID] == nil }) {
		return effects{}
	}
	return may
}

// redirectPayments gives each payment the activity of its order, whose id is unique across activities.
// It reports whether any named another. The batch then holds the wrong locks, and must start again.
func (p *plan) redirectPayments() (redirected bool) {
	for i := range p.steps {
		notice, is := p.steps[i].Command.(domain.Pay)
		if order := p.State.Orders[notice.OrderID]; is && order != nil && order.ActivityID != notice.ActivityID {
			request := p.steps[i].Request
			notice.ActivityID = order.ActivityID
			request.Command = notice
			p.steps[i], redirected = newStep(request), true
		}
	}
	return redirected
}

// referencedRows asks for the groups of the orders that may be paid or closed, the orders of
// the refunds, and the listed groups to match with. It also finds the commands that are pending.
func (p *plan) referencedRows() {
	s, joins := &p.State, map[domain.ActivityID]int{}
	p.pending = make([]pending, 0, len(p.steps))
	for i := range p.steps {
		command := p.steps[i].rule
		if p.isRepeat(command) {
			continue
		}
		named := command.names()
		next := pending{index: i, activity: command.Activity(), effects: p.effectsOf(command)}
		if named.order != "" {
			next.order = s.orderIn(next.activity, named.order)
		}
		if id := cmp.Or(named.group, next.effects.joins); id != "" {
			next.group = s.groupIn(next.activity, id)
		}
		if refund := s.Refunds[named.refund]; refund != nil && refund.ActivityID == next.activity {
			ask(s.Orders, &p.need.Orders, refund.OrderID)
		}
		if next.isPayable() {
			ask(s.Groups, &p.need.Groups, next.order.GroupID)
		}
		p.eachClosable(&next, func(order *domain.Order) {
			if order.Status.Holding() {
				ask(s.Groups, &p.need.Groups, order.GroupID)
			}
		})
		if next.effects.matches || next.effects.joins != "" {
			joins[next.activity]++
		}
		if next.effects.matches {
			// The buyer may be in some listed groups already, at most one for each unit bought. And each earlier join can fill one.
			next.listedNeeded = joins[next.activity] + int(s.Bought[Buyer{next.activity, next.effects.buyer}])
			p.askListed(next.activity, next.listedNeeded)
		}
		p.pending = append(p.pending, next)
	}
}

// isRepeat reports whether the command's id has been decided. For a conflict, it also loads the row that records whether it was announced.
func (p *plan) isRepeat(command rule) bool {
	once, hasID := command.(onceRule)
	if !hasID {
		return false
	}
	result, decided := p.State.recall(once)
	if result.Verdict == domain.Conflict {
		ask(p.State.Outcomes, &p.need.Outcomes, conflictKey(once))
	}
	return decided
}

func (c *pending) isPayable() bool {
	return c.effects.paysOrder && c.order != nil && c.order.Status == domain.OrderUnpaid
}

// eachClosable visits the orders that a command may close one by one, and not with their groups.
func (p *plan) eachClosable(c *pending, visit func(*domain.Order)) {
	if c.effects.closesOrder && c.order != nil && c.order.Status.Live() {
		visit(c.order)
	}
	if c.effects.expiresBy == 0 {
		return
	}
	for row := range p.agenda.due(c.activity, p.State.expiryTime(c.effects.expiresBy)) {
		if due, is := row.(dueOrder); is && (due.order.Status == domain.OrderUnpaid || due.order.Status == domain.OrderConfirmed) {
			visit(due.order)
		}
	}
}

func (p *plan) askListed(activity domain.ActivityID, limit int) {
	at := slices.IndexFunc(p.need.Listed, func(query ListedQuery) bool { return query.ActivityID == activity })
	if at < 0 {
		at, p.need.Listed = len(p.need.Listed), append(p.need.Listed, ListedQuery{ActivityID: activity})
	}
	p.need.Listed[at].Limit = max(p.need.Listed[at].Limit, limit)
}

// groupMembers asks for the orders of the groups that may form or fail. It
// stops the batch before a command that would take them past maxMemberOrders.
func (p *plan) groupMembers() {
	seats := newSeatCounter(&p.State)
	for i := range p.pending {
		next := &p.pending[i]
		groups, how := p.settleableBy(next), formsOrFails
		if len(groups) == 0 {
			groups, how = seats.formableBy(next), forms
		}
		groups = slices.DeleteFunc(groups, func(group *domain.Group) bool { return p.settling[group] >= how })
		members := 0
		for _, group := range groups {
			members += len(group.Members)
		}
		if i > 0 && len(p.need.Members)+members > maxMemberOrders {
			p.stopBefore(next.index)
			p.pending = p.pending[:i]
			return
		}
		for _, group := range groups {
			p.settling[group] = how
			for _, member := range group.Members {
				ask(p.State.Orders, &p.need.Members, member.OrderID)
			}
		}
	}
}

func (p *plan) settleableBy(c *pending) (groups []*domain.Group) {
	if c.effects.settlesGroup && c.group != nil && c.group.Status == domain.GroupOpen {
		return []*domain.Group{c.group}
	}
	if c.effects.expiresBy == 0 {
		return nil
	}
	for row := range p.agenda.due(c.activity, p.State.expiryTime(c.effects.expiresBy)) {
		if due, is := row.(dueGroup); is {
			groups = append(groups, due.group)
		}
	}
	return groups
}

// lockSharedRows is the last pass. It locks the products and coupons, which activities share, so that they are held
// only briefly. The first part locks for the later ones too, since all must be locked in key order.
func (p *plan) lockSharedRows() {
	s := &p.State
	lockGoods := func(order *domain.Order) {
		for line := range order.AllLines() {
			ask(s.Products, &p.need.Products, line.ProductID)
		}
	}
	lockToClose := func(order *domain.Order) {
		lockGoods(order)
		ask(s.Coupons, &p.need.Coupons, order.CouponID)
	}
	for i := range p.pending {
		next, may := &p.pending[i], &p.pending[i].effects
		p.lockDeclared(may)
		if may.buyer != "" && may.coupon != "" {
			ask(s.Redeemed, &p.need.Redeemed, Holder{may.coupon, may.buyer})
		}
		if may.restocksOrder && next.order != nil || next.isPayable() && next.order.Solo {
			lockGoods(next.order)
		}
		p.eachClosable(next, lockToClose)
	}
	for group, how := range p.settling {
		for _, member := range group.Members {
			if order := s.Orders[member.OrderID]; order != nil && how == forms {
				lockGoods(order)
			} else if order != nil {
				lockToClose(order)
			}
		}
	}
	switch {
	case p.isFirstPart():
		for i := range p.later {
			may := p.effectsOf(p.later[i].rule)
			p.lockDeclared(&may)
		}
	case len(p.need.Products)+len(p.need.Coupons) > 0:
		// A group that may form has a member with another product. Locking it now would break the lock order, so this part is left to the next batch.
		p.need = Need{}
		p.stopBefore(0)
	}
	slices.Sort(p.need.Products)
	slices.Sort(p.need.Coupons)
}

// lockDeclared asks for the shared rows that a command names itself.
func (p *plan) lockDeclared(may *effects) {
	ask(p.State.Products, &p.need.Products, may.product)
	for _, line := range may.cart {
		ask(p.State.Products, &p.need.Products, line.ProductID)
	}
	ask(p.State.Coupons, &p.need.Coupons, may.coupon)
}
