//go:build e2e && linux

package newuser

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/e2e/console/consoletest"
)

var shellBlock = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")

func shellBlocks(t *testing.T, page string) (blocks []string) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(checkout, page))
	check(t, err)
	for _, found := range shellBlock.FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, found[1])
	}
	return blocks
}

// terminal is one bash, which ends at the first command that fails.
type terminal struct {
	keys   io.Writer
	screen *bufio.Reader
}

// openTerminal ends, with all that it started, after the five minutes that a new user is promised.
func openTerminal(t *testing.T, dir string, env ...string) terminal {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	bash := exec.CommandContext(ctx, "bash", "-e")
	bash.Dir, bash.Env, bash.Stderr = dir, environment(env...), t.Output()
	bash.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	bash.Cancel = func() error { return syscall.Kill(-bash.Process.Pid, syscall.SIGKILL) }
	t.Cleanup(func() {
		cancel()
		_ = bash.Wait() // it has been killed
	})
	keys, err := bash.StdinPipe()
	check(t, err)
	screen, err := bash.StdoutPipe()
	check(t, err)
	check(t, bash.Start())
	shell := terminal{keys, bufio.NewReader(screen)}
	// A server left behind would hold the screen open.
	shell.paste(t, "trap 'kill 0' EXIT")
	return shell
}

// paste returns what the commands printed.
func (shell terminal) paste(t *testing.T, commands string) string {
	t.Helper()
	_, err := fmt.Fprintf(shell.keys, "%s\nprintf '\\0'\n", commands)
	check(t, err)
	printed, err := shell.screen.ReadString(0)
	if err != nil {
		t.Fatalf("the shell ended during:\n%s\nafter printing:\n%s", commands, printed)
	}
	return strings.TrimSuffix(printed, "\n\x00")
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// The README's blocks, in order. The last needs Docker, and is not run.
const (
	install = iota
	start
	openSale
	formGroup
	timeOut
	stop
	compose
	blockCount
)

func TestANewUserRunsASaleByFollowingTheReadme(t *testing.T) {
	blocks := shellBlocks(t, "README.md")
	if len(blocks) != blockCount || !strings.Contains(blocks[compose], "docker compose") {
		t.Fatalf("the README has other blocks than this test runs: %q", blocks)
	}
	contains(t, run(t, checkout, nil, "bash", "-ec", blocks[install]), "27200 too late", "2800 boxes = ", "audit passed")

	dir, address := t.TempDir(), freeAddress(t)
	bin, err := filepath.Abs(filepath.Join(checkout, "bin"))
	check(t, err)
	check(t, os.Symlink(bin, filepath.Join(dir, "bin")))
	shell := openTerminal(t, dir, "PINTUAN_LISTEN="+address)
	follow := func(block int) string {
		printed := shell.paste(t, strings.ReplaceAll(blocks[block], "127.0.0.1:8080", address))
		if strings.Contains(printed, `"detail":`) {
			t.Fatalf("the API refused a request of:\n%s\n%s", blocks[block], printed)
		}
		return printed
	}

	contains(t, follow(start), `"status":"ok"`)
	contains(t, follow(openSale), `"remaining":100`)
	contains(t, follow(formGroup), `"status":"confirmed"`, `"status":"formed"`)
	contains(t, follow(timeOut), `"reason":"pay_timeout"`, `"status":"failed"`, `"available":98`)
	findBothOrders(consoletest.Open(t, "http://"+address+"/", "en"), shell.paste(t, "cat pintuan-data/token"))
	follow(stop)
	shell.paste(t, "wait $server")
}

func findBothOrders(browser consoletest.Browser, token string) {
	browser.LogIn(token)
	browser.Click("Search")
	for _, sought := range []struct {
		id    string
		shown []string
	}{
		{"o1", []string{"ann", "Confirmed", "Payment received", "p1 · 19.90", "Formed", "2 of 2 seats paid", "o2 · Paid"}},
		{"o3", []string{"cy", "Closed", "Not paid in time", "Failed", "No members left"}},
	} {
		browser.Fill("q", sought.id)
		browser.Submit()
		browser.Sees(sought.shown...)
	}
}

func TestTheChineseReadmeHasTheSameCommands(t *testing.T) {
	contains(t, strings.Join(shellBlocks(t, "README.md"), ""), shellBlocks(t, "README.zh-CN.md")...)
}
