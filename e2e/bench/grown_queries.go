package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/e2e/rig"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// query is timed on both databases. Its name starts with its family.
type query struct {
	name  string
	calls int
	ask   func(ctx context.Context, side *side, turn int) error
}

// side is a database, with its API running.
type side struct {
	*shop
	client *rig.Client
	copies int
}

func allQueries() []query {
	overview := pathQuery("console:", currentActivitiesPath, math.MaxInt)
	overview.name += ", every page"
	all := []query{overview, {"sweep:overdue", 200, func(ctx context.Context, on *side, _ int) error {
		_, err := ledger.Of(on.store).Overdue(ctx, on.now())
		return err
	}}}
	for _, path := range apiPaths {
		all = append(all, pathQuery("api:", path, 1))
	}
	for _, path := range consolePaths {
		all = append(all, pathQuery("console:", path, 1))
	}
	for _, path := range pagedPaths {
		paged := pathQuery("api:", path, 2)
		paged.name += ", two pages"
		all = append(all, paged)
	}
	return all
}

func pathQuery(family, path string, pages int) query {
	want, calls := http.StatusOK, 100
	if strings.HasSuffix(path, "/stats") {
		// Each activity once, so that no count comes from the API's cache.
		calls = seedActivities
	}
	if strings.Contains(path, "{missing}") {
		want = http.StatusNotFound
	}
	return query{family + path, calls, func(ctx context.Context, on *side, turn int) error {
		// The stride takes the calls all over the copies, so that pages which are not in memory count.
		return on.read(ctx, inCopy(on.sale.fillIn(path, turn), (turn*37+turn/on.copies)%on.copies), want, pages)
	}}
}

func (s *side) read(ctx context.Context, path string, want, pages int) error {
	for next := path; ; pages-- {
		status, text, err := s.client.Do(ctx, http.MethodGet, next, nil)
		if err != nil || status != want {
			return errors.Join(err, fmt.Errorf("GET %s: %d %s", next, status, text))
		}
		if pages == 1 {
			return nil
		}
		var page struct {
			NextCursor string `json:"nextCursor"`
		}
		if err := json.Unmarshal(text, &page); err != nil || page.NextCursor == "" {
			return err
		}
		next = path + "&cursor=" + page.NextCursor
	}
}

// queries has the two databases take turns call by call. Each round has new API processes, and asks for other rows.
func (h *history) queries() contestant {
	turn := 0
	return contestant{name: "queries", run: func(ctx context.Context, _ int) (_ figures, err error) {
		small, large := &side{shop: &shop{sale: h.seed.sale, url: h.small.url}, copies: 1}, &side{shop: &shop{sale: h.seed.sale, url: h.large.url}, copies: copies}
		defer func() { err = errors.Join(err, small.close(ctx), large.close(ctx)) }()
		if err := errors.Join(small.serveAPI(ctx), large.serveAPI(ctx)); err != nil {
			return nil, err
		}
		measured := figures{}
		for _, q := range allQueries() {
			times, err := q.race(ctx, [2]*side{small, large}, turn)
			if err != nil {
				return nil, err
			}
			measured["small-"+q.name], measured[q.name], turn = median(times[0]), median(times[1]), turn+q.calls
		}
		return measured, nil
	}}
}

func (s *side) serveAPI(ctx context.Context) error {
	if err := s.connect(ctx); err != nil {
		return err
	}
	p, err := s.openPipeline(ctx)
	if err != nil {
		return err
	}
	server, err := p.serve(ctx, "--role=api", "--token="+token)
	if err != nil {
		return err
	}
	s.client = rig.NewClient(server.URL(), token)
	s.later(func(context.Context) error { s.client.Close(); return nil })
	return checkCoverage(ctx, s.client)
}

// race gives the milliseconds of each call on each side. The sides strictly alternate:
// a second call in a row finds its threads awake, and a mix of both kinds has no stable median.
func (q query) race(ctx context.Context, sides [2]*side, firstTurn int) (times [2][]float64, err error) {
	for call := range q.calls {
		for i, side := range sides {
			start := time.Now()
			if err := q.ask(ctx, side, firstTurn+call); err != nil {
				return times, err
			}
			times[i] = append(times[i], time.Since(start).Seconds()*1000)
		}
	}
	return times, nil
}

func printQueries(measured figures) {
	fmt.Println("grown, median ms of each query: large, small, ratio")
	for _, name := range slices.Sorted(maps.Keys(measured)) {
		if small, found := measured["small-"+name]; found {
			fmt.Printf("  %8.2f %8.2f %6.2f  %s\n", measured[name], small, measured[name]/small, name)
		}
	}
}
