package ui

import (
	"bytes"
	"encoding/json"
	"io"
	"reflect"
	"strings"

	"github.com/dovetail-release/dovetail/release/workspace"
)

// WriteJSON writes one object: the answer, a pointer to a struct, with an
// "error" key if failure is not nil. An empty list is [], never null.
func WriteJSON(out io.Writer, env []string, answer any, failure error) error {
	object := "{}"
	if answer != nil {
		fillLists(reflect.ValueOf(answer))
		var err error
		if object, err = compact(answer); err != nil {
			return err
		}
	}
	if failure != nil {
		message, err := compact(failure.Error())
		if err != nil {
			return err
		}
		if object = strings.TrimSuffix(object, "}"); object != "{" {
			object += ","
		}
		object += `"error":` + message + "}"
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(object), "", "  "); err != nil {
		return err
	}
	// The escape reads the same to a JSON parser, but is no command to the Actions runner.
	_, err := io.WriteString(out, strings.ReplaceAll(workspace.Redact(env, indented.String()), "##[", `#\u0023[`)+"\n")
	return err
}

func compact(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSpace(out.String()), err
}

func fillLists(v reflect.Value) {
	switch v.Kind() {
	case reflect.Pointer:
		fillLists(v.Elem())
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() {
				fillLists(value)
			}
		}
	case reflect.Slice:
		if v.IsNil() && v.CanSet() {
			v.Set(reflect.MakeSlice(v.Type(), 0, 0))
		}
		for i := range v.Len() {
			fillLists(v.Index(i))
		}
	default:
	}
}
