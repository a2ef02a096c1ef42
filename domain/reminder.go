package domain

import "fmt"

// MaxReminders bounds an activity's list of reminders.
const MaxReminders = 20

// ReminderKind is what a reminder is about.
type ReminderKind string

// The kinds of reminder.
const (
	// RemindToPay comes Before an unpaid order's PayBy.
	RemindToPay ReminderKind = "pay"
	// RemindToShip comes After an order was confirmed, if it has not been shipped.
	RemindToShip ReminderKind = "ship"
	// RemindToReview comes After an order was completed.
	RemindToReview ReminderKind = "review"
)

// Reminder asks for an EventOrderReminder, if the order is still in the status that its kind is about.
type Reminder struct {
	Kind   ReminderKind `json:"kind"`
	Before Duration     `json:"before,omitzero"`
	After  Duration     `json:"after,omitzero"`
}

func validateReminders(reminders []Reminder) error {
	if len(reminders) > MaxReminders {
		return invalid("reminders", fmt.Sprintf("must list at most %d", MaxReminders))
	}
	for i, reminder := range reminders {
		field := fmt.Sprintf("reminders[%d].", i)
		wanted, offset, other, otherOffset := "after", reminder.After, "before", reminder.Before
		if reminder.Kind == RemindToPay {
			wanted, offset, other, otherOffset = other, otherOffset, wanted, offset
		}
		if err := firstError(
			checkChoice(field+"kind", reminder.Kind, []ReminderKind{RemindToPay, RemindToShip, RemindToReview}),
			require(field+other, otherOffset == 0, fmt.Sprintf("does not go with the kind %q, which takes %q", reminder.Kind, wanted)),
			checkRange(field+wanted, offset, MinTimeout, MaxTimeout),
		); err != nil {
			return err
		}
	}
	return nil
}
