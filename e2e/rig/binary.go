//go:build linux

// Package rig runs real pintuan processes and talks to them over HTTP, for the
// end-to-end tests and the benchmarks. It needs Linux, as the local stack does.
package rig

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Binary is the path of a pintuan executable.
type Binary string

// Options is how a command is run. The caller's own PINTUAN_ variables are
// left out, so that nothing reaches a shared database by accident.
type Options struct {
	// Flags follow the command, as in "--role=api".
	Flags []string
	// Env holds further variables, as in "TZ=Asia/Shanghai".
	Env []string
}

// With returns the options with more flags.
func (o Options) With(flags ...string) Options {
	return Options{Flags: slices.Concat(o.Flags, flags), Env: o.Env}
}

// Checkout is the root of the repository. The working directory must be inside it.
func Checkout(ctx context.Context) (string, error) {
	root, err := exec.CommandContext(ctx, "go", "list", "-m", "-f", "{{.Dir}}", "github.com/pintuan-go/pintuan").Output()
	if err != nil {
		return "", fmt.Errorf("find the repository: %w", err)
	}
	return strings.TrimSpace(string(root)), nil
}

// Build compiles pintuan into dir, with any further flags of go build.
// It builds in the main module, so that the dependencies have the versions that users get.
func Build(ctx context.Context, dir string, flags ...string) (Binary, error) {
	path, err := filepath.Abs(filepath.Join(dir, "pintuan"))
	if err != nil {
		return "", err
	}
	root, err := Checkout(ctx)
	if err != nil {
		return "", err
	}
	arguments := slices.Concat([]string{"build", "-C", root, "-o", path}, flags, []string{"./cmd/pintuan"})
	if output, err := exec.CommandContext(ctx, "go", arguments...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("build pintuan: %w\n%s", err, output)
	}
	return Binary(path), nil
}

// Run runs a command such as "audit" to its end, and returns its output. An exit code other than 0 is an *exec.ExitError.
func (b Binary) Run(ctx context.Context, command string, options Options) (string, error) {
	process, err := start(b.command(ctx, command, options))
	if err != nil {
		return "", err
	}
	<-process.Exited()
	return process.Output(), process.failure()
}

func (b Binary) command(ctx context.Context, command string, options Options) *exec.Cmd {
	cmd := exec.CommandContext(ctx, string(b), append([]string{command}, options.Flags...)...)
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "PINTUAN_") })
	cmd.Env = slices.Concat(inherited, options.Env)
	return cmd
}
