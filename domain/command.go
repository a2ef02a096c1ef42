package domain

// Command is a request to change something. Only this package's types are commands.
type Command interface {
	// Activity names the activity whose lock the command is decided under, and
	// is its key in the log. It is empty for a command that belongs to none.
	Activity() ActivityID
	// Validate returns an *InvalidError if the command is malformed.
	Validate() error

	route() Route
}

// OnceCommand is a Command that has an id. It is decided once; sent again, it gets the same outcome.
type OnceCommand interface {
	Command

	key() OutcomeKey
}

// KeyOf returns what identifies a command.
func KeyOf(command OnceCommand) OutcomeKey { return command.key() }

// Route is how a command reaches the database.
type Route int

// The routes.
const (
	// RouteDirect is for the commands that set a sale up. They are applied at once, and never queued.
	RouteDirect Route = iota
	// RouteOrders is the lane of the log that carries requests for orders.
	RouteOrders
	// RouteControl is the lane for all that happens to an order afterwards.
	RouteControl
)

// RouteOf returns the route that a command takes.
func RouteOf(command Command) Route { return command.route() }
