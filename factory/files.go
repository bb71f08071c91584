package factory

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Files lists what [Load] reads for path: the file itself, or the .yaml, .yml and
// .json files at any depth of the folder. It passes over hidden files, editors' own
// files, JSON Schemas, and folders whose names start with an underscore.
func Files(path string) ([]string, error) {
	if path == "" {
		return nil, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the config: %w", err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var files []string
	// The separator makes the walk follow path itself if it is a link.
	root := filepath.Clean(path) + string(filepath.Separator)
	err = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("cannot read the config: %w", err)
		case entry.IsDir() && file != root && (isHidden(entry.Name()) || entry.Name()[0] == '_'):
			return filepath.SkipDir
		case !entry.IsDir() && isConfig(entry.Name()):
			files = append(files, file)
		}
		return nil
	})
	return files, err
}

func isHidden(name string) bool { return strings.IndexAny(name, ".#~") == 0 }

func isConfig(name string) bool {
	name = strings.ToLower(name)
	extension := filepath.Ext(name)
	return !isHidden(name) && !strings.HasSuffix("."+name, ".schema.json") &&
		(extension == ".yaml" || extension == ".yml" || extension == ".json")
}

// readFile reads no more than it takes to tell that a file is past the limit.
func readFile(path string, limit int64) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, limit+1))
}
