package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (s *served) expectTokens(wantStatus int, tokens ...string) {
	s.t.Helper()
	for _, token := range tokens {
		s.authorization = "Bearer " + token
		s.expect("GET /v1/orders", "", wantStatus)
	}
}

func dataDirWithToken(t *testing.T, text string) string {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "token"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestATokenFileIsReadLikeAnEnvFileAndACommentIsNeverAToken(t *testing.T) {
	t.Parallel()
	const text = "\uFEFF#prod\r\n\r\n  # old,older\r\nbare #note,more\r\nPINTUAN_TOKEN=set\r\nexport PINTUAN_TOKEN = 'single' # new\r" +
		"\"double\"\nYmFzZTY0Cg==\nYmFzZTY=\n\"a=b\"\none, two\nin#side"
	for name, s := range map[string]*served{
		"--token-file": serve(t, t.TempDir(), "--token-file", fileWith(t, text)),
		"the data dir": serve(t, dataDirWithToken(t, text)),
	} {
		t.Log(name)
		s.expectTokens(200, "bare", "set", "single", "double", "YmFzZTY0Cg==", "YmFzZTY=", "a=b", "one", "two", "in#side")
		s.expectTokens(401, "#prod", "prod", "older", "#note", "more", "PINTUAN_TOKEN=set", `"double"`, "export", "in")
	}
}

func TestABadLineOfATokenFileIsNamedByItsNumberAlone(t *testing.T) {
	t.Parallel()
	for _, line := range []string{
		"PINTUAN_READ_TOKEN=SECRET", "SECRET=x", "PINTUAN_TOKEN=", "PINTUAN_TOKEN= # SECRET", `PINTUAN_TOKEN=""`, "TOKEN=", `"SECRET`, `"SECRET","x"`,
		"token: SECRET", "Bearer SECRET", "“SECRET”", "x,#SECRET", `"#SECRET"`, "//SECRET", ";SECRET", "[SECRET]", "SECRET:", "---", ",",
	} {
		text := "\n# tokens\n" + line + "\ngood\n"
		for _, said := range []string{
			pintuan(t, 2, "serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir(), "--token-file", fileWith(t, text)),
			pintuan(t, 2, "load", "--url=http://127.0.0.1:0", "--data-dir", dataDirWithToken(t, text)),
		} {
			if !strings.Contains(said, "line 3") || strings.Contains(said, "SECRET") {
				t.Errorf("%s: %s", line, said)
			}
		}
	}
}

func TestCommentsAloneGiveNoToken(t *testing.T) {
	contains(t, pintuan(t, 1, "serve", "--listen=127.0.0.1:0", "--data-dir", dataDirWithToken(t, "#prod\n")), "only comments")
	// This is what $(cat file) makes of a file with a comment.
	t.Setenv("PINTUAN_TOKEN", "#prod\nreal")
	contains(t, pintuan(t, 1, "serve", "--listen=127.0.0.1:0", "--data-dir", t.TempDir()), "--token", "no # at the start")
}

func TestEverySecretFileTakesCommentsQuotesAndItsVariable(t *testing.T) {
	t.Parallel()
	pintuan(t, 0, "migrate", "--data-dir", t.TempDir(),
		"--queue-file", fileWith(t, "# staging\nPINTUAN_QUEUE=\"local\"\n"), "--timer-file", fileWith(t, "'heap' # in memory\n"))
	said := pintuan(t, 2, "migrate", "--database-file", fileWith(t, "# staging\nDATABASE_URL=SECRET\n"))
	if !strings.Contains(said, "--database-file: line 2 sets a variable that is not PINTUAN_DATABASE") || strings.Contains(said, "SECRET") {
		t.Error(said)
	}
}
