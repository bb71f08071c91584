package web

import (
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/zeebo/xxh3"
)

//go:embed static templates
var files embed.FS

// staticRoot names the static files' content, so that browsers may keep them forever.
var staticRoot = func() string {
	hash := xxh3.New()
	for _, name := range embedded("static/*") {
		content, _ := files.ReadFile(name)
		_, _ = hash.Write(content)
	}
	return fmt.Sprintf("/static/%x/", hash.Sum64())
}()

func embedded(pattern string) []string {
	names, _ := fs.Glob(files, pattern) // Only a malformed pattern fails.
	return names
}

func staticFiles() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
		if strings.HasSuffix(r.URL.Path, ".js") {
			// Windows's registry may say text/plain, which browsers refuse for a module.
			w.Header().Set("Content-Type", "text/javascript; charset=utf-8")
		}
		http.ServeFileFS(w, r, files, "static/"+path.Base(r.URL.Path))
	})
}

type templateKey struct {
	page    string
	isAdmin bool
}

// parseTemplates joins each file of templates/pages with the layout and the shared parts.
func parseTemplates() map[templateKey]*template.Template {
	parsed := map[templateKey]*template.Template{}
	for _, isAdmin := range []bool{false, true} {
		shared := template.New("layout.html").Funcs(templateFunctions).Funcs(template.FuncMap{
			"admin":  func() bool { return isAdmin },
			"static": func(name string) string { return staticRoot + name },
		})
		template.Must(shared.ParseFS(files, "templates/*.html"))
		for _, name := range embedded("templates/pages/*") {
			key := templateKey{strings.TrimSuffix(path.Base(name), ".html"), isAdmin}
			parsed[key] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
		}
	}
	return parsed
}
