// Package console holds the web console: static files, which call /v1 from the browser.
package console

import (
	"embed"
	"fmt"
	"io/fs"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/pintuan-go/pintuan/domain"
)

//go:embed web
var files embed.FS

// policy allows only these files and this server. With no trusted types, a browser refuses to parse any string as HTML.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Routes has a handler for each file, by its http.ServeMux path. The files hold no data, and need no token.
func Routes() map[string]http.Handler {
	routes := map[string]http.Handler{"/{$}": serve("web/index.html"), "/console/reasons.js": http.HandlerFunc(serveReasons)}
	for _, pattern := range []string{"web/*.js", "web/*.css", "web/*.svg", "web/views/*.js"} {
		names, _ := fs.Glob(files, pattern) // only a malformed pattern fails
		for _, name := range names {
			routes["/console"+strings.TrimPrefix(name, "web")] = serve(name)
		}
	}
	return routes
}

func serve(name string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		setHeaders(w)
		http.ServeFileFS(w, r, files, name)
	}
}

// serveReasons writes the labels of domain.Reasons as a module, in the form of texts.js.
func serveReasons(w http.ResponseWriter, _ *http.Request) {
	labels := map[domain.Reason][2]string{}
	for _, info := range domain.Reasons() {
		labels[info.Reason] = [2]string{info.English, info.Chinese}
	}
	text, _ := json.Marshal(labels) // a map of strings always encodes
	setHeaders(w)
	w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
	fmt.Fprintf(w, "export const reasons = %s;\n", text)
}

func setHeaders(w http.ResponseWriter) {
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cache-Control", "no-cache")
}
