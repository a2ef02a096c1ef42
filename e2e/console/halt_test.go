//go:build e2e

package console_test

import (
	"testing"

	"github.com/pintuan-go/pintuan/e2e/console/consoletest"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

func TestOverviewSaysThatTheDatabaseHasLostCommits(t *testing.T) {
	served := serve(t)
	db := must(backend.OpenStore(t.Context(), backend.Config{DataDir: served.dataDir}))
	defer db.Close()
	was := must(ledger.Of(db).Binding(t.Context()))
	restored := was
	restored.PositionsUnknown = true
	if err := ledger.Of(db).Rebind(t.Context(), was, restored, nil); err != nil {
		t.Fatal(err)
	}
	for language, words := range map[string]string{"en": "The database has lost commits", "zh-CN": "数据库丢失了已提交的数据"} {
		browser := consoletest.Open(t, served.url, language)
		browser.LogIn("secret")
		browser.Sees(words, "pintuan recover")
	}
}
