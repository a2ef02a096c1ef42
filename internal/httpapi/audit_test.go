package httpapi

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/audit"
)

func TestAuditsRunOneAtATimeAndListOnlySoManyViolations(t *testing.T) {
	var one auditor
	run := func() (string, error) {
		answer := httptest.NewRecorder()
		err := one.run(answer, httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/v1/audit", nil))
		return answer.Body.String(), err
	}
	one.audit = func(_ context.Context, _ domain.Duration, report func(audit.Violation)) (audit.Summary, error) {
		if _, err := run(); problemOf(err) == nil || problemOf(err).Status != http.StatusTooManyRequests {
			t.Errorf("a second audit gave %v", err)
		}
		for range 250 {
			report(audit.Violation{Promise: audit.PromiseMoney})
		}
		return audit.Summary{Violations: 250}, nil
	}
	for range 2 {
		if text, err := run(); err != nil || strings.Count(text, `"P4"`) != maxListedViolations || !strings.Contains(text, `"violations":250`) {
			t.Errorf("got %s, %v", text, err)
		}
	}
}
