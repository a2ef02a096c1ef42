//go:build e2e

package dbtest

import (
	"testing"

	"github.com/pintuan-go/pintuan/internal/stacktest"
	"github.com/pintuan-go/pintuan/store"
)

// NewDatabase makes an empty database that lasts as long as the test. Without the build tag e2e it is on SQLite.
func NewDatabase(t *testing.T) store.Config { return store.Config{URL: stacktest.Database(t)} }
