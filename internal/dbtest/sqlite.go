//go:build !e2e

package dbtest

import (
	"path/filepath"
	"testing"

	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

// NewDatabase makes an empty database that lasts as long as the test. Under the build tag e2e it is on MySQL.
func NewDatabase(t *testing.T) store.Config {
	return store.Config{File: sqlite.File(filepath.Join(t.TempDir(), "pintuan.db"))}
}
