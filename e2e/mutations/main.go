// Command mutations shows that the tests can fail. It compiles each of a few faults
// in through an overlay, leaving the checkout alone, and prints the tests that catch it.
// Run it from the repository's root, with MySQL up.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
)

func main() {
	status := 0
	for _, m := range mutations() {
		catchers, err := m.catchers(context.Background())
		if err != nil {
			fmt.Fprintf(os.Stderr, "%s: %v\n", m.name, err)
			status = 1
			continue
		}
		fmt.Printf("%s: caught by\n\t%s\n", m.name, strings.Join(catchers, "\n\t"))
	}
	os.Exit(status)
}

// catchers is the tests that pass without the fault and fail with it.
func (m mutation) catchers(ctx context.Context) ([]string, error) {
	directory, err := os.MkdirTemp("", "pintuan-mutation-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(directory)
	overlay, err := m.writeOverlay(directory)
	if err != nil {
		return nil, err
	}
	failed, err := failedTests(ctx, m.tests)
	if err != nil {
		return nil, fmt.Errorf("without the fault: %w", err)
	}
	if len(failed) > 0 {
		return nil, fmt.Errorf("even without the fault, these fail: %s", strings.Join(failed, ", "))
	}
	failed, err = failedTests(ctx, append([]string{"-overlay", overlay}, m.tests...))
	if err == nil && len(failed) == 0 {
		err = errors.New("no test catches it")
	}
	return failed, err
}

func (m mutation) writeOverlay(directory string) (path string, err error) {
	source, err := os.ReadFile(m.file)
	if err != nil {
		return "", err
	}
	if places := strings.Count(string(source), m.sound); places != 1 {
		return "", fmt.Errorf("it no longer applies: %s has %d places, not 1, that read\n%s", m.file, places, m.sound)
	}
	mutant, path := filepath.Join(directory, "mutant.go"), filepath.Join(directory, "overlay.json")
	overlay, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{m.file: mutant}})
	return path, errors.Join(err,
		os.WriteFile(mutant, []byte(strings.Replace(string(source), m.sound, m.broken, 1)), 0o600),
		os.WriteFile(path, overlay, 0o600))
}
