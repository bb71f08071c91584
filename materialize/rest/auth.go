package rest

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// authOf returns the auth that applies to an endpoint.
func authOf(config Config, endpoint Endpoint) Auth {
	return *cmp.Or(endpoint.Auth, config.Auth, &Auth{Type: NoAuth})
}

func (a Auth) kind() string {
	if a.Type == OAuth2 {
		return ClientCredentials
	}
	return cmp.Or(a.Type, Bearer)
}

// fields points at the single settings that may hold variables.
func (a *Auth) fields() []*string {
	return []*string{
		&a.Token, &a.APIKey, &a.Name, &a.Username, &a.Password,
		&a.AccessTokenURL, &a.TokenURL, &a.ClientID, &a.ClientSecret, &a.RefreshToken,
	}
}

// texts lists every setting that may hold variables, in a fixed order.
func (a Auth) texts() []string {
	texts := slices.Clone(a.Scopes)
	for _, field := range a.fields() {
		texts = append(texts, *field)
	}
	for _, name := range slices.Sorted(maps.Keys(a.AccessTokenRequestData)) {
		texts = append(texts, name+"="+a.AccessTokenRequestData[name])
	}
	return texts
}

func (a Auth) expanded(s scope) Auth {
	expand := func(template string) string {
		text, _ := s.text(template)
		// A secret read from a file often ends in a newline.
		return strings.TrimRight(text, "\r\n")
	}
	a.Scopes, a.AccessTokenRequestData = slices.Clone(a.Scopes), maps.Clone(a.AccessTokenRequestData)
	for _, field := range a.fields() {
		*field = expand(*field)
	}
	for i, scope := range a.Scopes {
		a.Scopes[i] = expand(scope)
	}
	for name, value := range a.AccessTokenRequestData {
		a.AccessTokenRequestData[name] = expand(value)
	}
	return a
}

// authenticator adds an Auth, with its variables expanded, to requests.
type authenticator struct {
	Auth
	// tokens is set for OAuth.
	tokens *tokenSource
}

func (r *Reader) newAuthenticator() (*authenticator, error) {
	a := &authenticator{Auth: authOf(r.config, r.endpoint).expanded(r.settings())}
	a.Name = cmp.Or(a.Name, "Authorization")
	r.masker.Add(a.Token, a.Password, a.ClientSecret, a.RefreshToken, a.AccessToken)
	r.maskHeader(a.APIKey)
	r.credentialParams[a.Name] = a.APIKey
	for name, value := range a.AccessTokenRequestData {
		if sensitiveName.MatchString(name) || strings.HasSuffix(name, "token") || strings.HasSuffix(name, "assertion") {
			r.masker.Add(value)
		}
	}
	if hasControls(a.Token + a.APIKey) {
		return nil, fmt.Errorf("the %s credential has a line break or another control character in it", a.kind())
	}
	var err error
	switch a.kind() {
	case HTTPBasic:
		// Many APIs take their key as the user name.
		r.masker.Add(a.Username, a.Username+":"+a.Password)
	case ClientCredentials, RefreshToken:
		a.tokens, err = r.newTokenSource(a.Auth)
	}
	return a, err
}

// apply authenticates request. It returns the values that a Func added.
func (a *authenticator) apply(request *http.Request, c *call) (credentials []string, err error) {
	if a.Func != nil {
		return a.applyFunc(request)
	}
	switch a.kind() {
	case Bearer:
		request.Header.Set("Authorization", "Bearer "+a.Token)
	case HTTPBasic:
		request.Header.Set("Authorization", basic(a.Username, a.Password))
	case APIKey:
		a.applyKey(request)
	case ClientCredentials, RefreshToken:
		c.token, err = a.tokens.token(request.Context())
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	return nil, err
}

func (a *authenticator) applyKey(request *http.Request) {
	switch a.Location {
	case "query", "param":
		setParam(request.URL, a.Name, a.APIKey)
	case "cookie":
		request.AddCookie(&http.Cookie{Name: a.Name, Value: a.APIKey})
	default:
		request.Header.Set(a.Name, a.APIKey)
	}
}

func (a *authenticator) applyFunc(request *http.Request) ([]string, error) {
	values := func() []string {
		return slices.Concat(slices.AppendSeq(slices.Collect(maps.Values(request.Header)), maps.Values(request.URL.Query()))...)
	}
	before := values()
	if err := a.Func(request); err != nil {
		return nil, fmt.Errorf("the auth function failed: %w", err)
	}
	return slices.DeleteFunc(values(), func(value string) bool { return slices.Contains(before, value) }), nil
}
