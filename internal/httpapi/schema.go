package httpapi

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/danielgtaylor/huma/v2"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/internal/ledger"
)

// newRegistry knows the domain's types whose JSON does not follow from their Go type.
func newRegistry() huma.Registry {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	alias[domain.Time, time.Time](schemas)
	alias[domain.JSON, anyValue](schemas)
	alias[domain.OrderStatus, orderStatus](schemas)
	alias[domain.GroupStatus, groupStatus](schemas)
	alias[domain.RefundStatus, refundStatus](schemas)
	alias[domain.TaskStatus, taskStatus](schemas)
	alias[domain.ReminderKind, reminderKind](schemas)
	alias[ledger.ParkedState, parkedState](schemas)
	narrowMetadata(schemas.Schema(reflect.TypeFor[domain.Order](), false, ""))
	return schemas
}

func alias[T, DescribedAs any](schemas huma.Registry) {
	schemas.RegisterTypeAlias(reflect.TypeFor[T](), reflect.TypeFor[DescribedAs]())
}

// Each of these is a huma.SchemaProvider, which keeps huma out of the domain.
type (
	anyValue     struct{}
	orderStatus  struct{}
	groupStatus  struct{}
	refundStatus struct{}
	taskStatus   struct{}
	reminderKind struct{}
	parkedState  struct{}
)

func (anyValue) Schema(huma.Registry) *huma.Schema     { return &huma.Schema{} }
func (orderStatus) Schema(huma.Registry) *huma.Schema  { return enum(domain.OrderStatuses()...) }
func (refundStatus) Schema(huma.Registry) *huma.Schema { return enum(domain.RefundStatuses()...) }
func (parkedState) Schema(huma.Registry) *huma.Schema  { return enum(ledger.ParkedStates()...) }

func (groupStatus) Schema(huma.Registry) *huma.Schema {
	return enum(domain.GroupOpen, domain.GroupFormed, domain.GroupFailed)
}

func (taskStatus) Schema(huma.Registry) *huma.Schema {
	return enum(domain.TaskWaiting, domain.TaskFired, domain.TaskDeleted)
}

func (reminderKind) Schema(huma.Registry) *huma.Schema {
	return enum(domain.RemindToPay, domain.RemindToShip, domain.RemindToReview)
}

func enum[S ~string](choices ...S) *huma.Schema {
	schema := &huma.Schema{Type: huma.TypeString}
	for _, choice := range choices {
		schema.Enum = append(schema.Enum, string(choice))
	}
	return schema
}

// narrowMetadata says that an order's metadata, unlike a task's payload, must be an object.
func narrowMetadata(schema *huma.Schema) {
	if metadata := schema.Properties["metadata"]; metadata != nil {
		metadata.Type, metadata.AdditionalProperties = huma.TypeObject, true
	}
}

// requestSchema adds what a request may do and an answer never does: give an id as an integer, and an optional field as null.
func requestSchema(schemas huma.Registry, body reflect.Type, optional []string) *huma.Schema {
	schema := huma.SchemaFromType(schemas, body)
	narrowMetadata(schema)
	schema.Required = slices.DeleteFunc(schema.Required, func(name string) bool { return slices.Contains(optional, name) })
	for name, field := range schema.Properties {
		field.Nullable = field.Type != "" && !slices.Contains(schema.Required, name)
		switch {
		case strings.HasSuffix(name, "Id"), name == "channel", name == "carrier", name == "trackingNumber":
			schema.Properties[name] = orInteger(field)
		case strings.HasSuffix(name, "Ids"):
			field.Items = orInteger(field.Items)
		case field.Items != nil && field.Items.Ref != "":
			field.Items = requestSchema(schemas, schemas.TypeFromRef(field.Items.Ref), nil)
		case field.Enum != nil && field.Nullable:
			field.Enum = append(field.Enum, nil)
		}
	}
	return schema
}

func orInteger(id *huma.Schema) *huma.Schema {
	return &huma.Schema{OneOf: []*huma.Schema{id, {Type: huma.TypeInteger}}}
}
