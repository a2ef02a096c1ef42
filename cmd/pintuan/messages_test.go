package main

import (
	"strings"
	"testing"
	"unicode"
)

func (d *described) parkedIDs(count int) (ids []string) {
	eventually(d.t, "messages to be parked", func() bool {
		ids = nil
		for _, item := range parsed[map[string][]map[string]any](d.t, d.expect("GET /v1/messages?state=Failed", "", 200))["items"] {
			ids = append(ids, item["messageId"].(string))
		}
		return len(ids) == count
	})
	return ids
}

func TestOperatorReplaysAndDiscardsParkedMessages(t *testing.T) {
	d := serveDescribed(t, "--retries=0")
	t.Setenv("PINTUAN_DATA_DIR", d.dir)
	d.openSale("1h")
	alter(t, d.dir, `CREATE TRIGGER poison BEFORE INSERT ON orders BEGIN SELECT RAISE(ABORT, 'poison'); END`)
	var ids []string
	for i, id := range []string{"1", "2", "3", "4", "5"} {
		d.expect("POST /v1/orders", order(id, ""), 202)
		ids = d.parkedIDs(i + 1)
	}
	message := func(i int) string { return "/v1/messages/" + ids[i] }
	d.expect("GET "+message(0), "", 200, `"lane":"order"`, "poison", `"text":"{\"orderId\":\"1\"`, `"key":"c2FsZQ=="`)
	d.expect("POST "+message(0)+"/replay", "", 200, `"state":"failed"`, `"retries":1`)
	d.expect("POST "+message(0)+"/discard", "", 409, "stays parked")
	d.expect("POST /v1/messages/none/replay", "", 404)
	d.expect("GET /v1/messages?state=lost", "", 422, `"field":"state"`)
	contains(t, pintuan(t, 0, "audit"), "Parked messages: 5.")
	contains(t, pintuan(t, 0, "messages", "list"), append(ids, "STATE", "failed", "poison")...)
	contains(t, pintuan(t, 1, "messages", "replay", "--all"), "not applied: 5 of 5")
	contains(t, pintuan(t, 2, "messages", "replay"), "--all")
	contains(t, pintuan(t, 2, "messages", "list", "--state=lost"), "--state")

	alter(t, d.dir, "DROP TRIGGER poison")
	d.expect("POST "+message(0)+"/replay", "", 200, `"state":"applied"`)
	d.expect("POST "+message(0)+"/discard", "", 409, "already applied")
	d.expect("POST "+message(1)+"/discard", "", 200, `"state":"discarded"`)
	d.expect("POST "+message(1)+"/replay", "", 409, "already discarded")
	contains(t, pintuan(t, 0, "messages", "discard", ids[2], "--json"), `"state":"discarded"`)
	contains(t, pintuan(t, 1, "messages", "replay", "secret", ids[3]), `no parked message "..."`, ids[3]+"  applied")
	contains(t, pintuan(t, 0, "messages", "replay", "--all"), ids[4]+"  applied")
	d.expect("GET /v1/orders/3", "", 200, `"reason":"discarded"`)
	d.expect("GET /v1/products/tea", "", 200, `"held":3`)
	d.expect("GET /v1/messages", "", 200, `{"items":[]}`)
}

func TestParkedBytesNeverReachATerminalRaw(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PINTUAN_DATA_DIR", dir)
	pintuan(t, 0, "migrate")
	const hostile = "x'e59ba21b5b324a0d0a097fc29be280aeff'"
	alter(t, dir, "INSERT INTO parked_messages VALUES ('m', 'failed', 'order', 0, 0, 1, CAST("+hostile+" AS TEXT), 0, 1, NULL, NULL, NULL, "+hostile+", "+hostile+", NULL, '', NULL)")
	for _, args := range []string{"list", "show m", "list --json", "show m --json", "discard m"} {
		text := pintuan(t, 0, strings.Fields("messages "+args)...)
		contains(t, strings.ReplaceAll(text, `\\`, `\`), `团\x1b[2J\r\n\t\x7f\u009b\u202e\xff`)
		if strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) {
			t.Errorf("%s printed %q", args, text)
		}
	}
}

func TestOperatorHoldsAndReleasesExpiry(t *testing.T) {
	d := serveDescribed(t, "--sweep-every=0")
	t.Setenv("PINTUAN_DATA_DIR", d.dir)
	d.served.expect("GET /readyz/queue", "", 200, `"queue":"ok"`)
	d.expect("POST /v1/expiry/hold", `{"activityId":"sale"}`, 422)
	d.expect("GET /v1/expiry", "", 200, `{"held":false}`)
	contains(t, pintuan(t, 0, "expiry", "hold"), "held since")
	d.openSale("100ms").expect(place, order("1", ""), 200)
	d.expect("POST /v1/expiry/hold", "", 200, `"held":true`, `"heldSince"`)
	contains(t, pintuan(t, 0, "audit", "--grace=0"), "Expiry is held")
	d.expect("POST /v1/expiry/release", "", 200, `"held":false`)
	d.await("GET /v1/orders/1", "pay_timeout")
	contains(t, pintuan(t, 0, "expiry", "release"), "is running")
	contains(t, pintuan(t, 0, "expiry", "status", "--json"), `"held":false`)
}

func TestServeCountsItsOwnDowntimeInEveryRole(t *testing.T) {
	t.Parallel()
	for flag, held := range map[string]string{"--role=all": "true", "--role=api": "true", "--role=consumer": "true", "--outage-grace=0": "false"} {
		t.Run(flag, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			serve(t, dir).stop()
			alter(t, dir, "INSERT INTO orders (order_id, activity_id, product_id, user_id, quantity, status, placed_at, version) VALUES ('o', 'a', 'p', 'u', 1, 'unpaid', 1, 1)")
			alter(t, dir, "UPDATE pinned_values SET pinned = pinned - 60000 WHERE name LIKE '%-alive-at'")
			serve(t, dir, flag)
			contains(t, pintuan(t, 0, "expiry", "status", "--json", "--data-dir", dir), `{"held":`+held)
		})
	}
}
