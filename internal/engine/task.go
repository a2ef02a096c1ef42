package engine

import "github.com/pintuan-go/pintuan/domain"

type putTask struct{ domain.PutTask }

func (c putTask) names() names { return names{task: c.TaskID} }

func (putTask) effects() effects { return effects{} }

func (c putTask) decide(b *Batch) domain.Result {
	switch task := loaded(b.State.Tasks, c.TaskID); {
	case task == nil:
		task = &domain.Task{PutTask: c.PutTask, Status: domain.TaskWaiting, PutAt: b.State.Now, WakeAt: c.DueAt, Version: 1}
		b.State.Tasks[c.TaskID] = task
		b.changes.Tasks.insert(task)
	case task.Status == domain.TaskDeleted:
		return refused(domain.TaskWasDeleted)
	case task.DueAt == c.DueAt && task.Payload.Equal(c.Payload):
		return domain.Result{Verdict: domain.Applied, Repeat: true}
	case task.Status == domain.TaskFired:
		return refused(domain.TaskHasFired)
	default:
		task.PutTask, task.PutAt, task.WakeAt = c.PutTask, b.State.Now, c.DueAt
		b.touchTask(task)
	}
	return applied
}

type deleteTask struct{ domain.DeleteTask }

func (c deleteTask) names() names { return names{task: c.TaskID} }

func (deleteTask) effects() effects { return effects{} }

func (c deleteTask) decide(b *Batch) domain.Result {
	switch task := loaded(b.State.Tasks, c.TaskID); {
	case task == nil:
		return refused(domain.TaskNotFound)
	case task.Status == domain.TaskFired:
		return refused(domain.TaskHasFired)
	case task.Status == domain.TaskWaiting:
		b.endTask(task, domain.TaskDeleted)
	}
	return applied
}

func (b *Batch) endTask(task *domain.Task, status domain.TaskStatus) {
	task.Status, task.EndedAt, task.WakeAt = status, b.State.Now, 0
	b.touchTask(task)
}

func (b *Batch) touchTask(task *domain.Task) {
	task.Version++
	b.changes.Tasks.update(task)
}

type dueTask struct{ task *domain.Task }

func (d dueTask) deadline() domain.Deadline { return domain.Deadline{At: d.task.WakeAt} }

func (d dueTask) expire(b *Batch) {
	b.endTask(d.task, domain.TaskFired)
	b.announce(domain.Event{Type: domain.EventTaskDue, Task: d.task})
}
