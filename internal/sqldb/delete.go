package sqldb

import "context"

// Pause is called after each chunk, with no lock held, and told how many rows went. An error ends the work.
type Pause func(deleted int) error

// DeleteChunk runs remove in a transaction, and then pauses.
func (db *DB) DeleteChunk(ctx context.Context, pause Pause, remove func(Session) (int, error)) error {
	deleted := 0
	err := db.Transact(ctx, func(tx Session) (err error) {
		deleted, err = remove(tx)
		return err
	})
	if err != nil {
		return err
	}
	return pause(deleted)
}

// DeleteWhere returns how many rows it has deleted. The condition must name their primary keys.
func (s Session) DeleteWhere(table, condition string, values ...any) (int, error) {
	result := s.Gorm.Exec(s.Dialect.DeleteByKey(table)+" WHERE "+condition, values...)
	return int(result.RowsAffected), result.Error
}
