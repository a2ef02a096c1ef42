package main

import (
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// described is a server whose every exchange is held against its own /openapi.json.
type described struct {
	*served
	dir     string
	schemas *jsonschema.Compiler
	routes  *http.ServeMux
	lines   []string
}

func serveDescribed(t *testing.T, flags ...string) *described {
	d := &described{dir: t.TempDir(), schemas: jsonschema.NewCompiler(), routes: http.NewServeMux()}
	d.served = serve(t, d.dir, flags...)
	text := d.served.expect("GET /openapi.json", "", 200)
	if err := d.schemas.AddResource("urn:openapi", parsed[any](t, text)); err != nil {
		t.Fatal(err)
	}
	for path, methods := range parsed[map[string]any](t, text)["paths"].(map[string]any) {
		for method := range methods.(map[string]any) {
			line := strings.ToUpper(method) + " " + path
			d.lines = append(d.lines, line)
			d.routes.Handle(line, http.NotFoundHandler())
		}
	}
	return d
}

func parsed[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		t.Fatalf("%v: %s", err, text)
	}
	return value
}

const requestPart = "requestBody/content/application~1json"

// mismatch is how text departs from a part of the description of the operation that line reaches.
func (d *described) mismatch(line, part, text string) error {
	method, target, _ := strings.Cut(line, " ")
	path, _, _ := strings.Cut(target, "?")
	_, pattern := d.routes.Handler(&http.Request{Method: method, URL: &url.URL{Path: path}})
	pointer := url.PathEscape(strings.ReplaceAll(strings.TrimPrefix(pattern, method+" "), "/", "~1"))
	schema, err := d.schemas.Compile("urn:openapi#/paths/" + pointer + "/" + strings.ToLower(method) + "/" + part + "/schema")
	if err != nil {
		d.t.Fatalf("%s: %v", line, err)
	}
	return schema.Validate(parsed[any](d.t, text))
}

func (d *described) expect(line, body string, status int, wanted ...string) string {
	d.t.Helper()
	text := d.served.expect(line, body, status, wanted...)
	part := "responses/" + strconv.Itoa(status) + "/content/application~1json"
	if slices.Contains([]int{401, 403, 429, 503}, status) {
		part = "responses/" + strconv.Itoa(status) + "/content/application~1problem+json"
	} else if status >= 400 {
		part = "responses/default/content/application~1problem+json"
	}
	if err := d.mismatch(line, part, text); err != nil || strings.Contains(text, `"detail":"refused: `) {
		d.t.Errorf("%s has an answer that is not described, or not explained: %s\n%v", line, text, err)
	}
	if status < 400 && body != "" {
		if err := d.mismatch(line, requestPart, body); err != nil {
			d.t.Errorf("%s took a body that is not described: %v", line, err)
		}
	}
	return text
}

func TestTheDescriptionRefusesWhatTheServerRefuses(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	for _, c := range [][2]string{
		{place, order("1", `,"metadata":"text"`)},
		{"POST /v1/orders/1/ship", `{"ifStatus":"sent"}`},
		{"POST /v1/orders/1/refunds", `{"refundId":1,"amount":1}`},
		{"POST /v1/refunds/1/failed", `{"status":"done"}`},
		{"PUT /v1/coupons/1", `{"amountOff":1,"total":null}`},
		{"PUT /v1/tasks/1", `{"payload":1}`},
		{"PUT /v1/activities/1", wholeActivity(`"reminders":[{"kind":"sing","after":"1s"}]`)},
	} {
		d.expect(c[0], c[1], 422)
		if d.mismatch(c[0], requestPart, c[1]) == nil {
			t.Errorf("the description of %s allows %s", c[0], c[1])
		}
	}
	d.served.expect("GET /openapi.json", "", 200, `"name":"cursor"`, `"name":"limit"`, `"name":"userId"`, `"name":"activityId"`, `"name":"status"`,
		`["review","due","failed","done"]`, `["open","formed","failed"]`, `["waiting","fired","deleted"]`)
}

// Compiling a schema checks it against JSON Schema 2020-12, which is OpenAPI 3.1's dialect, and resolves its references.
func TestEverySchemaOfTheDescriptionCompiles(t *testing.T) {
	t.Parallel()
	d, compiled := serveDescribed(t), 0
	var walk func(pointer string, node any)
	walk = func(pointer string, node any) {
		if strings.HasSuffix(pointer, "/schema") || path.Dir(pointer) == "/components/schemas" {
			if _, err := d.schemas.Compile("urn:openapi#" + pointer); err != nil {
				t.Error(err)
			}
			compiled++
			return
		}
		switch node := node.(type) {
		case map[string]any:
			for name, child := range node {
				walk(pointer+"/"+url.PathEscape(strings.ReplaceAll(name, "/", "~1")), child)
			}
		case []any:
			for i, child := range node {
				walk(pointer+"/"+strconv.Itoa(i), child)
			}
		}
	}
	walk("", parsed[any](t, d.served.expect("GET /openapi.json", "", 200, `"openapi":"3.1.0"`)))
	if compiled < 4*len(d.lines) {
		t.Errorf("only %d schemas were found", compiled)
	}
}

func TestEveryDescribedEndpointNeedsTheToken(t *testing.T) {
	t.Parallel()
	d := serveDescribed(t)
	if len(d.lines) != 47 {
		t.Errorf("%d endpoints are described: %q", len(d.lines), d.lines)
	}
	right := d.authorization
	for _, wrong := range []string{"", "Bearer", right + "x", strings.Replace(right, "Bearer", "Basic", 1)} {
		d.authorization = wrong
		for _, line := range d.lines {
			d.expect(line, "", 401)
		}
	}
	d.authorization = strings.Replace(right, "Bearer", "bearer", 1)
	d.expect("GET /v1/groups/x", "", 404)
}
