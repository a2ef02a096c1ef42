package engine

import "github.com/pintuan-go/pintuan/domain"

// unfinished is the result of a command that has more to do than fits in one batch. It must be given to another.
var unfinished = domain.Result{}

var applied = domain.Result{Verdict: domain.Applied}

func refused(reason domain.Reason) domain.Result {
	return domain.Result{Verdict: domain.Refused, Reason: reason}
}

// resultOf is applied for an empty reason, and a refusal otherwise.
func resultOf(reason domain.Reason) domain.Result {
	if reason == "" {
		return applied
	}
	return refused(reason)
}

// repeated is the answer to an id that was decided before, and was then refused for that reason, or applied.
func repeated(sameContent bool, refusal domain.Reason) (domain.Result, bool) {
	result := resultOf(refusal)
	if !sameContent {
		result = domain.Result{Verdict: domain.Conflict, Reason: domain.IDReused}
	}
	result.Repeat = true
	return result, true
}
