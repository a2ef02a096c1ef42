package sqldb

import (
	"regexp"
	"strings"
	"testing"

	"github.com/pintuan-go/pintuan/domain"
)

func TestReleasedReasonsKeepTheirCodes(t *testing.T) {
	schema, err := migrationFiles.ReadFile("migrations/mysql/00001_schema.sql")
	if err != nil {
		t.Fatal(err)
	}
	released := regexp.MustCompile(`(?s)reason +ENUM \((.*?)\)`).FindSubmatch(schema)[1]
	if members := strings.Join(strings.Fields(string(released)), ""); !strings.HasPrefix(reasonMembers(), members) {
		t.Errorf("the table of reasons starts\n%s\nbut the first schema has\n%s", reasonMembers(), members)
	}
}

func TestEveryReasonIsListedOnceWithItsLabels(t *testing.T) {
	seen := map[domain.Reason]bool{"": true}
	for code, info := range domain.Reasons()[1:] {
		if seen[info.Reason] || info.English == "" || info.Chinese == "" {
			t.Errorf("code %d is %+v", code+1, info)
		}
		seen[info.Reason] = true
	}
	if len(seen) > 255 {
		t.Error("an ENUM of that many members takes two bytes, so MySQL would have to copy the table")
	}
}
