package domain

// FailGroup is an operator's command to fail an open group now, closing and
// refunding its orders. Failing a failed group changes nothing and is no refusal.
type FailGroup struct {
	GroupID    GroupID    `json:"groupId"`
	ActivityID ActivityID `json:"activityId"`
	// CommandID is as for an OrderCommand.
	CommandID CommandID `json:"commandId"`
}

// Activity implements Command.
func (c FailGroup) Activity() ActivityID { return c.ActivityID }

func (FailGroup) route() Route { return RouteControl }

func (c FailGroup) key() OutcomeKey { return OutcomeKey{KindFailGroup, string(c.GroupID), c.CommandID} }

// Validate implements Command.
func (c FailGroup) Validate() error {
	return firstError(CheckID("groupId", c.GroupID), CheckID("activityId", c.ActivityID), CheckID("commandId", c.CommandID))
}

// FormGroup forms an open group now, with the members who have paid. The unpaid
// ones close. It is refused unless the group is open and has a paid member.
type FormGroup FailGroup

// Activity implements Command.
func (c FormGroup) Activity() ActivityID { return c.ActivityID }

func (FormGroup) route() Route { return RouteControl }

func (c FormGroup) key() OutcomeKey { return OutcomeKey{KindFormGroup, string(c.GroupID), c.CommandID} }

// Validate implements Command.
func (c FormGroup) Validate() error { return FailGroup(c).Validate() }
