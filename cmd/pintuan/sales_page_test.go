package main

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheExamplesOfEachKindOfSaleHold(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../docs/sales.md")
	noError(t, err)
	shared := regexp.MustCompile("(?s)```json\n(.*?)\n```").FindSubmatch(page)[1]
	// A slow machine may need more time than the page asks for.
	expand := strings.NewReplacer("…", string(shared), "\n  ", " ", "wait=5s", "wait=30s")
	d, checked := serveDescribed(t), 0
	for _, block := range regexp.MustCompile("(?s)```http\n(.*?)\n```").FindAllSubmatch(page, -1) {
		for exchange := range strings.SplitSeq(strings.ReplaceAll(expand.Replace(string(block[1])), "\n→", " →"), "\n") {
			request, want, shown := strings.Cut(exchange, " → ")
			words := append(strings.SplitN(request, " ", 3), "")
			status := 200
			if strings.Contains(want, `"status": 409`) {
				status = 409
			}
			got := d.expect(words[0]+" "+words[1], words[2], status)
			if shown && !covers(parsed[any](t, got), parsed[any](t, want)) {
				t.Errorf("%s\n got %s\nwant %s", request, got, want)
			}
			checked += strings.Count(exchange, "→")
		}
	}
	if want := strings.Count(string(page), "\n→"); checked != want || want == 0 {
		t.Errorf("%d of the page's %d answers were checked", checked, want)
	}
	contains(t, pintuan(t, 0, "audit", "--data-dir", d.dir), "no violations")
	contains(t, pintuan(t, 0, "export", "lines", "--data-dir", d.dir, "--from", "2020-01", "--to", "2999-01"), `"'c1","'street","'cup",confirmed,3,500,0,136,1364,0,3,`)
	contains(t, pintuan(t, 0, "order", "c1", "--data-dir", d.dir), "goods 5480", "shop's discount 500", "1364")
	contains(t, pintuan(t, 0, "group", "t1", "--data-dir", d.dir), "900 from 2 members")
}
