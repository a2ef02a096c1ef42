package scenario

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/domain"
)

func words(parts ...any) string { return strings.Join(strings.Fields(fmt.Sprintln(parts...)), " ") }

func describeResult(result domain.Result) string {
	if result.Repeat {
		return words(result.Verdict, result.Reason, "(seen before)")
	}
	return words(result.Verdict, result.Reason)
}

func describeEvent(event domain.Event) string {
	name := strings.TrimPrefix(string(event.Type), "pintuan.")
	switch {
	case event.Type == domain.EventOrderPlaced && event.Order.Solo:
		return words(name, event.Order.OrderID, "alone owes", event.Order.Amount, "by", relative(event.Order.PayBy))
	case event.Type == domain.EventOrderPlaced:
		order := event.Order
		return words(name, order.OrderID, "in group", order.GroupID, "owes", order.Amount, "by", relative(order.PayBy))
	case event.Type == domain.EventOrderReminder:
		return words(name, event.Order.OrderID, "while", event.Order.Status)
	case event.Order != nil:
		return words(name, event.Order.OrderID, event.Order.Reason)
	case event.Group != nil:
		return words(name, event.Group.GroupID, event.Group.Reason)
	case event.Task != nil:
		return words(name, event.Task.TaskID, event.Task.Payload)
	case event.Refund != nil:
		return words(name, event.Refund.Amount, "of", event.Refund.PaymentID, event.Refund.Reason)
	}
	return words(name, event.Refusal.Kind, event.Refusal.Subject, event.Refusal.Reason)
}

// show spells a row as the API returns it, less its quotes. Given names, it spells only those fields.
func (s *Sale) show(ctx context.Context, kind, id string, names []string) ([]string, error) {
	t, err := s.Tables(ctx)
	if err != nil {
		return nil, err
	}
	switch kind {
	case "order":
		return spell(t.Orders[domain.OrderID(id)], names)
	case "group":
		return spell(t.Groups[domain.GroupID(id)], names)
	case "product":
		return spell(t.Products[domain.ProductID(id)], names)
	case "coupon":
		return spell(t.Coupons[domain.CouponID(id)], names)
	case "refund":
		return spell(t.Refunds[domain.RefundID(id)], names)
	case "task":
		return spell(t.Tasks[domain.TaskID(id)], names)
	case "activity":
		if activity := t.Activities[domain.ActivityID(id)]; activity != nil {
			return spell(activity.View(t.Products), names)
		}
		return []string{notFound}, nil
	}
	return nil, fmt.Errorf("cannot show a %q", kind)
}

const notFound = "not found"

var (
	relativeTimes = json.WithMarshalers(json.MarshalFunc(func(at domain.Time) ([]byte, error) { return json.Marshal(relative(at)) }))
	plainly       = strings.NewReplacer(`":`, "=", `"`, "", ",", " ")
	listElement   = regexp.MustCompile(`\{[^{}]*\}`)
)

func spell[T any](row *T, names []string) ([]string, error) {
	if row == nil {
		return []string{notFound}, nil
	}
	text, err := json.Marshal(row, relativeTimes)
	if err == nil && len(names) > 0 {
		text, err = pick(text, names)
	}
	if err != nil {
		return nil, err
	}
	plain := plainly.Replace(string(text[1 : len(text)-1]))
	return strings.Split(strings.ReplaceAll(listElement.ReplaceAllString(plain, "\n  $0"), " \n", "\n"), "\n"), nil
}

func pick(object []byte, names []string) ([]byte, error) {
	var fields map[string]jsontext.Value
	err := json.Unmarshal(object, &fields)
	var members []string
	for _, name := range names {
		members = append(members, fmt.Sprintf("%q:%s", name, fields[name]))
	}
	return []byte("{" + strings.Join(members, ",") + "}"), err
}
