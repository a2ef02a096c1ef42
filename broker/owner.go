package broker

import "context"

// Named is a Log with a name. A database stores the name, so that it is never used with a different log by mistake.
type Named interface {
	// Name is "local", or the kind of server and the namespace, as in "kafka/group-buying". It has no address, since a server can move.
	Name() string
}

// LocalName is the Name of the log in the database's own tables.
const LocalName = "local"

// Owner is the database that a log belongs to. The zero Owner is none.
type Owner struct {
	// Database is the database's id, which has no white space.
	Database string
	// Epoch increases each time the database is moved to another log.
	Epoch int
}

// OwnerForm is the format in which a back end stores an Owner, for fmt.Sprintf and fmt.Sscanf.
const OwnerForm = "pintuan database=%s epoch=%d"

// Owned is a Log on a separate server, which stores the id of the database that it belongs to.
type Owned interface {
	Named
	Owner(ctx context.Context) (Owner, error)
	// SetOwner replaces the owner, and returns once that is durable.
	SetOwner(ctx context.Context, owner Owner) error
}
