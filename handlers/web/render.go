package web

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/madebook/madebook/app/fact"
	"github.com/madebook/madebook/app/report"
)

//go:embed templates static
var files embed.FS

// frame is what the layout around every page needs.
type frame struct {
	// Section is the page's name, by which the tabs know where they are.
	Section     string
	Login, CSRF string
	// Nonce goes into the page's forms, which makes them safe to send twice.
	Nonce string
	// Done says what the last form did.
	Done string
	Now  time.Time
}

// moment is a time, with how long ago it was.
type moment struct {
	At  time.Time
	Ago string
}

// When places a time for the "time" template.
func (f frame) When(at time.Time) moment { return moment{at, ago(f.Now.Sub(at), at)} }

var functions = template.FuncMap{
	"asset": assetURL, "icon": icon, "words": words, "date": date, "count": count, "ticked": ticked, "isWeb": isWeb,
	"weakeningPlace": report.WeakeningPlace, "weakening": report.WeakeningParts,
	"contradictionEnding": report.ContradictionEnding,
	"say":                 report.Say, "paragraph": report.Paragraph,
	"linked": report.Linked, "problem": report.Problem, "purpose": func(permission string) string { return purposes[permission] },
}

// pages holds each page with the layout and the shared parts. They are parsed on first use, so that other commands do not pay for it.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("layout.html").Funcs(functions).ParseFS(files, "templates/layout.html", "templates/parts.html"))
	names, _ := fs.Glob(files, "templates/*.html") // It fails only for a bad pattern.
	parsed := map[string]*template.Template{}
	for _, name := range names {
		parsed[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return parsed
})

// render writes a whole page, or nothing.
func render[T any](w http.ResponseWriter, status int, name string, around frame, page T) error {
	around.Section = name
	var text bytes.Buffer
	if err := pages()[name].Execute(&text, struct {
		frame
		Page T
	}{around, page}); err != nil {
		return fmt.Errorf("rendering the %s page: %w", name, err)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(text.Bytes()) // It fails only if the browser has gone.
	return nil
}

// assetVersion changes with any asset, so that browsers can keep them for good.
var assetVersion = sync.OnceValue(func() string {
	var contents []string
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		contents = append(contents, string(content))
	}
	return fact.Digest(contents...)[:12]
})

func assetURL(name string) string { return "/static/" + name + "?v=" + assetVersion() }

func mountAssets(mux *http.ServeMux) {
	mux.HandleFunc("GET /static/{name}", func(w http.ResponseWriter, r *http.Request) {
		secure(w)
		// During an upgrade, an older replica must not answer for good for a newer one's page.
		if r.URL.Query().Get("v") == assetVersion() {
			w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		}
		http.ServeFileFS(w, r, files, "static/"+r.PathValue("name")) //nolint:gosec // an embedded file, and ServeFileFS refuses ".."
	})
}
