package sqldb

import (
	"strings"

	"github.com/pintuan-go/pintuan/domain"
)

// MySQL stores an order's reason as an ENUM: one byte, which a close changes in place. Its members are
// domain.Reasons, in the order of their codes. Migrate adds those that are new, so a reason needs no migration file.

func reasonMembers() string {
	return strings.Join(Map(domain.Reasons(), func(info domain.ReasonInfo) string { return "'" + string(info.Reason) + "'" }), ",")
}

// hasReasons is true as well if a newer release has added more.
func hasReasons(s Session) (bool, error) {
	if !s.Dialect.IsServer() {
		return true, nil
	}
	var columnType string
	err := s.Gorm.Raw("SELECT column_type FROM information_schema.columns WHERE table_schema = DATABASE() AND table_name = 'orders' AND column_name = 'reason'").
		Scan(&columnType).Error
	return strings.HasPrefix(columnType, "enum("+reasonMembers()), err
}

// addReasons changes no row. The server refuses anything but new members at the end, since only that needs no copy.
func addReasons(s Session) error {
	if complete, err := hasReasons(s); err != nil || complete {
		return err
	}
	return s.Gorm.Exec("ALTER TABLE orders MODIFY reason ENUM (" + reasonMembers() + ") CHARACTER SET binary NOT NULL DEFAULT '', ALGORITHM = INPLACE").Error
}
