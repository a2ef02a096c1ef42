package producer

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

type remoteDoor struct {
	endpoint, token string
	client          *http.Client
}

// RemoteDoor is the Door of a web tier that has no database. It asks the API at baseURL, such as
// http://pintuan:8080, with a token that may write. A nil client is http.DefaultClient.
func RemoteDoor(baseURL, token string, client *http.Client) (Door, error) {
	base, err := url.Parse(baseURL)
	if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.User != nil {
		// The text is not quoted, since it may be a misplaced secret.
		return nil, errors.New("producer: the API's URL must look like http://pintuan:8080, with no login")
	}
	if client == nil {
		client = http.DefaultClient
	}
	return remoteDoor{base.JoinPath("v1", "door").String(), token, client}, nil
}

func (r remoteDoor) Door(ctx context.Context, query domain.DoorQuery) (view domain.DoorView, err error) {
	body, err := json.Marshal(&query)
	if err != nil {
		return view, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.endpoint, bytes.NewReader(body))
	if err != nil {
		return view, err
	}
	request.Header.Set("Authorization", "Bearer "+r.token)
	response, err := r.client.Do(request)
	if err != nil {
		return view, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return view, fmt.Errorf("%s answered %s", r.endpoint, response.Status)
	}
	if err := json.UnmarshalRead(response.Body, &view); err != nil {
		return domain.DoorView{}, err
	}
	return view, nil
}
