package main

import (
	"database/sql"
	"flag"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const upgradeDir = "testdata/upgrade"

var writeRelease = flag.String("write-release", "", "write the upgrade fixtures of this release: see "+upgradeDir+"/write.sh")

// installation is a database and a queue of one test's own.
type installation struct {
	dataDir string
	db      *sql.DB
	// databaseFlags suit every command, queueFlags migrate and serve, and serveFlags serve alone.
	databaseFlags, queueFlags, serveFlags []string
	// save writes all that is stored into a fixture's folder, and restore reads it into a new installation.
	save, restore func(folder string)
}

func TestUpgradeOpensADataDirWhole(t *testing.T) {
	t.Parallel()
	testUpgrade(t, "sqlite", func(t *testing.T) *installation {
		dir := t.TempDir()
		db, err := sql.Open("sqlite", filepath.Join(dir, "pintuan.db")+"?_pragma=busy_timeout(10000)")
		noError(t, err)
		t.Cleanup(func() { db.Close() })
		return &installation{
			dataDir: dir, db: db, databaseFlags: []string{"--data-dir", dir},
			save: func(folder string) {
				noError(t, db.Close())
				noError(t, os.CopyFS(filepath.Join(folder, "data-dir"), os.DirFS(dir)))
			},
			restore: func(folder string) { noError(t, os.CopyFS(dir, os.DirFS(filepath.Join(folder, "data-dir")))) },
		}
	})
}

// testUpgrade carries on from what each release has stored, and expects the answers that the release itself went on to give.
func testUpgrade(t *testing.T, setup string, install func(*testing.T) *installation) {
	if *writeRelease != "" {
		writeFixture(t, filepath.Join(upgradeDir, *writeRelease, setup), install)
	}
	folders, _ := filepath.Glob(filepath.Join(upgradeDir, "*", setup))
	if len(folders) == 0 {
		t.Fatalf("%s has no fixture of %s", upgradeDir, setup)
	}
	for _, folder := range folders {
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) {
			got, want := carryOn(t, folder, install(t)), loadJSON[[]exchange](t, filepath.Join(folder, "answers.json"))
			if len(got) != len(want) {
				t.Fatalf("the script has %d answers, and the fixture %d: run write.sh", len(got), len(want))
			}
			for i := range want {
				if got[i].Status != want[i].Status || !covers(treeOf(t, got[i].Answer), treeOf(t, want[i].Answer)) {
					noError(t, want[i].Answer.Compact())
					t.Errorf("%s\n got %d %s\nwant %d %s", want[i].Step, got[i].Status, got[i].Answer, want[i].Status, want[i].Answer)
				}
			}
		})
	}
}

func writeFixture(t *testing.T, folder string, install func(*testing.T) *installation) {
	noError(t, os.MkdirAll(folder, 0o755))
	old := install(t)
	runScript(t, old, "before.txt", "refused")
	old.save(folder)
	saveJSON(t, filepath.Join(folder, "answers.json"), carryOn(t, folder, install(t)))
}

func carryOn(t *testing.T, folder string, upgraded *installation) []exchange {
	upgraded.restore(folder)
	moved := moveTimesToNow(t, upgraded.db)
	answers := runScript(t, upgraded, "after.txt", "")
	for i := range answers {
		answers[i].Answer = moved.undo(answers[i].Answer)
	}
	return answers
}

// covers reports whether got has all that want has. A release may add fields, and reword a problem's detail.
func covers(got, want any) bool {
	switch want := want.(type) {
	case map[string]any:
		fields, is := got.(map[string]any)
		for name, value := range want {
			is = is && (name == "detail" || covers(fields[name], value))
		}
		return is
	case []any:
		items, is := got.([]any)
		is = is && len(items) == len(want)
		for i := range want {
			is = is && covers(items[i], want[i])
		}
		return is
	default:
		return reflect.DeepEqual(got, want)
	}
}

func treeOf(t *testing.T, text jsontext.Value) (tree any) {
	noError(t, json.Unmarshal(text, &tree))
	return tree
}

func loadJSON[T any](t *testing.T, path string) (value T) {
	text, err := os.ReadFile(path)
	noError(t, err)
	noError(t, json.Unmarshal(text, &value))
	return value
}

// saveJSON gives each item a line.
func saveJSON[T any](t *testing.T, path string, items []T) {
	text, separator := []byte("["), "\n"
	for _, item := range items {
		line, err := json.Marshal(item, json.Deterministic(true))
		noError(t, err)
		text, separator = append(append(text, separator...), line...), ",\n"
	}
	noError(t, os.WriteFile(path, append(text, "\n]\n"...), 0o644))
}

func noError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
