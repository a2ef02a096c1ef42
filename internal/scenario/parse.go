package scenario

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/engine"
)

// verb is one kind of command in a script.
type verb struct {
	// defaults are fields as a script spells them. $name stands for another field, $now for the time and $n for a new number.
	defaults string
	decode   func(fields map[string]string) (domain.Command, error)
}

var verbs = map[string]verb{
	"stock":    {"productId=tea adjustmentId=adjust$n", decode[domain.AdjustStock]},
	"activity": {"activityId=sale startsAt=T+0s endsAt=T+24h groupSize=2 groupTtl=1h payTimeout=15m items=tea:100", decode[domain.PutActivity]},
	"place":    {"activityId=sale productId=tea userId=user-$orderId quantity=1", decode[domain.Place]},
	"pay":      {"activityId=sale paymentId=pay-$orderId amount=100", decode[domain.Pay]},
	"cancel":   {"activityId=sale commandId=cancel$n", decode[domain.Cancel]},
	"expire":   {"activityId=sale asOf=$now", decode[domain.Expire]},
	"pause":    {"activityId=sale paused=true", decode[domain.PauseActivity]},
	"coupon":   {"couponId=off amountOff=30", decode[domain.PutCoupon]},
	"ship":     {"activityId=sale commandId=ship$n", decode[domain.Ship]},
	"receive":  {"activityId=sale commandId=receive$n", decode[domain.Receive]},
	"refund":   {"activityId=sale refundId=refund$n reason=damaged", decode[domain.RefundOrder]},
	"report":   {"activityId=sale commandId=report$n", decode[domain.UpdateRefund]},
	"fail":     {"activityId=sale commandId=fail$n", decode[domain.FailGroup]},
	"form":     {"activityId=sale commandId=form$n", decode[domain.FormGroup]},
	"track":    {"activityId=sale commandId=track$n", decode[domain.CorrectTracking]},
	"cart":     {"activityId=sale userId=user-$orderId", decode[domain.Place]},
	"task":     {"", decode[domain.PutTask]},
	"untask":   {"", decode[domain.DeleteTask]},
}

// Parse reads a line such as "place orderId=o1 userId=ann quantity=2". Fields
// have their JSON names, and queuedAt is when the log took the command. A time is
// T+15m, from Start. A list has commas between its elements:
//
//	items      product:price:quota:leaderPrice:leaderUnits:soloPrice:tiers, all but the first two optional
//	tiers      members@price, with / between, as in 5@900/10@800
//	lines      product:quantity, in a cart
//	reminders  kind:offset
func (s *Sale) Parse(line string) (request engine.Request, err error) {
	name, given, _ := strings.Cut(line, " ")
	verb, known := verbs[name]
	if !known {
		return request, fmt.Errorf("there is no command %q", name)
	}
	fields := fieldsOf(verb.defaults + " queuedAt=$now " + given)
	variables := strings.NewReplacer("$now", relative(s.Now()), "$n", fmt.Sprint(s.parsed.Add(1)), "$orderId", fields["orderId"])
	for key, value := range fields {
		fields[key] = variables.Replace(value)
	}
	if request.QueuedAt, err = timeOf(fields["queuedAt"]); err != nil {
		return request, err
	}
	delete(fields, "queuedAt")
	if request.Command, err = verb.decode(fields); err != nil {
		return request, err
	}
	return request, request.Command.Validate()
}

// fieldsOf lets a later field replace an earlier one.
func fieldsOf(text string) map[string]string {
	fields := map[string]string{}
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	return fields
}

func decode[C domain.Command](fields map[string]string) (domain.Command, error) {
	var command C
	err := broker.DecodeJSON(objectOf(fields), &command, broker.RejectUnknown)
	return command, err
}

func objectOf(fields map[string]string) []byte {
	var members []string
	for key, value := range fields {
		members = append(members, fmt.Sprintf("%q:%s", key, valueOf(key, value)))
	}
	return []byte("{" + strings.Join(members, ",") + "}")
}

func valueOf(key, text string) []byte {
	if at, err := timeOf(text); err == nil {
		text = at.String()
	}
	switch {
	case key == "items" && text != "[]":
		return listOf(text, func(string) []string {
			return []string{"productId", "price", "quota", "leaderPrice", "leaderUnits", "soloPrice", "tiers"}
		})
	case key == "tiers":
		return listOf(strings.NewReplacer("/", ",", "@", ":").Replace(text), func(string) []string { return []string{"members", "price"} })
	case key == "lines" && text != "[]":
		return listOf(text, func(string) []string { return []string{"productId", "quantity"} })
	case key == "reminders" && !strings.HasPrefix(text, "["):
		return listOf(text, reminderKeys)
	case jsontext.Value(text).IsValid():
		return []byte(text)
	}
	quoted, _ := json.Marshal(text) // invalid UTF-8 leaves no value, which the decoder reports
	return quoted
}

func reminderKeys(kind string) []string {
	if kind == string(domain.RemindToPay) {
		return []string{"kind", "before"}
	}
	return []string{"kind", "after"}
}

// listOf names each element's values by the keys that go with its first.
func listOf(text string, keys func(first string) []string) []byte {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		fields, values := map[string]string{}, strings.Split(item, ":")
		for i, key := range keys(values[0]) {
			if i < len(values) && values[i] != "" {
				fields[key] = values[i]
			}
		}
		items = append(items, string(objectOf(fields)))
	}
	return []byte("[" + strings.Join(items, ",") + "]")
}

var relativeTime = regexp.MustCompile(`^T[+-]`)

func timeOf(text string) (domain.Time, error) {
	if !relativeTime.MatchString(text) {
		return 0, fmt.Errorf("%q is not a time such as T+15m", text)
	}
	var offset domain.Duration
	err := offset.UnmarshalText([]byte(text[1:]))
	return Start.Add(offset), err
}

func relative(at domain.Time) string {
	if at < Start {
		return "T" + at.Sub(Start).String()
	}
	return "T+" + at.Sub(Start).String()
}
