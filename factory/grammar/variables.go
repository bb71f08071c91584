package grammar

import (
	"strings"

	"github.com/millrace-dev/millrace/factory/document"
	"github.com/millrace-dev/millrace/materialize/secret"
)

// settle deals with the variables in a leaf, and reports whether it now has its final value.
func (d *decoder) settle(node *document.Node, isFreeText bool) (_ *document.Node, settled bool) {
	if d.variables == Verbatim && isFreeText {
		return node, true
	}
	settled = true
	node = node.Rewrite(func(text string, line int) *document.Node {
		if !strings.Contains(text, "${") || !secret.Variable.MatchString(text) {
			return nil
		}
		expanded := d.expandText(text, line)
		settled = settled && expanded != nil
		return expanded
	})
	if !settled {
		d.unsettle()
	}
	return node, settled
}

// expandText returns nil when text must wait for its variables, or cannot have them.
func (d *decoder) expandText(text string, line int) *document.Node {
	switch {
	case d.variables == Forbidden:
		d.report(line, d.subject()+" cannot hold "+secret.Variable.FindString(text)+
			": every process must read it the same, and only the one that runs an asset reads variables; write the value itself")
	case !d.expand:
		d.Late = true
		if !d.unhashed {
			d.LateTexts = append(d.LateTexts, strings.Join(d.path, ".")+"="+text)
		}
	default:
		expanded, values, err := secret.Expand(text)
		if err == nil {
			d.Secrets = append(d.Secrets, values...)
			return document.NewText(line, expanded)
		}
		d.report(line, d.subject()+": "+err.Error())
	}
	return nil
}
