// Package config fills a command's flags from the environment, a YAML file and a profile, in that order of rank.
// The flags are the one definition of what can be set.
package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"

	"github.com/enstest/enstest/fixtures"
	"github.com/enstest/enstest/internal/input"
)

// DefaultFile is read from the working directory when it is there and no other file is named.
const DefaultFile = "enstest.yaml"

// PathAnnotation marks a flag whose value, in a file, is relative to that file, unless it is one of the annotation's words.
const PathAnnotation = "path"

const (
	maxFileBytes  = 1 << 20
	formatVersion = "1"
)

// variable is the environment variable of a flag.
func variable(flag string) string {
	return "ENSTEST_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// Fill sets the flags that the command line left alone. Keys are all that any command takes: one file serves them all.
func Fill(flags *pflag.FlagSet, keys []string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if value := os.Getenv(variable(flag.Name)); value != "" && !flag.Changed && err == nil && flag.Name != "help" {
			flag.Changed = true
			if err = describe(flag, flag.Value.Set(value)); err != nil {
				err = fmt.Errorf("%s: %w", variable(flag.Name), err)
			}
		}
	})
	if err != nil {
		return err
	}
	named := flags.Lookup("config").Value.String()
	path := cmp.Or(named, DefaultFile)
	content, err := input.ReadFile(path, maxFileBytes)
	if err != nil && (named != "" || !errors.Is(err, fs.ErrNotExist)) {
		return err
	}
	if err := Apply(flags, keys, path, content); err != nil {
		return err
	}
	if profile := flags.Lookup("profile"); profile != nil && profile.Value.String() != "" {
		if content, err = fixtures.Profile(profile.Value.String()); err != nil {
			return err
		}
		return Apply(flags, keys, "profile", content)
	}
	return nil
}

// Apply sets the flags that are still unset from a file's content.
func Apply(flags *pflag.FlagSet, keys []string, path string, content []byte) error {
	settings, err := parse(content)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	lines := map[string]int{}
	for pair := range slices.Chunk(settings, 2) {
		key, value := pair[0], pair[1]
		known := slices.IndexFunc(keys, func(name string) bool { return input.SameName(name, key.Value) })
		switch {
		case input.SameName(key.Value, "version"):
			if value.Value != formatVersion {
				err = fmt.Errorf("this enstest reads version %s of the format, not %q", formatVersion, value.Value)
			}
		case known < 0:
			err = input.Unknown("key", key.Value, keys)
		case lines[keys[known]] > 0:
			err = fmt.Errorf("%s is already set on line %d", keys[known], lines[keys[known]])
		default:
			lines[keys[known]] = key.Line
			if flag := flags.Lookup(keys[known]); flag != nil && !flag.Changed {
				if err = set(flag, value, filepath.Dir(path)); err != nil {
					err = fmt.Errorf("%s: %w", flag.Name, err)
				}
			}
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", path, key.Line, err)
		}
	}
	return nil
}

// parse returns keys and values in turn.
func parse(content []byte) ([]*yaml.Node, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(content))
	var settings []*yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return settings, nil
		case err != nil:
			return nil, input.ExplainYAML(err, content)
		}
		root := document.Content[0]
		if root.Kind != yaml.MappingNode && root.Tag != "!!null" {
			return nil, fmt.Errorf(`line %d: expected settings such as "backlog: 100", with a space after the colon`, root.Line)
		}
		settings = append(settings, root.Content...)
	}
}

func set(flag *pflag.Flag, value *yaml.Node, folder string) error {
	if value = cmp.Or(value.Alias, value); value.Tag == "!!null" {
		return nil
	}
	flag.Changed = true
	items := []*yaml.Node{value}
	_, takesObjects := flag.Value.(objectList)
	if _, takesList := flag.Value.(pflag.SliceValue); value.Kind == yaml.SequenceNode {
		if items = value.Content; !takesList && !takesObjects {
			return errors.New("expected one value, not a list")
		}
	}
	for _, item := range items {
		item = cmp.Or(item.Alias, item)
		spelled, err := item.Value, error(nil)
		switch {
		case item.Kind != yaml.ScalarNode && takesObjects:
			spelled, err = asJSON(item)
		case item.Kind != yaml.ScalarNode:
			err = errors.New("expected a plain value; quote one that has a colon or braces")
		case flag.Annotations[PathAnnotation] != nil && !filepath.IsAbs(spelled) && !strings.HasPrefix(spelled+"/", "builtin/") &&
			!slices.Contains(flag.Annotations[PathAnnotation], strings.ToLower(spelled)):
			spelled = filepath.Join(folder, spelled)
		}
		if err == nil {
			err = describe(flag, flag.Value.Set(spelled))
		}
		if err != nil && item.Line != value.Line {
			return fmt.Errorf("line %d: %w", item.Line, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

// describe replaces the errors of Go's parsers with what was expected.
func describe(flag *pflag.Flag, err error) error {
	expected, known := map[string]string{
		"int": "a whole number", "int64": "a whole number", "uint64": "a whole number from 0 up",
		"float64": "a number such as 2.5", "bool": "true or false", "duration": "a duration such as 250ms, 2s or 24h",
	}[flag.Value.Type()]
	if err != nil && known {
		return errors.New("expected " + expected)
	}
	return err
}
