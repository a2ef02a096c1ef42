package ledger

import "github.com/pintuan-go/pintuan/domain"

// resendMargin allows for a provider that is a little late.
const resendMargin = 30 * domain.Second

// resendPauses has each provider's pauses between the tries of a notice that fails.
var resendPauses = map[domain.Channel][]domain.Duration{
	"wechat": {
		15 * domain.Second, 15 * domain.Second, 30 * domain.Second, 3 * domain.Minute, 10 * domain.Minute, 20 * domain.Minute, 30 * domain.Minute, 30 * domain.Minute, 30 * domain.Minute,
		domain.Hour, 3 * domain.Hour, 3 * domain.Hour, 3 * domain.Hour, 6 * domain.Hour, 6 * domain.Hour,
	},
	"alipay": {4 * domain.Minute, 10 * domain.Minute, 10 * domain.Minute, domain.Hour, 2 * domain.Hour, 6 * domain.Hour, 15 * domain.Hour},
}

// resendWait is how long after the end of an outage WeChat Pay and Alipay have both sent again every notice
// that failed in it. The worst case is a try that failed at the very end, and it can be any try that fits in the outage.
func resendWait(outage domain.Duration) domain.Duration {
	var longest domain.Duration
	for _, pauses := range resendPauses {
		for try, age := 0, domain.Duration(0); try < len(pauses) && age <= outage; try++ {
			longest, age = max(longest, pauses[try]), age+pauses[try]
		}
	}
	return longest + resendMargin
}
