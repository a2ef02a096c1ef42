// Package consoletest drives the console in the headless Chromium on PATH.
package consoletest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

const (
	browserLife = 5 * time.Minute
	// patience bounds the wait for one thing to show, on a busy machine.
	patience = 45 * time.Second
)

// Browser is one tab. Each step waits until it can be done, and fails the test if it never can.
type Browser struct {
	tb  testing.TB
	tab context.Context //nolint:containedctx // chromedp has no other handle on a tab
}

// Open visits url in a new browser that prefers the language, such as zh-CN. The browser ends with the test.
func Open(tb testing.TB, url, language string) Browser {
	tb.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil {
		tb.Fatalf("install Chromium: %v", err)
	}
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath(path), chromedp.Flag("accept-lang", language), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for flag := range strings.FieldsSeq("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(tb.Context()), browserLife)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(options, chromedp.WindowSize(1400, 1000))...)
	tb.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	tb.Cleanup(cancel)
	if err := chromedp.Do(ctx, chromedp.Navigate(url)); err != nil {
		tb.Fatal(err)
	}
	return Browser{tb, ctx}
}

// Until evaluates a script again and again, also across a reload, until it is true.
func (b Browser) Until(format string, values ...any) {
	b.tb.Helper()
	script := fmt.Sprintf(format, values...)
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		holds, err := chromedp.Run(b.tab, chromedp.Evaluate[bool](script))
		if holds {
			return
		}
		if time.Now().After(deadline) {
			page, _ := chromedp.Run(b.tab, chromedp.Evaluate[string]("document.body.innerText"))
			b.tb.Fatalf("still false: %s (%v)\n%s", script, err, page)
		}
	}
}

// Sees waits for each text.
func (b Browser) Sees(texts ...string) {
	b.tb.Helper()
	for _, text := range texts {
		b.Until("document.body.innerText.includes(%q)", text)
	}
}

// Click clicks the link or button with that label, within the dialog if one is open.
func (b Browser) Click(label string) {
	b.tb.Helper()
	b.Until(`{ const scope = document.querySelector('dialog[open]') ?? document;
		const found = [...scope.querySelectorAll('a, button')].find((e) => e.textContent === %q); found?.click(); !!found }`, label)
}

// Fill sets the input with that name.
func (b Browser) Fill(name, value string) {
	b.tb.Helper()
	b.Until("(document.querySelector('input[name=%s]').value = %q, true)", name, value)
}

// Submit clicks the form's main button.
func (b Browser) Submit() {
	b.tb.Helper()
	b.Until("(document.querySelector('form button.primary').click(), true)")
}

// Save submits a dialog, and waits for it to close.
func (b Browser) Save() {
	b.tb.Helper()
	b.Submit()
	b.Until("!document.querySelector('dialog')")
}

// LogIn submits the login form.
func (b Browser) LogIn(token string) {
	b.tb.Helper()
	b.Fill("token", token)
	b.Submit()
}
