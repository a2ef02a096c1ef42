package domain

// Expire closes what was due in an activity by AsOf, in order of deadline.
// Pintuan reads AsOf from the database's clock, waits until every payment that
// was acknowledged by then has been dealt with, and only then appends it to the
// control lane. Repeating it changes nothing.
type Expire struct {
	// ActivityID is empty for tasks.
	ActivityID ActivityID `json:"activityId"`
	AsOf       Time       `json:"asOf"`
}

// Activity implements Command.
func (c Expire) Activity() ActivityID { return c.ActivityID }

func (Expire) route() Route { return RouteControl }

// Validate implements Command.
func (c Expire) Validate() error {
	return firstError(checkOptionalID("activityId", c.ActivityID), checkTime("asOf", c.AsOf))
}

// Deadline says that something in an activity falls due at a time.
type Deadline struct {
	ActivityID ActivityID
	At         Time
}
