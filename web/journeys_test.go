package web

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/millrace-dev/millrace/queue"
)

// TestInBrowser takes its journeys one at a time, because only the tab in front is kept live.
func TestInBrowser(t *testing.T) {
	t.Parallel()
	browser := startBrowser(t)
	for name, journey := range map[string]func(tab){
		"materialize":  materializeWithNoReload,
		"full refresh": fullRefreshNeedsConfirming,
		"cancel":       watchAndCancel,
		"rerun":        rerunFailures,
		"backfill":     backfill,
		"lineage":      walkLineage,
		"outage":       pauseThroughAnOutage,
		"markup":       markupIsInert,
	} {
		t.Run(name, func(t *testing.T) { journey(openTab(browser, newSite(t, Tokens{}))) })
	}
	t.Run("login", func(t *testing.T) { logInAsEachRole(openTab(browser, newSite(t, bothTokens))) })
}

func materializeWithNoReload(b tab) {
	const orders = `tr[data-key="shop/orders"]`
	b.visit("/assets")
	evaluate[bool](b, "window.notReloaded = true")
	b.see(orders, "Never materialized")
	b.enter("[type=search]", "half typed")
	b.click(`.tick[value="shop/slow"]`)
	b.click(orders + " [data-action=materialize]")
	b.see("#toasts", "Launch 1 started")
	b.see(orders, "Fresh")
	b.see(orders, "1,234")
	b.until(`window.notReloaded && document.querySelector(".tick:checked").value === "shop/slow"`)
	b.until(`document.querySelector("[type=search]").value === "half typed" && document.activeElement.dataset.select === "shop/orders"`)
}

func fullRefreshNeedsConfirming(b tab) {
	b.visit("/assets")
	b.click(`.tick[value="shop/lines"]`)
	b.click("[data-action=ticked]")
	b.click("[name=upstream]")
	b.see("output", "2 assets: shop/lines, shop/orders")
	b.click("[name=full_refresh]")
	b.click("dialog .primary")
	b.until(`document.querySelector("dialog[open] [name=confirmed]:user-invalid")`)
	b.click("[name=confirmed]")
	b.click("dialog .primary")
	b.see("#toasts", "Launch 1 started")
	if launch := b.await(1); !launch.FullRefresh || launch.Counts.Succeeded != 2 {
		b.t.Errorf("got %+v", launch.Launch)
	}
}

func watchAndCancel(b tab) {
	b.visit("/assets/shop/slow")
	b.click("[data-action=materialize]")
	b.see("#status", "Running")
	b.click(`.notice a[href="/runs/1"]`)
	b.see("main", "25% done")
	b.see("main", "limit of shop.example")
	b.click("[data-key=cancel]")
	b.see("#status", "Cancelled")
	if got := b.await(1).Status; got != queue.Cancelled {
		b.t.Errorf("the launch is %s", got)
	}
}

func rerunFailures(b tab) {
	b.materialize(`{"select": "shop/broken"}`)
	b.visit("/runs/1")
	b.click("[data-key=retry]")
	b.see("h1", "Launch #2")
	b.see("#status", "Failed")
	b.mended.Store(true)
	b.visit("/")
	b.click("[data-key=failures]")
	b.see(".tile.fresh", "1")
	b.see(".tile.failed", "0")
}

func backfill(b tab) {
	b.visit("/assets/stats/daily/売上")
	b.click(".strip g:last-child .target")
	b.see("dialog[open]", "Backfill")
	b.click("dialog .primary")
	b.until(`document.querySelector(".strip g:last-child.fresh") && document.querySelectorAll(".strip .fresh").length === 1`)
}

func walkLineage(b tab) {
	const lines = `[data-key="asset shop/lines"]`
	const width = `document.querySelector(".viewport svg").getBoundingClientRect().width`
	b.visit("/lineage")
	b.see(".node.host", "shop.example")
	before := evaluate[float64](b, width)
	for range 3 {
		b.click(`[title="Zoom in"]`)
	}
	evaluate[int](b, `document.querySelector(".viewport").scrollLeft = 0`)
	b.do(chromedp.DragAndDropXY(500, 300, 400, 300))
	b.until(`document.querySelector(".viewport").scrollLeft === 100`)

	b.do(chromedp.Focus(chromedp.CSS(lines+" [role=button]")), chromedp.KeyEvent("\r"))
	b.see(lines, "Fresh")
	b.until(fmt.Sprintf("%s > %f", width, 1.9*before))

	b.click(lines + " a .name")
	b.see("h1", "lines")
	b.click(`[href="?tab=lineage"]`)
	b.see(".node.focus", "lines")
	b.click(`[data-key="asset shop/orders"] a .name`)
	b.see("h1", "orders")
}

func pauseThroughAnOutage(b tab) {
	const pause = `tr [data-action=post]`
	b.visit("/schedules")
	b.until(`document.readyState === "complete"`)
	b.down.Store(true)
	b.click(pause)
	b.see("#toasts .failed", "502")
	evaluate[bool](b, `document.dispatchEvent(new Event("visibilitychange"))`)
	b.until(`!document.getElementById("offline").hidden`)
	b.down.Store(false)
	b.click(pause)
	b.see("tbody", "Paused")
	b.until(`document.getElementById("offline").hidden`)
}

// markupIsInert looks for injected elements as well as for their effect, which the
// content security policy would stop even if escaping failed.
func markupIsInert(b tab) {
	const clean = `!window.injected && document.scripts.length === 1 && !document.querySelector("[onerror]")`
	b.visit("/assets/shop/broken")
	b.click("[data-action=materialize]")
	b.see("[data-key=runs]", markup)
	b.until(clean)
	b.materialize(launchOrders)
	for _, path := range append([]string{"/runs/2", "/assets?select=" + markup, "/assets/" + markup}, everyPage...) {
		b.visit(path)
		b.until(clean)
	}
	b.visit("/assets/shop/orders?tab=data")
	b.see(".sample", markup)
	b.until(`document.head.append(Object.assign(document.createElement("script"), {text: "window.injected = 1"})) ?? !window.injected`)
}

func logInAsEachRole(b tab) {
	const launch = `fetch("/api/launches", {method: "POST", body: '{"select": "*"}'}).then((response) => response.status)`
	b.visit("/assets?prefix=shop")
	b.enter("[name=token]", "wrong\r")
	b.see("[role=alert]", "not valid")
	b.enter("[name=token]", bothTokens.Viewer+"\r")
	b.see("h1", "shop")
	b.until(`!document.querySelector("[data-action]") && !document.cookie.includes("session")`)
	if got := evaluate[int](b, launch); got != http.StatusForbidden {
		b.t.Errorf("a viewer's launch got %d", got)
	}

	b.click(`[title="Log out"]`)
	b.see("h1", "Log in")
	if got := evaluate[int](b, launch); got != http.StatusUnauthorized {
		b.t.Errorf("a launch after logging out got %d", got)
	}
	b.enter("[name=token]", bothTokens.Admin+"\r")
	b.click(`[data-action=materialize][data-select="shop/orders"]`)
	b.see("#toasts", "Launch 1 started")
}
