package main

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/enstest/enstest/internal/binding"
	"github.com/enstest/enstest/internal/binding/soap"
	"github.com/enstest/enstest/internal/protocol"
)

// serveBare is the ceiling for any mock on net/http: it writes prebuilt bytes and looks at nothing.
func serveBare(path string) {
	page := must(os.ReadFile(path))
	contentType, length := []string{"application/json"}, []string{strconv.Itoa(len(page))}
	listener := must(new(net.ListenConfig).Listen(background, "tcp", "127.0.0.1:0"))
	fmt.Println("http://" + listener.Addr().String())
	check(http.Serve(listener, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { //nolint:gosec // bare means no timeouts
		w.Header()["Content-Type"], w.Header()["Content-Length"] = contentType, length
		_, _ = w.Write(page)
	})))
}

func post(url, body string, into *bytes.Buffer) []byte {
	request := must(http.NewRequestWithContext(background, http.MethodPost, url, strings.NewReader(body)))
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	into.Reset()
	must(io.Copy(into, response.Body))
	if response.StatusCode != http.StatusOK {
		log.Panicf("%s: %s", url, into)
	}
	return into.Bytes()
}

// getMore returns a request for a full page in mid-feed, as a wrk script, and the reply to it.
func getMore(mock server, events int, asSOAP bool) (url, script string, reply []byte) {
	first := post(mock.url+"/GetEvents", fmt.Sprintf(`{"EventType":"ssn","QuantityLimit":500,"EventsPerPage":%d}`, events), new(bytes.Buffer))
	url, body := mock.url+"/GetMore", fmt.Sprintf(`{"PagingCookie":%s}`, gjson.GetBytes(first, "PagingCookie.Value").Raw)
	if asSOAP {
		url, body = mock.url, string(soap.AppendClose(soap.AppendFields(soap.AppendOpen(nil, soap.DefaultNamespace, "GetMore"), []byte(body)), "GetMore"))
	}
	script = filepath.Join(*work, "post.lua")
	check(os.WriteFile(script, []byte("wrk.method = 'POST'\nwrk.body = [["+body+"]]\n"), 0o600))
	return url, script, post(url, body, new(bytes.Buffer))
}

func wrk(url, script string, length time.Duration) (perSecond float64, p99 time.Duration) {
	output := must(exec.CommandContext(background, "wrk", "-t1", "-c16", "--latency", fmt.Sprintf("-d%.0fs", length.Seconds()), "-s", script, url).Output())
	if bytes.Contains(output, []byte("Non-2xx")) || bytes.Contains(output, []byte("Socket errors")) {
		log.Panicf("%s", output)
	}
	find := func(pattern string) string { return string(regexp.MustCompile(pattern).FindSubmatch(output)[1]) }
	return must(strconv.ParseFloat(find(`Requests/sec:\s+(\S+)`), 64)), must(time.ParseDuration(find(`99%\s+(\d\S+)\n`)))
}

func load() {
	loadPage(100, "json")
	loadPage(100, "soap")
	loadPage(100, "fixtures/bindings/rest-gateway.yaml")
	loadPage(100, "fixtures/bindings/xml-service.yaml")
	loadPage(100, "sp-api")
	loadPage(1, "json")
}

// getMoreInFormat is getMore for a binding file.
func getMoreInFormat(mock server, events int, path string) (url, script string, reply []byte) {
	client := binding.Client{Endpoint: mock.url, Binding: must(binding.Load(path))}
	first := must(client.Call(background, protocol.Call{Operation: protocol.GetEvents, GetEventsRequest: protocol.GetEventsRequest{
		EventType: protocol.OrderEvents, StartDate: time.Unix(0, 0), EventsPerPage: &events,
	}}))
	request := must(client.NewRequest(background, protocol.Call{Operation: protocol.GetMore, PagingCookie: first.PagingCookie.Value}))
	script = filepath.Join(*work, "post.lua")
	check(os.WriteFile(script, fmt.Appendf(nil, "wrk.method = '%s'\nwrk.body = [[%s]]\n", request.Method, must(io.ReadAll(must(request.GetBody())))), 0o600))
	return request.URL.String(), script, fetch(request)
}

// searchOrders is getMore for SP-API.
func searchOrders(mock server) (url, script string, reply []byte) {
	grant := post(mock.url+"/auth/o2/token", "grant_type=refresh_token&refresh_token=a&client_id=b&client_secret=c", new(bytes.Buffer))
	url, token := mock.url+"/orders/2026-01-01/orders?lastUpdatedAfter=2000-01-01", gjson.GetBytes(grant, "access_token").Str
	script = filepath.Join(*work, "post.lua")
	check(os.WriteFile(script, fmt.Appendf(nil, "wrk.headers['x-amz-access-token'] = '%s'\n", token), 0o600))
	request := must(http.NewRequestWithContext(background, http.MethodGet, url, nil))
	request.Header.Set("X-Amz-Access-Token", token)
	return url, script, fetch(request)
}

func fetch(request *http.Request) []byte {
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}

func loadPage(events int, format string) {
	mock := serve("--binding", format, "--call-rate", "1000000", "--burst", "1000000")
	defer mock.stop()
	var url, script string
	var reply []byte
	switch {
	case strings.HasSuffix(format, ".yaml"):
		url, script, reply = getMoreInFormat(mock, events, format)
	case format == "sp-api":
		url, script, reply = searchOrders(mock)
	default:
		url, script, reply = getMore(mock, events, format == "soap")
	}
	page := filepath.Join(*work, "page")
	check(os.WriteFile(page, reply, 0o600))
	ceiling := launch(os.Args[0], "-bare", page)
	defer ceiling.stop()

	var ratios, rates []float64
	var tails []time.Duration
	for range *rounds {
		bareRate, _ := wrk(ceiling.url, script, time.Duration(*seconds)*time.Second)
		rate, p99 := wrk(url, script, time.Duration(*seconds)*time.Second)
		ratios, rates, tails = append(ratios, rate/bareRate), append(rates, rate), append(tails, p99)
	}
	fmt.Printf("GetMore, %d events, %s, %d bytes: %.0f%% of the bare handler, %.0f/s, p99 %v\n",
		events, format, len(reply), 100*median(ratios), median(rates), median(tails))
}
