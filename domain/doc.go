// Package domain is Pintuan's vocabulary: ids, commands, rows, events and reasons.
// Its types are also the JSON that users see. docs/rules.md says how commands are decided.
package domain
