package input

import (
	"bytes"
	"fmt"
)

// ExplainYAML adds to a parser's error what most likely caused it.
func ExplainYAML(err error, content []byte) error {
	if before, _, found := bytes.Cut(content, []byte("\u00a0")); found {
		return fmt.Errorf("%w (line %d has a no-break space, as text pasted from a web page may)", err, 1+bytes.Count(before, []byte("\n")))
	}
	return fmt.Errorf("%w (indent with spaces, and quote a value that begins with @, # or ` or has a colon)", err)
}
