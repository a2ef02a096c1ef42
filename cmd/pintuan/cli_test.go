package main

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/load"
)

// migrated points every command at a new embedded database.
func migrated(t *testing.T) (dir string) {
	dir = t.TempDir()
	t.Setenv("PINTUAN_DATA_DIR", dir)
	pintuan(t, 0, "migrate")
	return dir
}

func TestLookUpsTellAnOrdersStoryInSafeText(t *testing.T) {
	s := serve(t, migrated(t)).openSale("1h")
	s.expect(place, order("1", `,"metadata":{"note":"a\u202eb`+"\u009b2J"+`"}`), 200)
	s.expect("POST /v1/orders/1/payments?wait=20s", `{"paymentId":"p\u202e1","amount":500}`, 200)
	contains(t, pintuan(t, 0, "group", "1"), "open", "1 paid, 1 free, of 2", "true")
	s.expect("POST /v1/orders/1/cancel?wait=20s", "", 200)
	s.expect("PUT /v1/tasks/later", `{"dueAt":"2999-01-01T00:00:00Z","payload":"`+"\u009b"+`"}`, 200)

	told := pintuan(t, 0, "order", "1")
	if !regexp.MustCompile(`(?s)placed\n.*payment p\\u202e1 of 500\n.*paid\n.*closed: cancelled\n.*refund \S+ of 500.*is now: due\n$`).MatchString(told) {
		t.Error(told)
	}
	told += pintuan(t, 0, "tasks") + pintuan(t, 0, "status")
	contains(t, told, `\u009b2J`, "2999-01-01T00:00:00.000Z  later", "1 due, 0 in review", "Expiry is running")
	if strings.ContainsAny(told, "\u202e\u009b") {
		t.Errorf("%q", told)
	}
	for command, path := range map[string]string{"order 1": "orders/1", "group 1": "groups/1", "tasks": "tasks/later"} {
		if got, want := pintuan(t, 0, strings.Fields(command+" --json")...), s.expect("GET /v1/"+path, "", 200); got != want {
			t.Errorf("%s gives %s, and the API %s", command, got, want)
		}
	}
	contains(t, pintuan(t, 1, "order", "2"), "no such order")
	contains(t, pintuan(t, 1, "group", "2"), "no such group")
}

func TestStatusShowsWhatItCanWhileTheQueueIsDown(t *testing.T) {
	migrated(t)
	contains(t, pintuan(t, 0, "status", "--json"), `"order":{"appended":0,`)
	contains(t, pintuan(t, 1, "status", "--queue=redis://"+closedPort(t)), "Database time", "Unavailable        queue", "pintuan: --queue:")
}

const activityYAML = `activityId: ID
startsAt: 2020-01-01T08:00:00+08:00
endsAt: 2999-01-01 00:00:00Z
groupSize: 2
groupTtl: &long 1h
payTimeout: *long
items:
  - productId: ID
    price: 500
`

func applyActivity(t *testing.T, code int, text string, flags ...string) string {
	t.Helper()
	file := filepath.Join(t.TempDir(), "activity")
	if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return pintuan(t, code, append([]string{"activity", "apply", "-f", file}, flags...)...)
}

func TestAnActivityFileKeepsItsIDsAndTimes(t *testing.T) {
	migrated(t)
	for _, id := range []string{"007", "1e5", "0x1F", "1_000", "1.10", "+1", "-0", "42", "123456789012345678901234567890", "2027-01-01", "12:30", "no", ".inf", "春", "https://shop/tea", "茶，酒"} {
		pintuan(t, 0, "stock", "add", "--", id, "1")
		text := "\uFEFF" + strings.NewReplacer("ID", id, "\n", "\r\n").Replace(activityYAML)
		answer := applyActivity(t, 0, text, "--json")
		contains(t, answer, `"activityId":"`+id+`"`, `"productId":"`+id+`"`, `"startsAt":"2020-01-01T00:00:00.000Z"`, `"payTimeout":"1h"`)
		if again := applyActivity(t, 0, answer, "--json"); again != answer {
			t.Errorf("applying %s gives %s", answer, again)
		}
	}
}

func TestAnAmbiguousActivityFileIsRefused(t *testing.T) {
	migrated(t)
	for _, c := range [][3]string{
		{"+08:00", "", "startsAt is wrong"},
		{"T08:00:00+08:00", "", "startsAt is wrong"},
		{"500", "0500", "items[0].price must be a whole number in plain digits"},
		{"500", "5.00", "items[0].price must be a whole number in plain digits"},
		{"groupSize: 2", "groupSize: 2.0", "groupSize must be a whole number in plain digits, with no point"},
		{activityYAML, "```yaml\n" + activityYAML + "```\n", "line 1 has a Markdown fence"},
		{activityYAML, "{\n  // the sale\n  \"activityId\": \"a\"\n}", "line 2 has a // or /* comment"},
		{"productId: ID", "productId: 7 // tea", "line 8 has a // or /* comment"},
		{"groupSize: 2", "groupSize:\u00a02", "line 4 has a no-break"},
		{"groupSize: 2", "groupSize：2", "line 4 has a full-width colon"},
		{"    price", "\tprice", "line 9 has a tab"},
		{"productId: ID", "productId: True", "items[0].productId"},
		{"activityId: ID", "", "activityId is required"},
		{"groupSize: 2", "groupSize: 2\ngroupSize: 3", "already defined"},
		{"groupSize", `"\e[2J"`, `\x1b[2J is not a known field`},
		{"items:", "---\nitems:", "one document, not 2"},
		{activityYAML, "", "the file is empty"},
		{"2020-01-01T08:00:00+08:00", `""`, "startsAt is required"},
		// 茅台 in GBK is valid UTF-8 by chance, but 咖啡 is not.
		{"productId: ID", "productId: \xbf\xa7\xb7\xc8", "save it as UTF-8"},
		{activityYAML, "\uFEFF{\"activityId\":\"\xbf\xa7\xb7\xc8\"}", "save it as UTF-8"},
		{activityYAML, "{\x00}\x00", "save it as UTF-8"},
		{"items:", strings.Repeat("#", maxActivityBytes), "over 2 MiB"},
	} {
		contains(t, applyActivity(t, 1, strings.Replace(activityYAML, c[0], c[1], 1)), c[2])
	}
}

func TestAnActivityInJSONIsReadAsTheAPIReadsIt(t *testing.T) {
	migrated(t)
	text := strings.Replace(activityBody("1h", `"price":500`), `"tea"`, `"tea\/500g\ud83c\udf75"`, 1)
	text = "\uFEFF{\r\n\t" + `"activityId":"a",` + text[1:]
	var utf16LE []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		utf16LE = binary.LittleEndian.AppendUint16(utf16LE, unit)
	}
	for _, saved := range []string{text, string(utf16LE)} {
		contains(t, applyActivity(t, 0, saved, "--json"), `"productId":"tea/500g🍵"`)
	}
}

func TestApplyingAnActivityNamesEachProductWithNoStock(t *testing.T) {
	migrated(t)
	for _, line := range []string{"coffee 5", "capped 5", "tea 1", "tea -- -1"} {
		pintuan(t, 0, strings.Fields("stock add "+line)...)
	}
	text, _, _ := strings.Cut(activityYAML, "  - ")
	// The last is 茅台 in GBK, whose bytes happen to be valid UTF-8.
	for _, item := range []string{"coffee", "capped, quota: 0", "cofee", "tea", "\xc3\xa9\xcc\xa8"} {
		text += "  - {price: 1, productId: " + item + "}\n"
	}
	said := applyActivity(t, 0, text)
	contains(t, said, `"cofee" has no stock, and never had`, `"tea" has no stock left`, "\"\xc3\xa9\xcc\xa8\" has no stock")
	if warnings := strings.Count(said, "warning"); warnings != 3 {
		t.Errorf("%d warnings in:\n%s", warnings, said)
	}
}

func TestStockCountsOnceUnderAnID(t *testing.T) {
	migrated(t)
	for _, c := range []struct {
		line string
		code int
		want string
	}{
		{"007 010 --id a --json", 0, `"productId":"007","available":10,`},
		{"007 10 --id a --json", 0, `"available":10,`},
		{"007 11 --id a", 1, "already used"},
		{"--json 007 -- -3", 0, `"available":7,`},
		{"007 -- -8", 1, "below 0"},
		{"007 -5", 2, "pintuan stock add tea -- -5"},
		{"007 -50 --id b", 2, "pintuan stock add tea -- -5"},
		{"007 1,000", 2, "whole number"},
		{"007 1", 0, "007      8 "},
	} {
		contains(t, pintuan(t, c.code, strings.Fields("stock add "+c.line)...), c.want)
	}
}

func TestVersionPrefersTheLinkersValue(t *testing.T) {
	contains(t, pintuan(t, 0, "version"), "pintuan ", "go1.")
	version = "v1.2.3"
	defer func() { version = "" }()
	contains(t, pintuan(t, 0, "version", "--json"), `"version":"v1.2.3"`)
}

func TestDoctorGoesOnPastAFailureAndCreatesNothing(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "data")
	contains(t, pintuan(t, 1, "doctor", "--data-dir", missing), "there is no database")
	if _, err := os.Stat(missing); err == nil {
		t.Error("the data dir was created")
	}
	dir := migrated(t)
	contains(t, pintuan(t, 0, "doctor"), "schema", "rights", "Warnings: 0. Failures: 0.")
	alter(t, dir, "DELETE FROM schema_versions")
	said := pintuan(t, 1, "doctor", "--json", "--timer=amqp://u:"+secret+"@"+closedPort(t))
	contains(t, said, `"part":"timer","grade":"failure","check":"connection"`, `"grade":"failure","check":"schema"`, "run pintuan migrate", "failed: 2")
	if strings.Contains(said, secret) {
		t.Error(said)
	}
}

func TestLoadCountsEveryOutcomeAndKeepsToItsOwnSale(t *testing.T) {
	s := serve(t, migrated(t)).openSale("1h")
	got := parsed[load.Summary](t, pintuan(t, 0, "load", "--url", s.url, "--orders=1100", "--stock=30", "--json"))
	if got.Accepted+got.TurnedAway != 1100 || got.Placed != 30 || got.Rejected[domain.SoldOut]+got.TurnedAway != 1070 || got.DecidedPerSecond <= 0 || got.LatencyMs.P50 <= 0 {
		t.Errorf("%+v", got)
	}
	s.expect("GET /v1/products/"+got.ActivityID, "", 200, `"productId":"load-test-`, `"held":30`)
	s.expect("GET /v1/products/tea", "", 200, `"available":3`)
	if audited := pintuan(t, 0, "audit"); !strings.HasPrefix(audited, "Audited") {
		t.Errorf("without a terminal, the audit wrote %q", audited)
	}
	contains(t, pintuan(t, 1, "load", "--url", s.url, "--token=wrong"), "answered 401")
	contains(t, pintuan(t, 2, "load", "--url", s.url, "--orders=1000001"), "--orders")
	contains(t, pintuan(t, 2, "load", "--url", strings.Replace(s.url, "//", "//u:p@", 1)), "no login")
}

func TestLoadEndsInTimeWithNoConsumer(t *testing.T) {
	s := serve(t, migrated(t), "--role=api")
	said := pintuan(t, 1, "load", "--url", s.url, "--orders=2", "--timeout=1500ms")
	contains(t, said, "--timeout of 1.5s ran out")
}
