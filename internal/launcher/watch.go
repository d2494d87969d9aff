package launcher

import (
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
)

// watch calls changed for each change in the folder or below it.
func watch(folder string, changed func()) (stop func() error, err error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	if err := watcher.Add(folder); err != nil {
		return nil, errors.Join(err, watcher.Close())
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		for {
			select {
			case event, open := <-watcher.Events:
				if !open {
					return
				}
				if !event.Has(fsnotify.Chmod) {
					changed()
				}
				if event.Has(fsnotify.Create) {
					watchFolders(watcher, event.Name)
				}
			case _, open := <-watcher.Errors: // an overflow only costs samples
				if !open {
					return
				}
			}
		}
	}()
	return func() error {
		err := watcher.Close()
		<-done
		return err
	}, nil
}

// watchFolders ignores errors: the client may have removed a folder again.
func watchFolders(watcher *fsnotify.Watcher, root string) {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = watcher.Add(path)
		}
		return nil
	})
}
