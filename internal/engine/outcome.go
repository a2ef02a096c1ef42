package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/pintuan-go/pintuan/domain"
)

// recall finds the earlier outcome of a command's id, if there is one.
func (s *State) recall(command onceRule) (domain.Result, bool) {
	if own, is := command.(recaller); is {
		return own.recall(s)
	}
	return s.recallOutcome(command)
}

func (s *State) recallOutcome(command onceRule) (domain.Result, bool) {
	earlier := loaded(s.Outcomes, domain.KeyOf(command))
	if earlier == nil {
		return domain.Result{}, false
	}
	return repeated(earlier.Digest == digest(command.content()), earlier.Reason)
}

// conclude stores a command's outcome, and announces a refusal.
func (b *Batch) conclude(command onceRule, refusal domain.Reason) domain.Result {
	outcome := b.outcomeOf(command, refusal)
	b.State.Outcomes[outcome.OutcomeKey] = outcome
	b.changes.Outcomes.insert(outcome)
	if refusal != "" {
		b.announce(domain.Event{Type: domain.EventCommandRefused, ActivityID: command.Activity(), Refusal: outcome})
	}
	return resultOf(refusal)
}

// reportConflict announces an id reused with other content, once for each such content.
func (b *Batch) reportConflict(command onceRule) {
	key := conflictKey(command)
	if b.State.Outcomes[key] != nil {
		return
	}
	announced := b.outcomeOf(command, domain.IDReused)
	stored := *announced
	stored.OutcomeKey = key
	b.State.Outcomes[key] = &stored
	// A conflict between two commands of this batch was not looked up, so it may be stored already.
	b.changes.Outcomes.update(&stored)
	b.announce(domain.Event{Type: domain.EventCommandRefused, ActivityID: command.Activity(), Refusal: announced})
}

// conflictKey is where a reported conflict is stored, so that it is not announced again.
func conflictKey(command onceRule) domain.OutcomeKey {
	key := domain.KeyOf(command)
	return domain.OutcomeKey{Kind: "conflict", Subject: key.Subject, CommandID: domain.CommandID(digest(fmt.Sprintf("%q %q", key, command.content())))}
}

func (b *Batch) outcomeOf(command onceRule, refusal domain.Reason) *domain.Outcome {
	return &domain.Outcome{
		OutcomeKey: domain.KeyOf(command),
		ActivityID: command.Activity(),
		Reason:     refusal,
		DecidedAt:  b.State.Now,
		Digest:     digest(command.content()),
	}
}

// digest is 32 hexadecimal digits.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}
