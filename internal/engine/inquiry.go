package engine

import "github.com/pintuan-go/pintuan/domain"

// Answers finds the outcomes of valid commands, one for each. It decides nothing, and so needs no lock.
// It calls load once, which must read one snapshot.
func Answers(commands []domain.OnceCommand, load Loader) ([]domain.Answer, error) {
	state, rules := newState(len(commands)), make([]onceRule, len(commands))
	var need Need
	for i, command := range commands {
		rules[i] = onceRuleOf(command)
		need.askNamed(&state, rules[i].names())
	}
	if err := load(need, &state); err != nil {
		return nil, err
	}
	answers := make([]domain.Answer, len(commands))
	for i, command := range rules {
		result, decided := state.recall(command)
		answers[i] = domain.Answer{Decided: decided, Verdict: result.Verdict, Reason: result.Reason}
		if decided && result.Verdict != domain.Conflict {
			state.describe(command, &answers[i])
		}
	}
	return answers, nil
}

func (s *State) describe(command onceRule, answer *domain.Answer) {
	named, activity := command.names(), command.Activity()
	if named.order != "" {
		answer.Order = s.orderIn(activity, named.order)
	}
	if kind := domain.KeyOf(command).Kind; kind == domain.KindPlace || kind == domain.KindPay {
		// The payment, or the cancel that overtook the order, may have named another activity.
		answer.Order = s.Orders[named.order]
	}
	if named.group != "" {
		answer.Group = s.groupIn(activity, named.group)
	}
	if named.refund != "" {
		answer.Refund = s.refundIn(activity, named.refund)
	}
	if answer.Payment = s.Payments[named.payment]; answer.Payment != nil && answer.Payment.Unlisted {
		answer.Order = nil
	}
}
