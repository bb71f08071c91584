package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"
)

// paging is how a workload's pages are reached.
type paging int

const (
	offset paging = iota
	cursor
	link
	single
	perParent // each page is the children of one parent
	perAsset  // each page is an asset
)

// edition is a workload's pages at one revision.
type edition struct {
	workload
	revision int
	// served rows are every stride-th of the workload's.
	served, stride, pages int
	// rendered is nil where time is not taken, so that a large first load need not fit in memory.
	rendered [][]byte
}

func (w workload) edition(revision int) *edition {
	e := &edition{workload: w, revision: revision, stride: 1}
	if w.onlyChanged && revision > 0 {
		e.stride = w.changeEvery
	}
	e.served = (w.rows + e.stride - 1) / e.stride
	e.pages = (e.served + w.pageSize - 1) / w.pageSize
	return e
}

func (e *edition) prerender() *edition {
	for page := range e.pages {
		e.rendered = append(e.rendered, e.render(page))
	}
	return e
}

func (e *edition) render(page int) []byte {
	body := []byte(`{"data":[`)
	for row := page * e.pageSize; row < min((page+1)*e.pageSize, e.served); row++ {
		body = append(e.shape(body, e.record(row*e.stride, e.revision)), ',')
	}
	body = append(append(bytes.TrimSuffix(body, []byte(",")), ']'), e.footer(page)...)
	if !e.gzip {
		return bytes.Clone(body)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(body) // A buffer takes any write.
	_ = writer.Close()
	return packed.Bytes()
}

func (e *edition) footer(page int) string {
	switch more := page+1 < e.pages; {
	case e.paging == offset:
		return fmt.Sprintf(`,"total":%d}`, e.served)
	case e.paging == cursor && more:
		return fmt.Sprintf(`,"next":"%d"}`, page+1)
	case e.paging == link && more:
		return fmt.Sprintf(`,"next":"/items/%d"}`, page+1)
	default:
		return "}"
	}
}

// api serves one edition at a time, on loopback.
type api struct {
	*httptest.Server
	edition atomic.Pointer[edition]
	// arrivals has the time of a request, if there is room for it.
	arrivals chan time.Time
}

func startAPI() *api {
	a := &api{arrivals: make(chan time.Time, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /items", a.servePage)
	mux.HandleFunc("GET /items/{page}", a.servePage)
	mux.HandleFunc("GET /parents", a.serveParents)
	a.Server = httptest.NewServer(mux)
	return a
}

func (a *api) servePage(w http.ResponseWriter, r *http.Request) {
	select {
	case a.arrivals <- time.Now():
	default:
	}
	e, query := a.edition.Load(), r.URL.Query()
	page, err := strconv.Atoi(cmp.Or(r.PathValue("page"), query.Get("cursor"), query.Get("offset"), "0"))
	if err != nil || page < 0 {
		http.NotFound(w, r)
		return
	}
	if query.Has("offset") {
		page = (page + e.pageSize - 1) / e.pageSize
	}
	time.Sleep(e.latency)
	if e.gzip {
		w.Header().Set("Content-Encoding", "gzip")
	}
	if page < len(e.rendered) {
		reply(w, e.rendered[page])
	} else {
		reply(w, e.render(page))
	}
}

func (a *api) serveParents(w http.ResponseWriter, _ *http.Request) {
	body := []byte(`{"data":[`)
	for page := range a.edition.Load().pages {
		body = fmt.Appendf(body, `{"id":%d},`, page)
	}
	reply(w, append(body[:len(body)-1], "]}"...))
}

func reply(w http.ResponseWriter, body []byte) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	_, _ = w.Write(body) // A client that hangs up fails its own check.
}
