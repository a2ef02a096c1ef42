package export

import (
	"encoding/csv"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
	"github.com/pintuan-go/pintuan/internal/sqldb"
	"github.com/pintuan-go/pintuan/store"
	"github.com/pintuan-go/pintuan/store/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestPeriodsAsPeopleTypeThem(t *testing.T) {
	const january, lastDay = "2026-12-31T16:00:00.000Z 2027-01-31T16:00:00.000Z", "2027-01-30T16:00:00.000Z 2027-01-31T16:00:00.000Z"
	for given, want := range map[string]string{
		"2027-01|2027/1|Asia/Shanghai":              january,
		"2027年1月|2027年1月31日|utc+8":                  january,
		" 2027.1.1 |2027-01-31T16:00:00Z|+0800":     january,
		"2027/1/31|20270131|+08:00":                 lastDay,
		"2027-01-31 00:00|2027/2/1 0:00:00|GMT+8":   lastDay,
		"2027-01|2027-01|-03:30":                    "2027-01-01T03:30:00.000Z 2027-02-01T03:30:00.000Z",
		"2027-12|2027-12|":                          "2027-12-01T00:00:00.000Z 2028-01-01T00:00:00.000Z",
		"2018-11-04|2018-11-04|America/Sao_Paulo":   "2018-11-04T03:00:00.000Z 2018-11-05T02:00:00.000Z",
		"2027-11-07 01:30|2027-12|America/New_York": "daylight saving",
		"01/02/2027|2027-03|UTC":                    "--from must be a real date with the year first",
		"2027-01|01022027|UTC":                      "--to must be a real date",
		"2027-01|2027-02-30|UTC":                    "--to must be a real date",
		"27-01-02|2027-02|UTC":                      "--from must be a real date",
		"2027-02|2027-01|UTC":                       "--from must be before --to",
		"2027-01|2027-01|Local":                     "--time-zone must be",
		"2027-01|2027-01|CST":                       "--time-zone must be",
	} {
		parts := strings.Split(given, "|")
		var period sqldb.Period
		zone, err := ParseZone(parts[2])
		if err == nil {
			period, err = ParsePeriod(parts[0], parts[1], zone)
		}
		got := period.From.String() + " " + period.To.String()
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", given, got, want)
		}
	}
}

func TestTextIsMarkedAndComesBackExactly(t *testing.T) {
	unmark := regexp.MustCompile(`(^|[;\t\r\n])'`)
	for _, value := range []string{"007", "1E5", "1-2", "4200001234202701311234567890", "=1+1", " =1", "+1", "-1", "@a", "＝1", "\t=1", "\r=1", "a\n=1", "a;=1", "a;'b", "''", `",=1`, "拼团"} {
		var out strings.Builder
		_, err := writeSheet(&out, time.UTC, []column[string]{text("id", func(s *string) string { return *s })}, func(visit func(*string) error) error { return visit(&value) })
		must(t, err)
		rows, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		must(t, err)
		cell := rows[1][0]
		if cell[0] != '\'' || regexp.MustCompile(`[;\t\r\n][^']`).MatchString(cell) || unmark.ReplaceAllString(cell, "$1") != value {
			t.Errorf("%q became %q", value, cell)
		}
	}
}

func TestFilesHoldWhatReconciliationNeeds(t *testing.T) {
	const now = 1_800_000_000_123
	db, err := store.Open(t.Context(), store.Config{File: sqlite.File(filepath.Join(t.TempDir(), "db")), Clock: func() domain.Time { return now }})
	must(t, err)
	defer db.Close()
	must(t, db.Migrate(t.Context()))
	for _, command := range []domain.Command{
		domain.AdjustStock{ProductID: "茶", AdjustmentID: "a", Delta: 2},
		domain.PutActivity{ActivityID: "s", Settings: domain.Settings{
			StartsAt: 1, EndsAt: now + 1000, GroupSize: 2, GroupTTL: domain.Day, PayTimeout: domain.Hour, Items: []domain.Item{{ProductID: "茶", Price: new(domain.Money(50))}},
		}},
		domain.Place{OrderID: "007", ActivityID: "s", ProductID: "茶", UserID: "=u", Quantity: 2, ShippingFee: 8},
		domain.Place{OrderID: "refused", ActivityID: "s", ProductID: "茶", UserID: "v", Quantity: 1},
		domain.Pay{PaymentID: "1", OrderID: "007", ActivityID: "s", Amount: 108, Channel: "微信", PaidAt: now - 60_000},
		domain.Pay{PaymentID: "2", OrderID: "007", ActivityID: "s", Amount: 3},
		domain.Pay{PaymentID: "3", OrderID: "x", ActivityID: "s", Amount: 1e15 + 1},
	} {
		_, err := db.Execute(t.Context(), command)
		must(t, err)
	}
	for _, test := range []struct {
		request Request
		rows    int
		want    string
	}{
		{Request{Kind: Payments}, 3, `"'1","'007","'s","'微信",108,true,,0,0,2027-01-15 15:59:00,2027-01-15 16:00:00,UTC+08:00` + "\r\n"},
		{Request{Kind: Refunds}, 2, `"'3","'x","'s",,'1000000000000001,review,"'order_not_found",0,,2027-01-15 16:00:00,,UTC+08:00`},
		{Request{Kind: Orders}, 1, `"'007","'s","'茶","'=u","'007",,paid,,2,50,0,8,108,"'1","'微信",111,0,3,0,,2027-01-15 16:00:00,2027-01-15 15:59:00,`},
		{Request{Kind: Orders, Rejected: true}, 2, ",rejected,sold_out,"},
	} {
		var out strings.Builder
		test.request.Period, test.request.Zone = sqldb.Period{From: now, To: now + 1}, time.FixedZone("", 8*3600)
		rows, err := test.request.Write(t.Context(), ledger.Of(db).DB, &out)
		must(t, err)
		if rows != test.rows || !strings.HasPrefix(out.String(), "\xef\xbb\xbf") || !strings.Contains(out.String(), test.want) {
			t.Errorf("%d rows:\n%s", rows, &out)
		}
	}
}

func TestFileIsWrittenWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "out.csv")
	for _, failure := range []error{nil, errors.New("cut short")} {
		err := ToFile(path, func(out io.Writer) error {
			_, err := io.WriteString(out, map[bool]string{true: "whole", false: "part"}[failure == nil])
			return errors.Join(err, failure)
		})
		content, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		info, _ := os.Stat(path)
		if !errors.Is(err, failure) || string(content) != "whole" || len(entries) != 1 || info.Mode().Perm() != 0o600 {
			t.Errorf("%v left %q among %v", err, content, entries)
		}
	}
}

func TestSumsOfTheLargestPaymentsOnAnOrderAreExact(t *testing.T) {
	var order domain.Order
	for range domain.MaxListedPayments + 1 {
		order.Payments = append(order.Payments, domain.Payment{Pay: domain.Pay{Amount: domain.MaxPayment}})
		order.Refunds = append(order.Refunds, domain.Refund{Amount: domain.MaxPayment})
	}
	const want = 4_200_000_000_000_000_000
	if paid, owed := received(&order), sumRefunds(order.Refunds, false); paid != want || owed != want {
		t.Errorf("received %d and owed %d, want %d", paid, owed, want)
	}
}
