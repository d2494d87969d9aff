package container

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/enstest/enstest/internal/testkit"
)

func TestTheSourceIsFoundFromAModuleThatVendors(t *testing.T) {
	root := testkit.Must(filepath.EvalSymlinks(t.TempDir()))
	testkit.Check(t, os.CopyFS(root, fstest.MapFS{
		"enstest/go.mod":                    {Data: []byte("module github.com/enstest/enstest\n")},
		"enstest/mockserver/container/c.go": {Data: []byte("package container\n")},
		"user/go.mod":                       {Data: []byte("module user\ngo 1.26\nrequire github.com/enstest/enstest v0.0.0\nreplace github.com/enstest/enstest => ../enstest\n")},
		"user/user.go":                      {Data: []byte("package user\nimport _ \"github.com/enstest/enstest/mockserver/container\"\n")},
	}))
	t.Chdir(filepath.Join(root, "user"))
	testkit.Check(t, exec.CommandContext(t.Context(), "go", "mod", "vendor").Run())
	testkit.Equal(t, testkit.Must(sourceFolder(t.Context())), filepath.Join(root, "enstest"))
}
