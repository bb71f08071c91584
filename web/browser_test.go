package web

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func findChromium(t *testing.T) string {
	t.Helper()
	if path := os.Getenv("MILLRACE_TEST_CHROMIUM"); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const advice = "no Chromium on PATH: install it, or name it in MILLRACE_TEST_CHROMIUM"
	if os.Getenv("CI") != "" {
		t.Fatal(advice)
	}
	t.Skip(advice)
	return ""
}

// startBrowser returns the context of a headless Chromium that lasts as long as the test.
func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findChromium(t)), chromedp.WindowSize(1440, 900), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		// Chromium does not start as root with its sandbox.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, release := chromedp.NewExecAllocator(context.WithoutCancel(t.Context()), options...)
	browser, stop := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		stop()
		release()
	})
	if err := chromedp.Do(browser); err != nil {
		t.Fatal(err)
	}
	return browser
}

// tab is a browser tab on a site of its own.
type tab struct {
	*site
	ctx context.Context
}

func openTab(browser context.Context, site *site) tab {
	ctx, stop := chromedp.NewContext(browser)
	site.t.Cleanup(stop)
	site.check(chromedp.Do(ctx))
	return tab{site, ctx}
}

func (b tab) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	b.check(chromedp.Do(ctx, actions...))
}

func (b tab) visit(path string) {
	b.t.Helper()
	b.do(chromedp.Navigate(b.url + path))
}

func (b tab) click(selector string) {
	b.t.Helper()
	b.until(`document.readyState === "complete"`)
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b tab) enter(selector, text string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), text))
}

func evaluate[T any](b tab, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	b.check(err)
	return value
}

// until polls a script's condition. Errors count as false: the page may be changing.
func (b tab) until(condition string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(25 * time.Millisecond) {
		if met, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")")); met {
			return
		}
	}
	b.t.Fatalf("never true: %s\nThe page says:\n%s", condition, evaluate[string](b, "document.body.innerText"))
}

// see waits until the first element that matches selector has the text in it.
func (b tab) see(selector, text string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector(%s).textContent.includes(%s)", strconv.Quote(selector), strconv.Quote(text)))
}
