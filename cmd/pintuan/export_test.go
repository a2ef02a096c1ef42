package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestExportWritesAPeriodAndSparesTheDatabase(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	s := serve(t, dir, "--retention=90D").openSale("1h")
	s.expect(place, order(`"kept"`, ""), 200)
	s.expect(place, order(`"refused"`, `,"groupId":"none"`), 200, "rejected")
	export := func(code int, flags ...string) string {
		return pintuan(t, code, append([]string{"export", "orders", "--data-dir", dir, "--from=2020-01", "--to=2999-12"}, flags...)...)
	}
	if text := export(0, "--time-zone=Asia/Shanghai"); !strings.Contains(text, "kept") || !strings.Contains(text, "+08:00") || strings.Contains(text, "refused") {
		t.Error(text)
	}
	if text := export(0, "--to=2020-02"); strings.Contains(text, "kept") {
		t.Error(text)
	}
	file := filepath.Join(dir, "orders.csv")
	export(0, "--rejected", "--out", file)
	written, _ := os.ReadFile(file)
	contains(t, string(written), "kept", "refused")
	contains(t, export(2, "--out", filepath.Join(dir, "pintuan.db")), "--out")
	contains(t, export(2, "--from=soon"), "--from")
}
