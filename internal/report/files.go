package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/enstest/enstest/internal/input"
)

var formats = map[string]func(io.Writer, Run) error{"junit": writeJUnit, "cucumber": writeCucumber, "html": writeHTML}

// Formats are the names that a report can be asked for by.
func Formats() []string { return slices.Sorted(maps.Keys(formats)) }

// File is a report to be written.
type File struct {
	path  string
	write func(io.Writer, Run) error
}

// Files reads targets such as "junit:out.xml", and a path for the history record, which may be empty.
// It makes sure now, before a long run, that each can be written, and would overwrite no other and no input.
func Files(targets []string, record string, inputs ...string) ([]File, error) {
	var files []File
	for _, target := range targets {
		format, path, _ := strings.Cut(target, ":")
		write, known := formats[strings.ToLower(format)]
		if path == "" {
			return nil, fmt.Errorf("--report %q must be FORMAT:FILE, such as junit:report.xml", target)
		} else if !known {
			return nil, input.Unknown("report format", format, Formats())
		}
		files = append(files, File{path, write})
	}
	if record != "" {
		files = append(files, File{record, writeRecord})
	}
	for _, file := range files {
		if err := CheckWritable(file.path); err != nil {
			return nil, err
		} else if slices.ContainsFunc(inputs, func(other string) bool { return sameFile(other, file.path) }) {
			return nil, fmt.Errorf("%s is an input or another report of this run, and would be overwritten", file.path)
		}
		inputs = append(inputs, file.path)
	}
	return files, nil
}

// sameFile also knows two names of a file that is not there yet. A device, such as /dev/stdout, can take any number.
func sameFile(a, b string) bool {
	first, absent := os.Stat(a)
	second, _ := os.Stat(b)
	if absent == nil {
		return first.Mode().IsRegular() && os.SameFile(first, second)
	}
	folder, _ := os.Stat(filepath.Dir(a)) // SameFile takes what could not be read for different
	other, _ := os.Stat(filepath.Dir(b))
	return filepath.Base(a) == filepath.Base(b) && os.SameFile(folder, other)
}

// CheckWritable makes the path's folder, and leaves the file as it is.
func CheckWritable(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	_, absent := os.Lstat(path)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	if err := file.Close(); err != nil || absent == nil {
		return err
	}
	return os.Remove(path)
}

// Write writes the report.
func (f File) Write(run Run) error {
	file, err := os.Create(f.path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	return errors.Join(f.write(out, run), out.Flush(), file.Close())
}
