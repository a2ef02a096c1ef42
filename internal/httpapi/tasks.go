package httpapi

import (
	"net/http"
	"reflect"

	"github.com/pintuan-go/pintuan/domain"
)

// taskBody takes all that a GET returns, so that it can be sent back as it is.
type taskBody struct {
	domain.PutTask
	Status  domain.TaskStatus `json:"status,omitzero" doc:"Ignored."`
	PutAt   domain.Time       `json:"putAt,omitzero" doc:"Ignored."`
	EndedAt domain.Time       `json:"endedAt,omitzero" doc:"Ignored."`
	Version int64             `json:"version,omitzero" doc:"Ignored."`
}

// DeletedTask says that a task will never fire.
type DeletedTask struct {
	TaskID domain.TaskID     `json:"taskId"`
	Status domain.TaskStatus `json:"status" enum:"deleted"`
}

var taskRefusals = refusals{
	domain.TaskNotFound:   {Status: http.StatusNotFound, Field: "taskId", Detail: "there is no such task"},
	domain.TaskHasFired:   {Field: "taskId", Detail: "the task has fired, and can be neither changed nor deleted"},
	domain.TaskWasDeleted: {Field: "taskId", Detail: "the task was deleted, and its id never fires; use a new id"},
}

func (a *API) taskEndpoints() []endpoint {
	task := reflect.TypeFor[domain.Task]()
	return []endpoint{{
		id: "putTask", method: http.MethodPut, path: "/v1/tasks/{id}", handle: a.putTask,
		summary: "Add a delayed task, or replace one that is waiting", body: reflect.TypeFor[taskBody](), optional: []string{"taskId"}, answer: task,
	}, {
		id: "getTask", method: http.MethodGet, path: "/v1/tasks/{id}", handle: a.tasks().get,
		summary: "Read a task that is waiting or has fired", answer: task,
	}, {
		id: "deleteTask", method: http.MethodDelete, path: "/v1/tasks/{id}", handle: a.deleteTask,
		summary: "Keep a waiting task from firing", answer: reflect.TypeFor[DeletedTask](),
	}, listEndpoint(
		endpoint{id: "listTasks", path: "/v1/tasks", summary: "List the waiting tasks, the soonest first"},
		unfiltered(a.config.Store.WaitingTasks),
	)}
}

func (a *API) tasks() finder[domain.TaskID, domain.Task] {
	return finder[domain.TaskID, domain.Task]{"taskId", a.config.Store.Task, "task %q is unknown, or was deleted"}
}

func (a *API) putTask(w http.ResponseWriter, r *http.Request) error {
	var body taskBody
	if err := decodeAt(w, r, &body, "taskId", &body.TaskID); err != nil {
		return err
	}
	if err := a.execute(r, body.PutTask, taskRefusals); err != nil {
		return err
	}
	return a.tasks().get(w, r)
}

func (a *API) deleteTask(w http.ResponseWriter, r *http.Request) error {
	id, err := pathID[domain.TaskID](r, "taskId")
	if err != nil {
		return err
	}
	if err := a.execute(r, domain.DeleteTask{TaskID: id}, taskRefusals); err != nil {
		return err
	}
	return respond(w, http.StatusOK, &DeletedTask{id, domain.TaskDeleted})
}
