// Package secret owns what must not leak: it reads variables, masks their
// values in messages, and seals what has to be stored.
package secret

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
)

// Variable matches ${NAME} and ${ENV:NAME}. Its one group is the name.
var Variable = regexp.MustCompile(`\$\{(?:(?i:ENV):)?([A-Za-z_][A-Za-z0-9_]*)\}`)

// Names lists the variables that text refers to, each once.
func Names(text string) []string {
	var names []string
	for _, match := range Variable.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

// Lookup reads a variable from the environment. An unset one is an error that names it.
func Lookup(name string) (string, error) {
	value, set := os.LookupEnv(name)
	if !set {
		return "", fmt.Errorf("the variable %s is not set: export it, or put it in a .env file beside the config", name)
	}
	return value, nil
}

// Expand replaces the variables in text, and returns their values too, to be masked.
func Expand(text string) (expanded string, values []string, err error) {
	expanded = Variable.ReplaceAllStringFunc(text, func(reference string) string {
		value, unset := Lookup(Variable.FindStringSubmatch(reference)[1])
		values, err = append(values, value), errors.Join(err, unset)
		return value
	})
	if err != nil {
		return "", nil, err
	}
	return expanded, values, nil
}
