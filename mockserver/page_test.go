package mockserver_test

import (
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/enstest/enstest/ens"
	"github.com/enstest/enstest/internal/testkit"
	"github.com/enstest/enstest/mockserver"
)

func TestLivePage(t *testing.T) {
	browser, ctx := testkit.Browser(t), t.Context()
	mock := mockserver.Start(t, mockserver.Config{
		Seed: 3, Backlog: 400, ControlToken: "key", Tuning: mockserver.Tuning{BackOff: mockserver.Between(40*time.Millisecond, 160*time.Millisecond)},
		Accounts: []mockserver.Account{{Name: "shop-eu", Token: "a"}, {Name: "shop-us", Token: "b"}},
		Faults:   []mockserver.Fault{{Kind: "throttled", Call: 4, Wait: 200 * time.Millisecond}, {Kind: "lost-reply", Call: 7}},
	})
	client := mock.Client()
	page := testkit.Must(client.GetEvents(ctx, fromTheStart(25)))
	wait := page.PagingCookie.BackOffTime
	for call := 2; call <= 13; call++ {
		time.Sleep(wait)
		next, err := client.GetMore(ctx, after(page))
		if wait = ens.FaultOf(err).RetryAfter; err == nil {
			page, wait = next, next.PagingCookie.BackOffTime
		}
	}
	time.Sleep(wait)
	testkit.Equal(t, code(client.GetMore(ctx, ens.GetMoreRequest{PagingCookie: page.PagingCookie.Value[1:]})), ens.InvalidPagingCookie)

	shows := func(id, text string) {
		t.Helper()
		testkit.Await(browser, t, `document.getElementById("`+id+`").innerText.includes("`+text+`")`)
	}
	click := func(selector string) { testkit.Check(t, chromedp.Do(browser, chromedp.Click(chromedp.CSS(selector)))) }
	testkit.Check(t, chromedp.Do(browser, chromedp.Navigate(strings.TrimSuffix(mock.URL(), "ens")), chromedp.SendKeys(chromedp.CSS("#token"), "key\r")))
	shows("timeline", "altered-cookie")
	shows("timeline", "Throttled, retry after 200ms")
	shows("accounts", `275\t125\t14\t1`)
	testkit.Screenshot(browser, t, "live-page.png")

	click("#emit")
	shows("accounts", `275\t135`)
	click("#expire")
	shows("timeline", "all cookies expired")
	testkit.Equal(t, code(client.GetMore(ctx, after(page))), ens.ExpiredPagingCookie)
	click("#throttle")
	shows("faults", "throttled")
	testkit.Equal(t, code(client.GetMore(ctx, after(page))), ens.Throttled)
	click("#freeze")
	shows("accounts", "frozen")
	click("#advance")
	shows("timeline", "clock advanced by 1h")

	testkit.Check(t, mock.EmitEvents(ctx, map[string]any{"Order": map[string]string{"Title": "<img src=x onerror=alert(1)>"}}))
	shows("events", "<img src=x")
	click("#accounts tr:last-child button")
	shows("timeline", "No calls yet")
	testkit.Await(browser, t, `!document.querySelector("img") && performance.getEntriesByType("resource").every((r) => r.name.startsWith(location.origin))`)
}
