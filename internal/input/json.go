package input

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// DecodeJSON fills the struct that target points to. A key that it lacks is an error that names the nearest one.
func DecodeJSON(data []byte, target any) error {
	var given map[string]json.RawMessage
	if err := json.Unmarshal(data, &given); err != nil {
		return errors.New("expected a JSON object")
	}
	var known []string
	for _, field := range reflect.VisibleFields(reflect.TypeOf(target).Elem()) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			known = append(known, name)
		}
	}
	for key := range given {
		if !slices.Contains(known, strings.ToLower(key)) {
			return Unknown("key", key, known)
		}
	}
	err := json.Unmarshal(data, target)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be this %s", mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:], mismatch.Value)
	}
	return err
}

// DeeperThan reports whether objects and arrays are nested more than depth levels in the value.
func DeeperThan(value gjson.Result, depth int) bool {
	if value.Type != gjson.JSON || depth == 0 {
		return value.Type == gjson.JSON
	}
	for _, child := range value.ForEach {
		if DeeperThan(child, depth-1) {
			return true
		}
	}
	return false
}
