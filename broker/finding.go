package broker

import "context"

// Grade is the severity of a Finding.
type Grade string

// The grades.
const (
	Passed Grade = "ok"
	// Warned is a risk that breaks no guarantee, or something that could not be checked.
	Warned Grade = "warning"
	// Failed is a problem that stops processing, or can lose acknowledged data.
	Failed Grade = "failure"
)

// Finding is the result of one check of a server. It never holds a secret.
type Finding struct {
	Grade Grade  `json:"grade"`
	Check string `json:"check"`
	Found string `json:"found"`
	// Mend says how to fix the problem. It is empty if the check passed.
	Mend string `json:"mend,omitzero"`
}

// Examiner is a back end that can check its server's settings, and its own permissions on that server.
type Examiner interface {
	// Examine runs the checks. It changes nothing on the server.
	Examine(ctx context.Context) []Finding
}

// Unless returns f marked as passed if holds is true, and f unchanged otherwise.
func (f Finding) Unless(holds bool) Finding {
	if holds {
		f.Grade, f.Mend = Passed, ""
	}
	return f
}

// UnlessNil returns f marked as passed if err is nil. Otherwise it returns f with the error's text in Found.
func (f Finding) UnlessNil(err error) Finding {
	if err != nil {
		f.Found = err.Error()
	}
	return f.Unless(err == nil)
}

// Settings is a server's settings, by name.
type Settings map[string]string

// Expect checks that a setting has the value want. mend is given "name=want", and returns the advice for the Finding.
func (s Settings) Expect(grade Grade, name, want string, mend func(assignment string) string) Finding {
	return Finding{Grade: grade, Check: name, Found: s[name], Mend: mend(name + "=" + want)}.Unless(s[name] == want)
}
