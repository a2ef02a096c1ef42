package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

// wire is one connection that speaks just enough HTTP, since net/http's client would take as much CPU as the server.
type wire struct {
	conn    net.Conn
	in      *bufio.Reader
	body    bytes.Buffer
	scratch []byte
}

// overConnections times jobs that share a fixed set of connections.
func overConnections(ctx context.Context, address string, jobs int, do func(conn *wire, job int) error) (time.Duration, error) {
	idle := make(chan *wire, connections)
	for range connections {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return 0, err
		}
		defer conn.Close()
		idle <- &wire{conn: conn, in: bufio.NewReader(conn)}
	}
	return share(ctx, connections, jobs, func(job int) error {
		conn := <-idle
		defer func() { idle <- conn }()
		return do(conn, job)
	})
}

// post returns an answer that lasts until the next call.
func (w *wire) post(query string, request *domain.Place) (status int, answer []byte, err error) {
	if w.body.Reset(); json.MarshalWrite(&w.body, request) != nil {
		return 0, nil, errors.New("the request cannot be encoded")
	}
	w.scratch = append(append(append(w.scratch[:0], "POST /v1/orders"...), query...),
		" HTTP/1.1\r\nHost: shop\r\nAuthorization: Bearer "+token+"\r\nContent-Type: application/json\r\nContent-Length: "...)
	w.scratch = append(append(strconv.AppendInt(w.scratch, int64(w.body.Len()), 10), "\r\n\r\n"...), w.body.Bytes()...)
	if _, err := w.conn.Write(w.scratch); err != nil {
		return 0, nil, err
	}
	return w.readAnswer()
}

func (w *wire) readAnswer() (status int, answer []byte, err error) {
	length := -1
	for {
		line, err := w.in.ReadSlice('\n')
		if line = bytes.TrimSpace(line); err == nil && len(line) == 0 {
			break
		}
		if rest, is := bytes.CutPrefix(line, []byte("HTTP/1.1 ")); is {
			status, err = strconv.Atoi(string(rest[:min(3, len(rest))]))
		} else if rest, is := bytes.CutPrefix(line, []byte("Content-Length: ")); is {
			length, err = strconv.Atoi(string(rest))
		}
		if err != nil {
			return 0, nil, err
		}
	}
	if length < 0 {
		return 0, nil, fmt.Errorf("an answer of status %d has no length", status)
	}
	w.scratch = slices.Grow(w.scratch[:0], length)[:length]
	_, err = io.ReadFull(w.in, w.scratch)
	return status, w.scratch, err
}
