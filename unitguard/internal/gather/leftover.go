package gather

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"

	"unitguard/internal/rules"
)

func (h *Hook) addLeftover(path string, proven bool, fresh string) error {
	c := &h.cache
	text, err := os.ReadFile(filepath.Join(c.root, path))
	if err != nil {
		return err
	}
	file := rules.Leftover{Path: filepath.Join(c.root, path), Proven: proven, Text: string(text)}
	inUnit, _ := filepath.Rel(c.subdir, path) // both are relative
	for _, origin := range []string{filepath.Join(fresh, path), filepath.Join(h.Facts.Dir, inUnit)} {
		if should, err := os.ReadFile(origin); err == nil {
			file.Belongs, file.Should = true, string(should)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if file.Belongs && signed([]byte(file.Should)) {
		c.now.Signed = append(c.now.Signed, path)
	}
	if file.Belongs && !signed(text) && !slices.Contains(c.before.Generated, path) {
		file.Should = file.Text // the download has just written it
	}
	h.Facts.Leftovers = append(h.Facts.Leftovers, file)
	return nil
}

// keptFiles compares the files that if_exists = "skip" leaves as an earlier run generated them.
func (h *Hook) keptFiles() error {
	if !h.look.KeepsGenerated && !h.look.Partial {
		return nil
	}
	config, err := h.second.Config()
	if err != nil {
		return err
	}
	for path, block := range config.Files() {
		text, _ := os.ReadFile(path) // one that is missing was not kept
		header, body, _ := bytes.Cut(text, []byte("\n"))
		same := bytes.Equal(hclwrite.Format(body), hclwrite.Format([]byte(block.Contents)))
		if block.IfExists == "skip" && signed(text) && !same && !exists(filepath.Join(h.Facts.Dir, path)) {
			h.Facts.Leftovers = append(h.Facts.Leftovers, rules.Leftover{
				Path: path, Proven: true, Belongs: true, Text: string(text), Should: string(header) + "\n" + block.Contents,
			})
		}
	}
	return nil
}

func signed(text []byte) bool {
	first, _, _ := bytes.Cut(text, []byte("\n"))
	return bytes.Contains(first, []byte(signature))
}
