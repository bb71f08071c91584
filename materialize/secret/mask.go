package secret

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	// Masked stands where a secret was.
	Masked = "***"
	// Shorter values would match ordinary words and numbers.
	shortestSecret = 6
)

// Masker hides secrets in text. Its zero value is ready, and it is safe for concurrent use.
type Masker struct {
	mutex   sync.RWMutex
	forms   map[string]struct{}
	longest int
}

// Add makes values secret. Those under 6 characters are left out.
func (m *Masker) Add(values ...string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, value := range values {
		value = strings.TrimSpace(value)
		if utf8.RuneCountInString(value) < shortestSecret {
			continue
		}
		if m.forms == nil {
			m.forms = map[string]struct{}{}
		}
		for _, form := range spellings(value) {
			m.forms[form] = struct{}{}
			m.longest = max(m.longest, len(form))
		}
	}
}

// spellings lists how a URL, a JSON body or an encoded header may hold value.
func spellings(value string) []string {
	quoted, _ := json.Marshal(value)
	inJSON := string(quoted[1 : len(quoted)-1])
	inQuery := url.QueryEscape(value)
	withSpaces := strings.ReplaceAll(inQuery, "+", "%20")
	forms := []string{
		value, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(value),
		inQuery, withSpaces, strings.ReplaceAll(withSpaces, "%2F", "/"), url.QueryEscape(inQuery),
		url.PathEscape(value), (&url.URL{Path: value}).EscapedPath(),
	}
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		whole := encoding.EncodeToString([]byte(value))
		forms = append(forms, whole, url.QueryEscape(whole))
		// Inside a longer text the value starts at one of three alignments, and
		// shares its first and last characters with its neighbours.
		for shift := range 3 {
			encoded := encoding.EncodeToString([]byte(strings.Repeat(" ", shift) + value))
			forms = append(forms, encoded[(shift*8+5)/6:(shift+len(value))*8/6])
		}
	}
	return forms
}

// Mask returns text with every secret hidden.
func (m *Masker) Mask(text string) string {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.maskUpTo(text, len(text))
}

// Excerpt returns about limit bytes from the start of text, masked. A secret
// that the cut runs through is still hidden.
func (m *Masker) Excerpt(text []byte, limit int) string {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if len(text) <= limit {
		return m.maskUpTo(string(text), len(text))
	}
	return strings.ToValidUTF8(m.maskUpTo(string(text[:min(len(text), limit+m.longest)]), limit), "") + "..."
}

// maskUpTo marks bytes first and replaces them after, so overlapping secrets leave no remnant.
func (m *Masker) maskUpTo(text string, limit int) string {
	hidden := make([]bool, len(text))
	for form := range m.forms {
		for from := 0; ; from++ {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			from += at
			for i := range len(form) {
				hidden[from+i] = true
			}
		}
	}
	var masked strings.Builder
	for i := range limit {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(Masked)
		}
	}
	return masked.String()
}
