//go:build e2e

// Package console_test drives the console in a browser, against a server on SQLite.
package console_test

import (
	"database/sql"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pintuan-go/pintuan/broker"
	"github.com/pintuan-go/pintuan/consumer"
	"github.com/pintuan-go/pintuan/e2e/console/consoletest"
	"github.com/pintuan-go/pintuan/internal/backend"
	"github.com/pintuan-go/pintuan/internal/httpapi"
	"github.com/pintuan-go/pintuan/producer"
)

// shop is a whole server on the embedded default, and a Chinese browser.
type shop struct {
	*testing.T
	consoletest.Browser
	deployment
}

type deployment struct {
	url, dataDir string
	log          broker.Log
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func serve(t *testing.T) deployment {
	dataDir := t.TempDir()
	parts := must(backend.Open(t.Context(), backend.Config{DataDir: dataDir}))
	t.Cleanup(func() { _ = parts.Close() })
	if err := parts.Migrate(t.Context()); err != nil {
		t.Fatal(err)
	}
	loops, stopped := must(consumer.New(consumer.Config{Store: parts.Store, Log: parts.Log})), make(chan error)
	go func() { stopped <- loops.Run(t.Context()) }()
	t.Cleanup(func() {
		if err := <-stopped; err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewServer(httpapi.New(httpapi.Config{
		Store: parts.Store, Gauge: parts.Log, Producer: must(producer.New(producer.Config{Log: parts.Log, Outcomes: parts.Store})),
		Token: "secret", ReadTokens: []string{"look"},
	}))
	t.Cleanup(server.Close)
	return deployment{server.URL, dataDir, parts.Log}
}

func (s shop) api(method, path, body string) string {
	s.Helper()
	request := must(http.NewRequestWithContext(s.Context(), method, s.url+"/v1/"+path, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer secret")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		s.Fatal(err)
	}
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != http.StatusOK {
		s.Fatalf("%s %s answered %d: %s", method, path, response.StatusCode, text)
	}
	return text
}

const (
	orderID = `<img src=x onerror=alert(1)>/?#`
	userID  = `<u>"ann"</u>`
	note    = `</pre><script>alert(2)</script>`
)

func TestAnOperatorRunsASaleInChinese(t *testing.T) {
	served := serve(t)
	s := shop{t, consoletest.Open(t, served.url, "zh-CN"), served}
	s.LogIn("wrong")
	s.Sees("令牌不正确")
	s.LogIn("secret")
	s.Sees("削峰填谷", "暂无进行中的活动", "实时")
	s.Until("document.cookie === '' && document.documentElement.lang === 'zh-CN'")
	s.createActivity()
	s.editActivity()
	s.findOrder()
	s.settleRefund()
	for _, view := range [][2]string{{"搁置消息", "没有搁置的消息"}, {"延时任务", "没有等待中的任务"}, {"对账", "核对库存与资金"}, {"开始对账", "对账通过"}, {"活动", "剩余 9"}} {
		s.Click(view[0])
		s.Sees(view[1])
	}
	s.discardUnreadablePayment()
	s.followViolation()
	s.Click("退出")
	s.LogIn("look")
	s.Click("活动")
	s.Sees("只读", "剩余 9")
	s.Until("!document.querySelector('main button')")
}

func (s shop) createActivity() {
	s.Click("新建活动")
	for name, value := range map[string]string{"activityId": "spring", "productId": "<u>tea</u>", "price": "2990", "groupSize": "1"} {
		s.Fill(name, value)
	}
	s.Submit()
	s.Sees("groupSize must be")
	s.Fill("groupSize", "3")
	s.Save()
	s.Click("补充库存")
	s.Fill("delta", "10")
	s.Save()
	s.Sees("3 人团", "<u>tea</u>", "剩余 10")
}

// editActivity has someone else change two settings while the form is open, one of which it does not show.
func (s shop) editActivity() {
	s.Click("编辑")
	s.Fill("perUserLimit", "4")
	s.api("PUT", "activities/spring", strings.Replace(s.api("GET", "activities/spring", ""), `"payTimeout":"15m"`, `"payTimeout":"20m","payGrace":"7s"`, 1))
	s.Save()
	saved := s.api("GET", "activities/spring", "")
	for _, want := range []string{`"perUserLimit":4`, `"payTimeout":"20m"`, `"payGrace":"7s"`, `"price":2990`} {
		if !strings.Contains(saved, want) {
			s.Errorf("no %s in %s", want, saved)
		}
	}
	for _, step := range [][2]string{{"暂停", "已暂停"}, {"恢复", "进行中"}} {
		s.Click(step[0])
		s.Save()
		s.Sees(step[1])
	}
}

func (s shop) findOrder() {
	s.api("POST", "orders?wait=30s", fmt.Sprintf(
		`{"orderId":%q,"userId":%q,"activityId":"spring","productId":"<u>tea</u>","quantity":1,"metadata":{"note":%q,"cart":9007199254740993}}`, orderID, userID, note))
	s.Click("查询")
	s.Fill("q", orderID)
	s.Submit()
	s.Sees("订单时间线", "待支付", "团长", "空位", "29.90", orderID, userID, note, "9007199254740993")
	s.Until("!document.querySelector('main :is(img, u, script)')")
	s.Click(userID)
	s.Sees("该用户的订单", orderID)
}

func (s shop) settleRefund() {
	s.api("POST", "orders/nobody/payments?wait=30s", `{"paymentId":"stray","activityId":"spring","amount":5}`)
	s.Click("退款")
	s.Click("待审核")
	s.Click("批准")
	s.Save()
	s.Click("待退款")
	s.Click("标记已退款")
	s.Save()
	s.Click("已退款")
	s.Sees("stray", "订单不存在")
}

func (s shop) discardUnreadablePayment() {
	const text = `{"pay":{"paymentId":"<u>p</u>","amount":"5"}}`
	if err := s.log.Append(s.Context(), broker.ControlLane, []broker.Record{{Key: []byte("spring"), Value: []byte(text)}}); err != nil {
		s.Fatal(err)
	}
	for deadline := time.Now().Add(45 * time.Second); !strings.Contains(s.api("GET", "messages", ""), "messageId"); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatal("the record is not parked")
		}
	}
	s.Click("搁置消息")
	s.Click("丢弃")
	s.Sees("不会产生退款", text)
	s.Save()
	s.Sees("没有搁置的消息")
}

func (s shop) followViolation() {
	db := must(sql.Open("sqlite", filepath.Join(s.dataDir, "pintuan.db")+"?_pragma=busy_timeout(30000)"))
	defer db.Close()
	must(db.ExecContext(s.Context(), "UPDATE orders SET amount = amount + 1"))
	s.Click("对账")
	s.Click("开始对账")
	s.Sees("发现 1 处异常", "P4 · 资金", "has the amount 2991")
	s.Click(orderID)
	s.Sees("订单时间线", "29.91")
}
