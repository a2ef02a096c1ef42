package engine_test

import (
	"flag"
	"testing"

	"github.com/pintuan-go/pintuan/internal/scenario"
)

var update = flag.Bool("update", false, "rewrite the expected output in domain/testdata")

func TestScenarios(t *testing.T) {
	scenario.TestScripts(t, "../../domain/testdata", scenario.InMemory, *update)
}

func TestRandomSalesKeepThePromises(t *testing.T) {
	seen := scenario.TestProperties(t, scenario.InMemory, 300)
	if missing := seen.Missing(); len(missing) > 0 && !t.Failed() {
		t.Errorf("no sale had %q", missing)
	}
}

func TestLargeBatchesStayBounded(t *testing.T) { scenario.TestBounds(t, scenario.InMemory) }
