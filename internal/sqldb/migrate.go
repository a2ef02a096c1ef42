package sqldb

import (
	"cmp"
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"

	"github.com/pressly/goose/v3"
)

//go:embed migrations
var migrationFiles embed.FS

const (
	versionTable = "schema_versions"
	// PinnedTable holds single numbers by name. Every version of the schema has it, so the checks of rights use it.
	PinnedTable = "pinned_values"
)

// NewProvider returns the migrations in a folder, for a Dialect's Migrations.
func NewProvider(dialect goose.Dialect, pool *sql.DB, folder string, options ...goose.ProviderOption) (*goose.Provider, error) {
	files, err := fs.Sub(migrationFiles, "migrations/"+folder)
	if err != nil {
		return nil, err
	}
	options = append(options, goose.WithTableName(versionTable), goose.WithDisableGlobalRegistry(true))
	return goose.NewProvider(dialect, pool, files, options...)
}

// Migrate brings the schema up to date. It is safe to repeat, and to run twice at once.
func (db *DB) Migrate(ctx context.Context) error {
	provider, err := db.Dialect.Migrations(db.Pools)
	if err == nil {
		err = migrateUp(ctx, provider)
	}
	if err == nil {
		err = addReasons(db.Reader(ctx))
	}
	if err != nil {
		return fmt.Errorf("migrate %s: %w", db.Dialect, err)
	}
	return db.Check(ctx)
}

// migrateUp starts again if another process has moved the version on. SQLite has no lock around
// all the migrations, but each is one transaction, which fails whole if the other was first.
func migrateUp(ctx context.Context, provider *goose.Provider) error {
	for {
		_, err := provider.Up(ctx)
		failure, is := errors.AsType[*goose.PartialError](err)
		if !is {
			return err
		}
		if version, versionErr := provider.GetDBVersion(ctx); versionErr != nil || version < failure.Failed.Source.Version {
			return err
		}
	}
}

// SchemaVersion is the number of the last migration that has run.
func (s Session) SchemaVersion() (version int, err error) {
	err = s.Gorm.Table(versionTable).Select("COALESCE(MAX(version_id), 0)").Scan(&version).Error
	return version, err
}

// Check fails unless the database answers, with the schema that this build knows. It changes nothing.
func (db *DB) Check(ctx context.Context) error {
	files, err := fs.Glob(migrationFiles, "migrations/mysql/*.sql")
	if err != nil {
		return err
	}
	if err := db.Pools.Reader.PingContext(ctx); err != nil {
		return fmt.Errorf("cannot reach %s: %w", db.Dialect, err)
	}
	switch version, err := db.Reader(ctx).SchemaVersion(); {
	case err != nil:
		return fmt.Errorf("%s has no schema that can be read; run pintuan migrate: %w", db.Dialect, err)
	case version < len(files):
		return fmt.Errorf("%s has schema version %d, not %d; run pintuan migrate", db.Dialect, version, len(files))
	case version > len(files):
		return fmt.Errorf("%s has schema version %d, from a newer release than this one, which knows %d", db.Dialect, version, len(files))
	}
	if complete, err := hasReasons(db.Reader(ctx)); err != nil || !complete {
		return cmp.Or(err, fmt.Errorf("%s lacks some of this release's reasons; run pintuan migrate", db.Dialect))
	}
	return nil
}
