package dbtest

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/pintuan-go/pintuan/internal/scenario"
)

// Check ends the test if err is not nil.
func Check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Same ends the test if two values differ.
func Same[T any](t *testing.T, what string, want, got T) {
	t.Helper()
	Check(t, scenario.Same(what, want, got))
}

// ExpectError wants an error whose text has want.
func ExpectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

// ErrorOf drops the first of two results.
func ErrorOf[T any](_ T, err error) error { return err }

// AtOnce starts count calls together, and waits for them.
func AtOnce(t *testing.T, count int, call func(i int) error) {
	t.Helper()
	errs, start := make([]error, count), make(chan struct{})
	var calls sync.WaitGroup
	for i := range count {
		calls.Go(func() { <-start; errs[i] = call(i) })
	}
	close(start)
	calls.Wait()
	Check(t, errors.Join(errs...))
}

// Numbered formats each number below count.
func Numbered(count int, format string) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf(format, i))
	}
	return lines
}
