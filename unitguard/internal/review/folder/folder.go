package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"unitguard/internal/engine"
)

// The contents of the folder.
const (
	LogFile     = "terragrunt.log"
	reviewFile  = "review.json"
	reviewPage  = "review.md"
	summaryPage = "summary.md"
	summaryFile = "summary.json"
	plansDir    = "plans"
	roundsDir   = "rounds"
	movedDir    = "moved"
	scratchDir  = ".scratch"
)

// Folder is a review on disk. While it is open, no other plan or apply can use it.
type Folder struct {
	Dir string

	lock *os.File
}

// Read returns the review in a folder, for a caller that changes nothing.
func Read(dir string) (*Review, error) {
	text, err := os.ReadFile(filepath.Join(dir, reviewFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	r, err := Decode(text)
	if errors.Is(err, errForeign) && isOurs(dir) {
		err = errDamaged
	}
	if err != nil {
		return nil, fmt.Errorf("%s %w", dir, err)
	}
	return r, nil
}

const ignoreAll = "# Saved plans hold secrets.\n*\n"

// isOurs knows a review's folder even when its record is lost.
func isOurs(dir string) bool {
	text, _ := os.ReadFile(filepath.Join(dir, ".gitignore")) // another folder need not have one
	return string(text) == ignoreAll
}

// Holds reports whether the folder has a record, in whatever condition.
func Holds(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, reviewFile))
	return err == nil
}

// Create empties the folder of an earlier review. It leaves a folder that holds anything else alone.
func Create(dir string) (*Folder, *Review, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, nil, err
	}
	f, err := lock(dir)
	if err != nil {
		return nil, nil, err
	}
	r, err := f.replace(dir)
	if err != nil {
		return nil, nil, errors.Join(err, f.lock.Close())
	}
	return f, r, nil
}

func (f *Folder) replace(name string) (*Review, error) {
	entries, err := os.ReadDir(f.Dir)
	if err != nil {
		return nil, err
	}
	entries = slices.DeleteFunc(entries, func(entry fs.DirEntry) bool { return engine.IsDraft(entry.Name()) })
	earlier, err := Read(f.Dir)
	switch {
	case len(entries) == 0, errors.Is(err, errDamaged):
		earlier = &Review{}
	case errors.Is(err, errLater):
		return nil, err
	case err != nil:
		return nil, fmt.Errorf(
			"%s holds other files; give the review a new or empty folder. To plan only the units in a folder, go there first",
			name,
		)
	}
	r := earlier.Successor()
	if err := f.Save(r); err != nil {
		return nil, err
	}
	for _, name := range []string{plansDir, "." + plansDir, roundsDir, LogFile, reviewPage, summaryPage, summaryFile} {
		if err := os.RemoveAll(f.Path(name)); err != nil {
			return nil, err
		}
	}
	return r, f.prepare()
}

// Open takes a review that was made here or in another checkout.
func Open(dir string) (*Folder, *Review, error) {
	if _, err := Read(dir); err != nil {
		return nil, nil, err
	}
	f, err := lock(dir)
	if err != nil {
		return nil, nil, err
	}
	r, err := Read(dir) // whoever held the lock may have changed it
	if err == nil && !r.Finished {
		err = fmt.Errorf("%s %w", dir, errUnfinished)
	}
	if err == nil {
		err = f.prepare()
	}
	if err != nil {
		return nil, nil, errors.Join(err, f.lock.Close())
	}
	return f, r, nil
}

func lock(dir string) (f *Folder, err error) {
	f = &Folder{}
	f.Dir, err = filepath.Abs(dir)
	if err == nil {
		f.Dir, err = filepath.EvalSymlinks(f.Dir)
	}
	if err == nil {
		f.lock, err = os.Open(dir)
	}
	if err != nil {
		return nil, err
	}
	if syscall.Flock(int(f.lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		err = fmt.Errorf("%s is in use: another plan or apply is running; wait for it", dir)
		return nil, errors.Join(err, f.lock.Close())
	}
	return f, nil
}

func (f *Folder) prepare() error {
	ignored := engine.WriteFile(f.Path(".gitignore"), []byte(ignoreAll))
	return errors.Join(ignored, os.Chmod(f.Dir, 0o700), os.RemoveAll(f.Scratch()), os.Mkdir(f.Scratch(), 0o700))
}

// Close deletes every plan that is not ready, and lets others use the folder.
func (f *Folder) Close() error { return errors.Join(os.RemoveAll(f.Scratch()), f.lock.Close()) }

// Path leads into the folder.
func (f *Folder) Path(parts ...string) string {
	return filepath.Join(append([]string{f.Dir}, parts...)...)
}

// Scratch leads into a folder that lasts until Close.
func (f *Folder) Scratch(parts ...string) string {
	return f.Path(append([]string{scratchDir}, parts...)...)
}

// KeepState saves a copy of a state that is about to be moved. A later review in this folder leaves it there.
func (f *Folder) KeepState(unit string, version engine.Version, text []byte) (path string, err error) {
	name := url.PathEscape(fmt.Sprintf("%s-%s-%d.tfstate", unit, version.Lineage, version.Serial))
	if err := os.MkdirAll(f.Path(movedDir), 0o700); err != nil {
		return "", err
	}
	return f.Path(movedDir, name), engine.WriteFile(f.Path(movedDir, name), text)
}

// Save writes the record alone.
func (f *Folder) Save(r *Review) error {
	text, err := Encode(r)
	if err != nil {
		return err
	}
	return engine.WriteFile(f.Path(reviewFile), text)
}

// Publish writes the pages of a record that has been saved, and deletes the plans that it no longer needs.
// The round's own folder keeps the page as it was before the round's first apply, and the summary as it last was.
func (f *Folder) Publish(r *Review, review, summary string) error {
	round := f.Path(roundsDir, strconv.Itoa(r.Round))
	published := publish(r)
	err := errors.Join(
		f.prune(r),
		engine.WriteJSON(f.Path(summaryFile), published),
		engine.WriteFile(f.Path(summaryPage), []byte(summary)),
		engine.WriteFile(f.Path(reviewPage), []byte(review)),
		os.MkdirAll(round, 0o700),
		engine.WriteJSON(filepath.Join(round, summaryFile), published),
	)
	if !r.RoundHasBegun() {
		err = errors.Join(err, engine.WriteFile(filepath.Join(round, reviewPage), []byte(review)))
	}
	return err
}
