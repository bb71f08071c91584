package rest

import (
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize/secret"
)

const excerptBytes = 400

var (
	// credentialName matches the parameters and headers that can only be credentials.
	credentialName = regexp.MustCompile(`(?i)api[-_]?(key|token)|(access|auth|private|subscription)[-_]?(key|token)|(authorization|secret|secret[-_]?key|password|^cookie)$`)
	// sensitiveName adds those that may be.
	sensitiveName = regexp.MustCompile(credentialName.String() + `|^(key|token|sig|appid)$|signature|credential|security-token`)
	// plainHeader matches the headers whose values are words that messages need.
	plainHeader = regexp.MustCompile(`(?i)^(accept(-.*)?|content-type|user-agent)$`)
)

// Mask hides the reader's secrets in text: credentials, tokens issued so far,
// header values and the values of variables.
func (r *Reader) Mask(text string) string { return r.masker.Mask(text) }

func (r *Reader) maskConfigured() {
	for _, value := range r.variables {
		r.masker.Add(value)
	}
	collect := func(text string, path ...string) {
		if len(path) < 2 || text == path[len(path)-1] {
			return
		}
		if path[0] == "headers" && !plainHeader.MatchString(path[1]) || sensitiveName.MatchString(path[len(path)-1]) {
			value, _ := r.settings().text(text)
			r.maskHeader(value)
			if path[0] == "params" {
				r.credentialParams[path[1]] = value
			}
		}
	}
	r.config.eachText(collect)
	r.endpoint.eachText(collect)
}

// maskHeader masks a value, and what follows its scheme, as in "Bearer abc" or "token=abc".
func (r *Reader) maskHeader(value string) {
	r.masker.Add(value, value[strings.IndexAny(value, " =")+1:])
}

// show spells a URL for people. Links may carry credentials that were never configured.
func (r *Reader) show(address *url.URL) string {
	shown, params := *address, queryOf(address)
	for i, pair := range params {
		if name, _, _ := strings.Cut(pair, "="); sensitiveName.MatchString(name) {
			params[i] = name + "=" + secret.Masked
		}
	}
	shown.User, shown.RawQuery = nil, params.String()
	return r.Mask(shown.String())
}

// excerpt makes the start of an API's text fit for one line of a terminal.
func (r *Reader) excerpt(text []byte) string { return oneLine(r.masker.Excerpt(text, excerptBytes)) }

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "\uFFFD"), func(c rune) bool { return c == ' ' || !unicode.IsPrint(c) }), " ")
}

// failure describes a request that went wrong. response is nil if none came.
func (r *Reader) failure(request *Request, response *Response, format string, args ...any) *assets.RequestError {
	failure := &assets.RequestError{Method: request.Method}
	// The reply may repeat a credential that came in a link.
	for name, values := range request.URL.Query() {
		if sensitiveName.MatchString(name) {
			r.masker.Add(values...)
		}
	}
	if response != nil {
		for _, value := range response.credentials {
			r.maskHeader(value)
		}
		failure.Status = response.Status
		failure.ContentType = r.excerpt([]byte(response.Header.Get("Content-Type")))
		failure.Excerpt = r.excerpt(response.Body)
	}
	failure.URL, failure.Reason = r.show(request.URL), oneLine(r.Mask(fmt.Sprintf(format, args...)))
	return failure
}

// masked returns err, or its masked text if it holds a secret.
func (r *Reader) masked(err error) error {
	if text := r.Mask(err.Error()); text != err.Error() {
		return errors.New(text)
	}
	return err
}
