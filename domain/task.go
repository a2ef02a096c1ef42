package domain

// TaskStatus is where a task stands.
type TaskStatus string

// The statuses of a task.
const (
	TaskWaiting TaskStatus = "waiting"
	TaskFired   TaskStatus = "fired"
	TaskDeleted TaskStatus = "deleted"
)

// Task is an event that a shop has asked for at a later time.
type Task struct {
	PutTask
	Status TaskStatus `json:"status"`
	// PutAt is when the task was added or last replaced.
	PutAt Time `json:"putAt"`
	// EndedAt is when the task fired or was deleted.
	EndedAt Time `json:"endedAt,omitzero"`
	// Version is 1 when the task is added, and grows with each change.
	Version int64 `json:"version"`

	// WakeAt is when expiry must look at the task. Zero is never.
	WakeAt Time `json:"-"`
}

// PutTask adds a task, or replaces one that is still waiting. An id fires at
// most once, and never after it has been deleted.
type PutTask struct {
	TaskID TaskID `json:"taskId"`
	// DueAt may be in the past: the task then fires at once.
	DueAt   Time `json:"dueAt"`
	Payload JSON `json:"payload,omitzero"`
}

// Activity is empty: tasks belong to no activity.
func (PutTask) Activity() ActivityID { return "" }

func (PutTask) route() Route { return RouteDirect }

// Validate implements Command.
func (c PutTask) Validate() error {
	return firstError(CheckID("taskId", c.TaskID), checkTime("dueAt", c.DueAt), c.Payload.check("payload", MaxPayloadBytes))
}

// DeleteTask keeps a waiting task from firing. It is refused if the task has fired.
type DeleteTask struct {
	TaskID TaskID `json:"taskId"`
}

// Activity is empty: tasks belong to no activity.
func (DeleteTask) Activity() ActivityID { return "" }

func (DeleteTask) route() Route { return RouteDirect }

// Validate implements Command.
func (c DeleteTask) Validate() error { return CheckID("taskId", c.TaskID) }
