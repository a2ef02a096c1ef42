package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
)

const (
	maxListedViolations = 100
	auditTimeout        = 10 * time.Minute
)

// AuditReport is the outcome of an audit.
type AuditReport struct {
	audit.Summary
	Listed []audit.Violation `json:"listed" doc:"The first 100 violations."`
}

// auditor runs one audit at a time, since each reads every row.
type auditor struct {
	audit   func(context.Context, domain.Duration, func(audit.Violation)) (audit.Summary, error)
	running sync.Mutex
}

func (a *API) auditEndpoints() []endpoint {
	return []endpoint{{
		id: "runAudit", method: http.MethodPost, path: "/v1/audit", handle: (&auditor{audit: a.runAudit}).run,
		summary: "Check the promises against every row", answer: reflect.TypeFor[AuditReport](),
	}}
}

func (a *API) runAudit(ctx context.Context, grace domain.Duration, report func(audit.Violation)) (audit.Summary, error) {
	return audit.Run(ctx, a.ledger().DB, grace, report)
}

func (a *auditor) run(w http.ResponseWriter, r *http.Request) error {
	if err := decode(w, r, &struct{}{}); err != nil {
		return err
	}
	if !a.running.TryLock() {
		return &Problem{Status: http.StatusTooManyRequests, Detail: "an audit is already running: try again when it has finished"}
	}
	defer a.running.Unlock()
	// A writer that has no deadline needs none moved.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(auditTimeout + writeTimeout))
	ctx, cancel := context.WithTimeout(r.Context(), auditTimeout)
	defer cancel()
	var listed []audit.Violation
	summary, err := a.audit(ctx, audit.DefaultGrace, func(violation audit.Violation) {
		if len(listed) < maxListedViolations {
			listed = append(listed, violation)
		}
	})
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, &AuditReport{summary, listed})
}
