package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/enstest/enstest/internal/testkit"
)

func TestDatesAsPeopleAndDatabasesSpellThem(t *testing.T) {
	for _, spelled := range []string{"2027-01-31t09:30:00z", " 2027-01-31 11:30:00+02", "2027-01-31 09:30", "2027-01-31 04:30:00 -0500", "Sun, 31 Jan 2027 09:30:00 GMT"} {
		testkit.Equal(t, testkit.Must(Date(spelled)).UTC(), time.Date(2027, 1, 31, 9, 30, 0, 0, time.UTC))
	}
	_, err := Date("01/02/2027")
	testkit.Fails(t, err, "is not a date")
}

func TestDurations(t *testing.T) {
	testkit.Equal(t, testkit.Must(Duration("1.5 Minutes")), 90*time.Second)
	_, err := Duration("-1s")
	testkit.Fails(t, err, "is not a duration")
}

func TestFilesAreReadAsTextOrRefusedByLine(t *testing.T) {
	read := func(content string) (string, error) {
		path := filepath.Join(t.TempDir(), "file")
		testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
		data, err := ReadFile(path, 16)
		return UnixLines(data), err
	}
	for _, content := range []string{"\ufeffé\r\n", "\xff\xfe\xe9\x00\r\x00"} {
		testkit.Equal(t, testkit.Must(read(content)), "é\n")
	}
	for content, want := range map[string]string{"a\n\xe9": "file:2: this is not UTF-8", strings.Repeat("a", 17): "larger than the limit"} {
		_, err := read(content)
		testkit.Fails(t, err, want)
	}
}

func TestAnUnknownKeyNamesTheNearest(t *testing.T) {
	var target struct {
		Count int `json:"count"`
	}
	testkit.Fails(t, DecodeJSON([]byte(`{"cuont":1}`), &target), `did you mean "count"`)
	testkit.Fails(t, DecodeJSON([]byte(`{"count":"1"}`), &target), "count cannot be this string")
}

func FuzzDateAndDuration(f *testing.F) {
	for _, seed := range []string{"2027-01-04T09:30:00Z", "4 Jan 2027", "1h30m", "2 seconds"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, spelled string) {
		if date, err := Date(spelled); err == nil {
			if again, err := Date(date.UTC().Format(time.RFC3339Nano)); err == nil && !again.Equal(date) {
				t.Errorf("%q is %v, and then %v", spelled, date, again)
			}
		}
		if length, err := Duration(spelled); err == nil && (length < 0 || testkit.Must(Duration(length.String())) != length) {
			t.Errorf("%q is %v", spelled, length)
		}
	})
}

func TestInputOfSeveralPartsIsReadWholeUpToItsLimit(t *testing.T) {
	const limit = 2 << 20
	for _, size := range []int{0, 1 << 20, 1<<20 + 1, limit} {
		text := strings.Repeat("abcdefg", limit)[:size]
		testkit.Equal(t, string(testkit.Must(Read(strings.NewReader(text), limit))) == text, true)
	}
	_, err := Read(strings.NewReader(strings.Repeat("a", limit+1)), limit)
	testkit.Fails(t, err, "limit of 2 MiB")
}
