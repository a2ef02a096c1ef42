//go:build linux

package chaos

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/e2e/rig"
)

const clockSkew = 5 * time.Hour

// These edit the standard library's time.Now. The monotonic reading stays, as when a host's clock is wrong.
const (
	clockReading = "sec, nsec, mono := runtimeNow()\n"
	clockShift   = clockReading + "sec += int64(skew / Second)\n"
	skewVariable = "CLOCK_SKEW"
	skewSource   = `package time

import "syscall"

var skew = func() Duration {
	text, _ := syscall.Getenv("` + skewVariable + `")
	skew, _ := ParseDuration(text)
	return skew
}()
`
)

// ClockFaults builds, in dir, a pintuan whose clock can be set wrong, and returns the faults
// that run it. The first build compiles every package anew, so call it before the load starts.
func ClockFaults(ctx context.Context, dir string) ([]Fault, error) {
	binary, err := buildSkewed(ctx, dir)
	if err != nil {
		return nil, err
	}
	api := func(d *Deployment, _ *rand.Rand) *Node { return d.API }
	consumer := func(d *Deployment, random *rand.Rand) *Node { return pick(random, d.Consumers) }
	return []Fault{
		clockFault("clock-ahead-api", binary, api, clockSkew),
		clockFault("clock-behind-api", binary, api, -clockSkew),
		clockFault("clock-ahead-consumer", binary, consumer, clockSkew),
		clockFault("clock-behind-consumer", binary, consumer, -clockSkew),
	}, nil
}

func clockFault(name string, binary rig.Binary, choose func(*Deployment, *rand.Rand) *Node, skew time.Duration) Fault {
	inject := func(ctx context.Context, d *Deployment, random *rand.Rand) (Heal, error) {
		node := choose(d, random)
		right, env := node.Binary, node.Options.Env
		node.Binary, node.Options.Env = binary, append(slices.Clip(env), skewVariable+"="+skew.String())
		err := node.Restart(ctx)
		node.Binary, node.Options.Env = right, env
		if err != nil {
			return nil, err
		}
		return node.Restart, wantSkew(ctx, node, skew)
	}
	return Fault{Name: name, Weight: 1, Inject: inject, Lasts: 6 * time.Second, Tolerated: true}
}

// wantSkew reads the process's clock from a Date header.
func wantSkew(ctx context.Context, node *Node, want time.Duration) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, node.Server().URL()+"/healthz", nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	date, err := http.ParseTime(response.Header.Get("Date"))
	if err != nil || (time.Until(date)-want).Abs() > time.Minute {
		return errors.Join(err, fmt.Errorf("the clock of %s says %s, which is not %s off", node.Name, date, want))
	}
	return nil
}

func buildSkewed(ctx context.Context, dir string) (rig.Binary, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	overlay, err := writeClockOverlay(ctx, dir)
	if err != nil {
		return "", err
	}
	return rig.Build(ctx, filepath.Join(dir, "skewed"), "-overlay", overlay)
}

func writeClockOverlay(ctx context.Context, dir string) (string, error) {
	listed, err := exec.CommandContext(ctx, "go", "list", "-f", "{{.Dir}}", "time").Output()
	if err != nil {
		return "", fmt.Errorf("find the time package: %w", err)
	}
	library := strings.TrimSpace(string(listed))
	source, err := os.ReadFile(filepath.Join(library, "time.go"))
	if err != nil || strings.Count(string(source), clockReading) != 1 {
		return "", errors.Join(err, fmt.Errorf("time.go in %s does not read the clock with one %q", library, clockReading))
	}
	replace := map[string]string{}
	for name, text := range map[string]string{"time.go": strings.Replace(string(source), clockReading, clockShift, 1), "skew.go": skewSource} {
		edited := filepath.Join(dir, name+".overlay")
		replace[filepath.Join(library, name)], err = edited, errors.Join(err, os.WriteFile(edited, []byte(text), 0o600))
	}
	overlay, encodeErr := json.Marshal(struct{ Replace map[string]string }{replace})
	path := filepath.Join(dir, "overlay.json")
	return path, errors.Join(err, encodeErr, os.WriteFile(path, overlay, 0o600))
}
