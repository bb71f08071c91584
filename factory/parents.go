package factory

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/rest"
)

// parentNamespace starts a placeholder that reads a parent's row: {resources.NAME.FIELD}.
const parentNamespace = "resources."

// maxSuggestions bounds the searches for a nearest name, each of which reads every name.
const maxSuggestions = 20

// family finds resources by the name that a placeholder gives.
type family struct {
	byName   map[string]*definition
	searches int
}

// linkParents finds each resource's parent, and tells each parent what its children read.
func (a *api) linkParents() {
	f := &family{byName: make(map[string]*definition, len(a.resources))}
	for _, def := range slices.Backward(a.resources) {
		f.byName[def.Name] = def
	}
	for _, def := range a.resources {
		f.findParent(def)
	}
	for _, def := range a.resources {
		for ancestor := def; def.isSelected() && ancestor != nil && !ancestor.needed; ancestor = ancestor.parent {
			ancestor.needed = true
		}
	}
	for _, def := range a.resources {
		if def.parent != nil && def.needed {
			def.parent.childFields = append(def.parent.childFields, def.link().Needs()...)
		}
	}
	for _, def := range a.resources {
		slices.Sort(def.childFields)
		def.childFields = slices.Compact(def.childFields)
	}
}

func (d *definition) link() *materialize.Parent {
	return &materialize.Parent{Key: d.parent.key, Name: d.parent.Name, Fields: d.parentFields, Include: d.IncludeFromParent}
}

func (f *family) findParent(def *definition) {
	mentionsOne := false
	for _, placeholder := range def.placeholders {
		reference, isParent := strings.CutPrefix(placeholder.Name, parentNamespace)
		if !isParent {
			continue
		}
		mentionsOne = true
		switch parent, field := f.split(reference); {
		case parent == nil:
			f.refuse(def, placeholder, reference)
		case def.parent != nil && def.parent != parent:
			def.faultAt(placeholder, "it reads from both %q and %q, and a resource has one parent; "+
				"pass the outer value down with include_from_parent", def.parent.Name, parent.Name)
		default:
			def.parent, def.parentFields = parent, append(def.parentFields, field)
		}
	}
	slices.Sort(def.parentFields)
	def.parentFields = slices.Compact(def.parentFields)
	if !mentionsOne && len(def.IncludeFromParent) > 0 && len(def.decoded.Problems) == 0 {
		def.fault(at("include_from_parent"), "include_from_parent needs a parent; name one in the endpoint, as in {resources.NAME.id}")
	}
}

// split cuts NAME.FIELD at the first dot that ends a resource's name, which may itself hold dots.
func (f *family) split(reference string) (parent *definition, field string) {
	for i, character := range reference {
		if character == '.' && f.byName[reference[:i]] != nil && i+1 < len(reference) {
			return f.byName[reference[:i]], reference[i+1:]
		}
	}
	return nil, ""
}

func (f *family) refuse(def *definition, placeholder rest.Placeholder, reference string) {
	name, _, _ := strings.Cut(reference, ".")
	if f.byName[name] != nil {
		def.faultAt(placeholder, "{%s} names no field; write it as {%s%s.id}", placeholder.Name, parentNamespace, name)
		return
	}
	suggestion := ""
	if f.searches++; f.searches <= maxSuggestions {
		suggestion = assets.DidYouMean(name, slices.Sorted(maps.Keys(f.byName)))
	}
	def.faultAt(placeholder, "{%s} names the parent %q, which is not a resource of this document%s", placeholder.Name, name, suggestion)
}
