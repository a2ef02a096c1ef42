package httpapi

import (
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
)

// endpoint is one operation of /v1: its handler, and what /openapi.json says of it.
type endpoint struct {
	id, method, path, summary string
	handle                    handler

	// body is nil if there is none. optional lists the fields that its type requires but the server can supply.
	body     reflect.Type
	optional []string
	// answer is the body of a 200, unless that is of the type otherAnswer.
	answer, otherAnswer reflect.Type
	// queued is true if the endpoint goes through the log, and takes ?wait.
	queued bool
	// query is the parameters of a list.
	query []*huma.Param
}

// openAPIConfig is not huma's default, which adds $schema to answers, and a page that loads scripts from elsewhere.
func openAPIConfig() huma.Config {
	return huma.Config{OpenAPIPath: "/openapi", OpenAPI: &huma.OpenAPI{
		OpenAPI:  "3.1.0",
		Info:     &huma.Info{Title: "Pintuan", Version: "1"},
		Security: []map[string][]string{{"token": {}}},
		Components: &huma.Components{
			Schemas:         newRegistry(),
			SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}},
		},
	}}
}

func (e endpoint) operation(schemas huma.Registry) *huma.Operation {
	answer := schemas.Schema(e.answer, true, "")
	if e.otherAnswer != nil {
		answer = &huma.Schema{OneOf: []*huma.Schema{answer, schemas.Schema(e.otherAnswer, true, "")}}
	}
	operation := &huma.Operation{OperationID: e.id, Method: e.method, Path: e.path, Summary: e.summary, Responses: map[string]*huma.Response{
		"200":     {Description: "The resource as it is now", Content: content(jsonType, answer)},
		"default": {Description: "A problem", Content: content(problemType, schemas.Schema(reflect.TypeFor[Problem](), true, ""))},
	}}
	if strings.Contains(e.path, "{id}") {
		operation.Parameters = []*huma.Param{{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}}
	}
	operation.Parameters = append(operation.Parameters, e.query...)
	if e.body != nil {
		body := requestSchema(schemas, e.body, e.optional)
		operation.RequestBody = &huma.RequestBody{Required: len(body.Required) > 0, Content: content(jsonType, body)}
	}
	if e.queued {
		describeQueueing(operation, schemas)
	}
	e.describeRefusals(operation.Responses)
	return operation
}

// describeRefusals names the problems that a client should tell apart from the default.
func (e endpoint) describeRefusals(responses map[string]*huma.Response) {
	problem := responses["default"].Content
	retry := map[string]*huma.Param{"Retry-After": {Description: "Seconds", Required: true, Schema: &huma.Schema{Type: huma.TypeInteger}}}
	responses["401"] = &huma.Response{Description: "The token is missing or wrong", Content: problem}
	responses["500"] = &huma.Response{Description: "A stored row, named by table and id, is damaged or missing. Sending the request again does not help", Content: problem}
	responses["503"] = &huma.Response{Description: "The outcome is unknown: send the same request again", Content: problem, Headers: retry}
	if e.method != http.MethodGet {
		responses["403"] = &huma.Response{Description: "The token is read-only", Content: problem}
	}
	if e.method == http.MethodPost || e.method == http.MethodPut {
		responses["429"] = &huma.Response{Description: "Overloaded: this attempt was not queued", Content: problem, Headers: retry}
	}
}

func describeQueueing(operation *huma.Operation, schemas huma.Registry) {
	operation.Parameters = append(operation.Parameters, &huma.Param{
		Name: "wait", In: "query", Schema: &huma.Schema{Type: huma.TypeString},
		Description: "How long to wait for the outcome, such as 2s. It is cut to " + maxWait.String() + ".",
	})
	operation.Responses["202"] = &huma.Response{
		Description: "Durable in the log", Content: content(jsonType, schemas.Schema(reflect.TypeFor[Queued](), true, "")),
	}
}

func content(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}
