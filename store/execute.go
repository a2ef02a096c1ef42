package store

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
)

// ErrPoison marks a failure that the command or its rows cause, such as a damaged row. It is no outage.
var ErrPoison = sqldb.ErrPoison

// Execute validates and applies one command at once, without going through the log. It is for
// the commands that set a sale up, such as domain.PutActivity and domain.AdjustStock.
func (s *Store) Execute(ctx context.Context, command domain.Command) (domain.Result, error) {
	if err := command.Validate(); err != nil {
		return domain.Result{}, err
	}
	if task, is := command.(domain.PutTask); is && task.Payload != "" {
		// The size limit is on the compact text, and a payload that no event can carry would hold up every task.
		payload := jsontext.Value(task.Payload)
		if payload.Format(jsontext.PreserveRawStrings(true)) != nil {
			return domain.Result{}, &domain.InvalidError{Field: "payload", Cause: "must have unique names and valid Unicode"}
		}
		task.Payload = domain.JSON(payload)
		command = task
	}
	for {
		changes, err := ledger.Of(s).Apply(ctx, []engine.Request{{Command: command}})
		if err != nil {
			return domain.Result{}, err
		}
		if len(changes.Results) > 0 {
			return changes.Results[0], nil
		}
	}
}
