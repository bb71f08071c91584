// Package assets is Millrace's vocabulary: keys, assets, graphs, selections,
// partitions and status, and the few interfaces that join the other packages.
// It does no I/O.
package assets

import "strings"

// Key names an asset: its prefix and its name, joined by slashes.
type Key string

// NewKey joins a prefix and a name.
func NewKey(prefix []string, name string) Key {
	if len(prefix) == 0 {
		return Key(name)
	}
	return Key(strings.Join(prefix, "/") + "/" + name)
}

// Name is the key's last segment.
func (k Key) Name() string {
	return string(k[strings.LastIndexByte(string(k), '/')+1:])
}

// Prefix is everything before the name, without the last slash.
func (k Key) Prefix() string {
	return string(k[:max(strings.LastIndexByte(string(k), '/'), 0)])
}

// Under reports whether the key is prefix itself or lies below it.
func (k Key) Under(prefix string) bool {
	rest, ok := strings.CutPrefix(string(k), prefix)
	return prefix == "" || ok && (rest == "" || rest[0] == '/')
}
