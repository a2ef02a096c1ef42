package sqldb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
)

// Statement is SQL that changes rows. Its text holds no user's data: that is all in Values.
type Statement struct {
	SQL    string
	Values []any
}

// Statements builds each statement only when the one before has been taken.
type Statements func(emit func(Statement) error) error

// InOrder is the statements of each part, one part after the other.
func InOrder(parts ...Statements) Statements {
	return func(emit func(Statement) error) error {
		for _, part := range parts {
			if err := part(emit); err != nil {
				return err
			}
		}
		return nil
	}
}

// joined sends short statements in one round trip.
func (all Statements) joined() Statements {
	const mostValues = 1000
	return func(emit func(Statement) error) error {
		var pending Statement
		flush := func() error {
			whole := pending
			if pending = (Statement{}); whole.SQL == "" {
				return nil
			}
			return emit(whole)
		}
		err := all(func(next Statement) error {
			if !next.short() || len(pending.Values)+len(next.Values) > mostValues {
				return RunAll(flush, func() error { return emit(next) })
			}
			pending = Statement{strings.TrimPrefix(pending.SQL+";"+next.SQL, ";"), append(pending.Values, next.Values...)}
			return nil
		})
		if err != nil {
			return err
		}
		return flush()
	}
}

func (s Statement) short() bool {
	bytes := 0
	for _, value := range s.Values {
		if bytes += sizeOf(value); bytes > 16<<10 {
			return false
		}
	}
	return true
}

// BuiltAhead builds the next statements while the server runs the last.
func (all Statements) BuiltAhead(ctx context.Context) Statements {
	return func(emit func(Statement) error) error {
		built := make(chan Statement, 64)
		both, ctx := errgroup.WithContext(ctx)
		both.Go(func() error {
			defer close(built)
			return all(func(next Statement) error {
				select {
				case built <- next:
					return nil
				case <-ctx.Done():
					return ctx.Err()
				}
			})
		})
		both.Go(func() error {
			for next := range built {
				if err := emit(next); err != nil {
					return err
				}
			}
			return nil
		})
		return both.Wait()
	}
}

// Exec runs statements past GORM's builder. It prepares one that comes twice running.
func (s Session) Exec(all Statements) error {
	ctx, conn := s.Gorm.Statement.Context, s.Gorm.Statement.ConnPool
	var last string
	var prepared *sql.Stmt
	forget := func() {
		if prepared != nil {
			_ = prepared.Close() // what it ran has been checked
			prepared = nil
		}
	}
	defer forget()
	run := func(next Statement) (err error) {
		if next.SQL != last || strings.Contains(last, ";") {
			forget()
			last = next.SQL
			_, err = conn.ExecContext(ctx, next.SQL, next.Values...)
			return err
		}
		if prepared == nil {
			if prepared, err = conn.PrepareContext(ctx, next.SQL); err != nil {
				return err
			}
		}
		_, err = prepared.ExecContext(ctx, next.Values...)
		return err
	}
	return all(func(next Statement) error {
		if err := run(next); err != nil {
			return fmt.Errorf("%.24s…: %w", next.SQL, err)
		}
		return nil
	})
}

// InFewTrips joins short statements, where a round trip costs something.
func (s Session) InFewTrips(all Statements) Statements {
	if s.Dialect.IsServer() {
		return all.joined()
	}
	return all
}
