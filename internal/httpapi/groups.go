package httpapi

import (
	"context"
	"net/http"
	"net/url"
	"reflect"

	"github.com/pintuan-go/pintuan/domain"
	"github.com/pintuan-go/pintuan/producer"
	"github.com/pintuan-go/pintuan/store"
)

func (a *API) groupEndpoints() []endpoint {
	fail := groupCommand(a, a.config.Producer.FailGroup, "a group that has formed never fails; cancel or refund its orders instead")
	form := groupCommand(a, a.config.Producer.FormGroup, "only an open group can be formed")
	form.refusals[domain.NoPaidMember] = Problem{Detail: "no member of the group has paid"}
	return []endpoint{
		{
			id: "getGroup", method: http.MethodGet, path: "/v1/groups/{id}", handle: a.groups().get,
			summary: "Read a group", answer: reflect.TypeFor[domain.Group](),
		},
		fail.endpoint(a, "failGroup", "/v1/groups/{id}/fail", "Fail an open group, closing and refunding its orders"),
		form.endpoint(a, "formGroup", "/v1/groups/{id}/form", "Form an open group now with its paid members, closing the unpaid ones"),
		listEndpoint(endpoint{
			id: "listJoinableGroups", path: "/v1/activities/{id}/groups",
			summary: "List the groups that can be joined and have a paid member, the closest to forming first",
		}, a.chooseGroups),
	}
}

func (a *API) groups() finder[domain.GroupID, domain.Group] {
	return finder[domain.GroupID, domain.Group]{"groupId", a.config.Store.Group, "there is no group %q"}
}

// groupCommand is a command on the group that the path names. settled explains why a group that is not open refuses it.
func groupCommand[C domain.FailGroup | domain.FormGroup](a *API, send func(context.Context, C) (producer.Ticket, error), settled string) command[domain.FailGroup, domain.GroupID] {
	return command[domain.FailGroup, domain.GroupID]{
		subject: subjectOf(a.groups(), func(group *domain.Group) domain.ActivityID { return group.ActivityID }),
		ids: func(c *domain.FailGroup) (*domain.GroupID, *domain.ActivityID, *domain.CommandID) {
			return &c.GroupID, &c.ActivityID, &c.CommandID
		},
		send: func(ctx context.Context, body domain.FailGroup) (producer.Ticket, error) { return send(ctx, C(body)) },
		refusals: refusals{
			domain.IDReused:      reused("commandId"),
			domain.GroupNotFound: {Field: "activityId", Detail: "the activity has no such group"},
			domain.GroupClosed:   {Detail: settled},
		},
		queued:  func(c domain.FailGroup) Queued { return Queued{GroupID: c.GroupID} },
		applied: replyWith(func(answer domain.Answer) *domain.Group { return answer.Group }),
	}
}

func (a *API) chooseGroups(r *http.Request, _ url.Values) (pager[domain.Group], error) {
	activity, err := a.activities().inPath(r)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context, paging store.Paging) (store.Page[domain.Group], error) {
		return a.config.Store.JoinableGroups(ctx, activity.ActivityID, paging)
	}, nil
}
