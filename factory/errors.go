package factory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Problem is one mistake in a config. A config made in Go has no File or Line.
type Problem struct {
	File    string `json:"file,omitempty"`
	Line    int    `json:"line,omitempty"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	switch {
	case p.File == "":
		return p.Message
	case p.Line == 0:
		return p.File + ": " + p.Message
	default:
		return fmt.Sprintf("%s:%d: %s", p.File, p.Line, p.Message)
	}
}

// Errors is everything that is wrong with a config, by file and line.
type Errors []Problem

// maxPrinted keeps the first problems of a broken generated config on the screen.
const maxPrinted = 200

// Error gives a line per problem.
func (e Errors) Error() string {
	var lines []string
	for _, problem := range e[:min(len(e), maxPrinted)] {
		lines = append(lines, problem.String())
	}
	if len(e) > maxPrinted {
		lines = append(lines, fmt.Sprintf("and %d more problems", len(e)-maxPrinted))
	}
	return strings.Join(lines, "\n")
}

// report collects problems. One mistake in resource_defaults, or under for_each,
// is found once for each resource that it reaches, and reported once.
type report struct {
	findings []*finding
	seen     map[Problem]*finding
}

type finding struct {
	Problem
	// resource is the first that has the problem; others counts the rest.
	resource, latest string
	others           int
}

// add records a problem of the named resource, or of none.
func (r *report) add(problem Problem, resource string) {
	if earlier := r.seen[problem]; earlier != nil {
		if resource != earlier.latest {
			earlier.latest = resource
			earlier.others++
		}
		return
	}
	if r.seen == nil {
		r.seen = map[Problem]*finding{}
	}
	r.seen[problem] = &finding{Problem: problem, resource: resource, latest: resource}
	r.findings = append(r.findings, r.seen[problem])
}

// err returns the problems as Errors, or nil if there are none.
func (r *report) err() error {
	if len(r.findings) == 0 {
		return nil
	}
	problems := make(Errors, len(r.findings))
	for i, found := range r.findings {
		problems[i] = found.Problem
		if found.others > 0 {
			problems[i].Message = fmt.Sprintf("resource %q and %d more: %s", found.resource, found.others, found.Message)
		} else if found.resource != "" {
			problems[i].Message = fmt.Sprintf("resource %q: %s", found.resource, found.Message)
		}
	}
	slices.SortStableFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return problems
}
