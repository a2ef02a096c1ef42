package engine

import "github.com/pintuan-go/pintuan/domain"

type putActivity struct{ domain.PutActivity }

func (putActivity) names() names { return names{} }

func (putActivity) effects() effects { return effects{} }

func (c putActivity) decide(b *Batch) domain.Result {
	activity := loaded(b.State.Activities, c.ActivityID)
	if activity == nil {
		activity = &domain.Activity{ActivityID: c.ActivityID, Taken: map[domain.ProductID]domain.Units{}, LoosestUserLimit: c.PerUserLimit}
		b.State.Activities[c.ActivityID] = activity
		b.changes.Activities.insert(activity)
	}
	for _, item := range c.Items {
		if item.Quota != nil && *item.Quota < activity.Taken[item.ProductID] {
			return refused(domain.BelowAlreadyTaken)
		}
	}
	b.editSettings(activity, c.Settings)
	activity.LoosestUserLimit = looser(activity.LoosestUserLimit, c.PerUserLimit)
	return applied
}

type pauseActivity struct{ domain.PauseActivity }

func (pauseActivity) names() names { return names{} }

func (pauseActivity) effects() effects { return effects{} }

func (c pauseActivity) decide(b *Batch) domain.Result {
	activity := loaded(b.State.Activities, c.ActivityID)
	if activity == nil {
		return refused(domain.ActivityNotFound)
	}
	settings := activity.Settings
	settings.Paused = c.Paused
	b.editSettings(activity, settings)
	return applied
}

func (b *Batch) touchActivity(activity *domain.Activity) {
	activity.Version++
	b.changes.Activities.update(activity)
}

// looser picks between two limits, of which 0 is none.
func looser(a, b domain.Units) domain.Units {
	if a == 0 || b == 0 {
		return 0
	}
	return max(a, b)
}
