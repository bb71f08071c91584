package steps

import "github.com/millrace-dev/millrace/materialize/rawjson"

// row is a row on its way through the steps, as text, as fields, or both. Each form is made when a
// step first asks for it.
type row struct {
	// text is nil when the fields have changed since.
	text []byte
	// borrowed is whether text may be overwritten once the row has gone by.
	borrowed bool
	object   rawjson.Object
	split    bool
	buffer   []byte
}

func (r *row) reset(text []byte) {
	r.text, r.borrowed, r.split = text, false, false
}

// borrow is reset for text that its owner may use again.
func (r *row) borrow(text []byte) {
	r.text, r.borrowed, r.split = text, true, false
}

// fields returns the row's fields, to read.
func (r *row) fields() (*rawjson.Object, error) {
	if r.split {
		return &r.object, nil
	}
	r.split = true
	if r.borrowed {
		// The fields will alias the text, so the buffer that may hold it cannot be written again.
		r.buffer = nil
	}
	return &r.object, r.object.Parse(r.text)
}

// edit returns the row's fields, to change.
func (r *row) edit() (*rawjson.Object, error) {
	object, err := r.fields()
	r.text = nil
	return object, err
}

func (r *row) json() []byte {
	if r.text == nil {
		r.buffer = rawjson.AppendObject(r.buffer[:0], r.object.Fields...)
		r.text, r.borrowed = r.buffer, true
	}
	return r.text
}
