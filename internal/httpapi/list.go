package httpapi

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/store"
)

// pager reads one page of a list.
type pager[T any] func(context.Context, store.Paging) (store.Page[T], error)

// listEndpoint completes e as a paged list. e.query has its filters, which choose reads.
func listEndpoint[T any](e endpoint, choose func(*http.Request, url.Values) (pager[T], error)) endpoint {
	e.method, e.answer, e.query = http.MethodGet, reflect.TypeFor[store.Page[T]](), append(e.query, pagingParameters()...)
	e.handle = func(w http.ResponseWriter, r *http.Request) error {
		query, err := queryOf(r, e.query)
		if err != nil {
			return err
		}
		read, err := choose(r, query)
		if err != nil {
			return err
		}
		return read.respond(w, r, query)
	}
	return e
}

func (read pager[T]) respond(w http.ResponseWriter, r *http.Request, query url.Values) error {
	paging, err := pagingOf(query)
	if err != nil {
		return err
	}
	page, err := bounded(r, read, paging)
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, &page)
}

func pagingParameters() []*huma.Param {
	return []*huma.Param{
		parameter("cursor", "The nextCursor of the page before.", &huma.Schema{Type: huma.TypeString}),
		parameter("limit", "The most items on the page.", &huma.Schema{
			Type: huma.TypeInteger, Default: store.DefaultPageSize, Minimum: new(1.0), Maximum: new(float64(store.MaxPageSize)),
		}),
	}
}

func parameter(name, description string, schema *huma.Schema) *huma.Param {
	return &huma.Param{Name: name, In: "query", Description: description, Schema: schema}
}

// queryOf refuses what it would otherwise overlook: a misspelt filter would list everyone's rows.
func queryOf(r *http.Request, parameters []*huma.Param) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, &Problem{Status: http.StatusBadRequest, Detail: "the query is not percent-encoded: " + err.Error()}
	}
	var known []string
	for _, parameter := range parameters {
		known = append(known, parameter.Name)
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			cause := "is not a parameter of this endpoint, which takes " + strings.Join(known, ", ")
			return nil, &domain.InvalidError{Field: fmt.Sprintf("%.64s", name), Cause: cause}
		}
		if len(query[name]) > 1 {
			return nil, &domain.InvalidError{Field: name, Cause: "is given twice"}
		}
	}
	return query, nil
}

func pagingOf(query url.Values) (paging store.Paging, err error) {
	paging.Cursor = query.Get("cursor")
	if query.Get("limit") == "" {
		return paging, nil
	}
	if paging.Limit, err = strconv.Atoi(query.Get("limit")); err != nil || paging.Limit == 0 {
		return paging, &domain.InvalidError{Field: "limit", Cause: fmt.Sprintf("must be a whole number from 1 to %d", store.MaxPageSize)}
	}
	return paging, nil
}

func statusOf[S ~string](query url.Values) S { return S(strings.ToLower(query.Get("status"))) }

// statusesOf reads a list with commas between.
func statusesOf[S ~string](query url.Values) (statuses []S) {
	for status := range strings.SplitSeq(statusOf[string](query), ",") {
		statuses = append(statuses, S(strings.TrimSpace(status)))
	}
	return statuses
}

func statusesParameter[S ~string](description string, choices []S) *huma.Param {
	statuses := parameter("status", description, &huma.Schema{Type: huma.TypeArray, Items: enum(choices...)})
	statuses.Explode = new(false)
	return statuses
}

// checkIDs lets an empty one through, as absent.
func checkIDs(query url.Values, names ...string) error {
	for _, name := range names {
		if err := domain.CheckID(name, query.Get(name)); err != nil && query.Get(name) != "" {
			return err
		}
	}
	return nil
}

// unfiltered is the chooser of a list that has no filters.
func unfiltered[T any](read pager[T]) func(*http.Request, url.Values) (pager[T], error) {
	return func(*http.Request, url.Values) (pager[T], error) { return read, nil }
}
