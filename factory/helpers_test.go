package factory_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/millrace-dev/millrace/assets"
	"github.com/millrace-dev/millrace/factory"
	"github.com/millrace-dev/millrace/materialize"
	"github.com/millrace-dev/millrace/materialize/rest"
)

// head is the first two lines of most configs here.
const head = "key_prefix: t\nclient: {base_url: \"https://api.test/\"}\n"

// parse builds a config and gives its assets by name.
func parse(t *testing.T, text string) map[string]*assets.Asset {
	t.Helper()
	all, err := factory.Parse("source.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	byName := map[string]*assets.Asset{}
	for _, asset := range all {
		byName[asset.Key.Name()] = asset
	}
	return byName
}

func jobOf(t *testing.T, asset *assets.Asset) *materialize.Job {
	t.Helper()
	if asset == nil {
		t.Fatal("no such asset")
	}
	job, err := factory.JobOf(asset)
	if err != nil {
		t.Fatal(err)
	}
	return job
}

func restOf(t *testing.T, asset *assets.Asset) materialize.REST {
	t.Helper()
	return jobOf(t, asset).Source.(materialize.REST)
}

func endpointOf(t *testing.T, asset *assets.Asset) rest.Endpoint {
	t.Helper()
	return restOf(t, asset).Endpoint
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// wantProblems checks that err is exactly these problems. Each is its place, a
// space, and words that its message holds, separated by " … ".
func wantProblems(t *testing.T, err error, wanted ...string) {
	t.Helper()
	problems, _ := errors.AsType[factory.Errors](err)
	if len(problems) != len(wanted) {
		t.Fatalf("want %d problems, got:\n%v", len(wanted), err)
	}
	for i, want := range wanted {
		place, words, _ := strings.Cut(want, " ")
		got := filepath.ToSlash(problems[i].String())
		for word := range strings.SplitSeq(words, " … ") {
			if !strings.Contains(got, place) || !strings.Contains(got, word) {
				t.Errorf("got  %s\nwant %s", got, want)
				break
			}
		}
	}
}

func folderOf(t *testing.T, files map[string]string) string {
	t.Helper()
	folder := t.TempDir()
	for name, text := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}
