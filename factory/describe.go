package factory

import (
	"cmp"
	"net/http"
	"regexp"
	"strings"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize/warehouse"
)

// urlParts finds the host and the path of a URL that may hold placeholders and
// variables, which net/url refuses. It skips the user and the query, where secrets go.
var urlParts = regexp.MustCompile(`^(?:[^/?#]*://(?:[^/?#]*@)?([^/?#]*))?([^?#]*)`)

// describe says where a resource is defined and what it reads, in words that are safe to show.
func (a *api) describe(def *definition) assets.Origin {
	origin := assets.Origin{File: def.file, Line: def.node.Locate("name")}
	if mode := def.WriteDisposition; def.isSelected() {
		origin.WriteMode = string(cmp.Or(mode.Disposition, warehouse.Append))
		if mode.Strategy != "" {
			origin.WriteMode += " (" + string(mode.Strategy) + ")"
		}
	}
	if def.Func != nil {
		return origin
	}
	host, path := splitURL(def.Endpoint.Path)
	origin.Host = cmp.Or(host, a.host)
	origin.Endpoint = strings.ToUpper(cmp.Or(def.Endpoint.Method, http.MethodGet)) + " " + cmp.Or(path, "/")
	return origin
}

func splitURL(url string) (host, path string) {
	parts := urlParts.FindStringSubmatch(url)
	return parts[1], parts[2]
}

// hostOf gives the host of a base URL, or the variable that stands for it.
func hostOf(baseURL string) string {
	host, path := splitURL(baseURL)
	if host == "" && strings.HasPrefix(path, "${") {
		return path[:strings.IndexByte(path, '}')+1]
	}
	return host
}

func describeChecks(checks []warehouse.Check) []string {
	var texts []string
	for _, check := range checks {
		texts = append(texts, check.String())
	}
	return texts
}
