package config

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/enstest/enstest/internal/input"
)

type objectList interface{ takesObjects() }

type objects[T any] struct {
	list      *[]T
	shorthand func(string) T
}

// Objects returns a flag that adds to the list. It takes a YAML or JSON object, a list of them, or a shorthand.
func Objects[T any](list *[]T, shorthand func(string) T) pflag.Value {
	return objects[T]{list, shorthand}
}

func (objects[T]) takesObjects()  {}
func (objects[T]) Type() string   { return "item" }
func (objects[T]) String() string { return "" }

func (o objects[T]) Set(spelled string) error {
	if spelled = strings.TrimSpace(spelled); strings.HasPrefix(spelled, "{") {
		spelled = "[" + spelled + "]"
	} else if !strings.HasPrefix(spelled, "[") {
		*o.list = append(*o.list, o.shorthand(spelled))
		return nil
	}
	var items []yaml.Node
	if yaml.Unmarshal([]byte(spelled), &items) != nil {
		return errors.New("expected an object such as {key: value, key: value}")
	}
	for _, item := range items {
		var decoded T
		data, err := asJSON(&item)
		if own, ok := any(&decoded).(json.Unmarshaler); ok && err == nil {
			err = own.UnmarshalJSON([]byte(data))
		} else if err == nil {
			err = input.DecodeJSON([]byte(data), &decoded)
		}
		if err != nil {
			return err
		}
		*o.list = append(*o.list, decoded)
	}
	return nil
}

func asJSON(node *yaml.Node) (string, error) {
	var object map[string]any
	if node.Decode(&object) != nil {
		return "", errors.New("expected an object with each key once")
	}
	data, err := json.Marshal(object)
	return string(data), err
}
