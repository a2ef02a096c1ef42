package httpapi

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pintuan-go/pintuan/internal/console"
)

const (
	sessionCookie = "pintuan_session"
	sessionLife   = 24 * time.Hour
)

// session is what the console learns of its login.
type session struct {
	ReadOnly bool `json:"readOnly"`
}

// seal makes a cookie's value: when it ends, signed with the token. No server keeps anything,
// so every process that has the token accepts it, and none that has dropped the token does.
func (d tokenDigest) seal(ends int64) string {
	text := strconv.FormatInt(ends, 10)
	mac := hmac.New(sha256.New, d[:])
	mac.Write([]byte(sessionCookie + " " + text))
	return text + "." + base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// sealed reports whether one of the tokens made a cookie's value, and it has not ended.
func (k keyring) sealed(value string) bool {
	text, _, _ := strings.Cut(value, ".")
	ends, err := strconv.ParseInt(text, 10, 64)
	return err == nil && time.Now().Unix() < ends &&
		slices.ContainsFunc(k, func(known tokenDigest) bool { return hmac.Equal([]byte(value), []byte(known.seal(ends))) })
}

func (a *API) addConsole() {
	for pattern, file := range console.Routes() {
		a.route(http.MethodGet, pattern, file)
	}
	a.route(http.MethodPost, "/session", a.answering(a.logIn))
	a.route(http.MethodGet, "/session", a.answering(a.readSession))
	a.route(http.MethodDelete, "/session", a.answering(logOut))
}

// logIn takes only the token itself, so that a cookie cannot prolong its own life.
func (a *API) logIn(w http.ResponseWriter, r *http.Request) error {
	granted := a.accessOfBearer(r)
	if err := cmp.Or(sameOrigin(r), granted.permits(w, http.MethodGet)); err != nil {
		return err
	}
	setSession(w, r, digestOf(bearerOf(r)).seal(time.Now().Add(sessionLife).Unix()), int(sessionLife.Seconds()))
	return respond(w, http.StatusOK, &session{ReadOnly: granted == readAccess})
}

func (a *API) readSession(w http.ResponseWriter, r *http.Request) error {
	granted := a.accessOfCookie(w, r)
	if err := granted.permits(w, http.MethodGet); err != nil {
		return err
	}
	return respond(w, http.StatusOK, &session{ReadOnly: granted == readAccess})
}

func logOut(w http.ResponseWriter, r *http.Request) error {
	if err := sameOrigin(r); err != nil {
		return err
	}
	setSession(w, r, "", -1)
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// setSession goes by Origin for the scheme, since a proxy ends TLS before this server.
func setSession(w http.ResponseWriter, r *http.Request, value string, seconds int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: seconds,
		HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

func (a *API) accessOfCookie(w http.ResponseWriter, r *http.Request) access {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return noAccess
	}
	// A shared cache leaves answers to an Authorization header alone, but not answers to a cookie.
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	return a.accessOf(func(ring keyring) bool { return ring.sealed(cookie.Value) })
}

// sameOrigin stops what SameSite lets through: a page on another port or subdomain of the same site.
func sameOrigin(r *http.Request) error {
	if new(http.CrossOriginProtection).Check(r) != nil {
		return &Problem{Status: http.StatusForbidden, Detail: "the request came from another origin than the console's; a proxy must pass the Host header on"}
	}
	return nil
}
