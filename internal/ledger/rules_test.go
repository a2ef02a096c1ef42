package ledger_test

import (
	"testing"

	"github.com/pintuan-go/pintuan/internal/dbtest"
	"github.com/pintuan-go/pintuan/internal/scenario"
)

func TestScenarios(t *testing.T) {
	t.Parallel()
	scenario.TestScripts(t, "../../domain/testdata", dbtest.Reusing(t, dbtest.NewDatabase(t)), false)
}

func TestRandomSalesKeepThePromises(t *testing.T) {
	t.Parallel()
	scenario.TestProperties(t, dbtest.Reusing(t, dbtest.NewDatabase(t)), 5)
}
