package folder

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"unitguard/internal/digest"
)

const format = 5

var (
	errForeign    = errors.New("holds no review; `unitguard plan` writes one into a new or empty folder")
	errUnfinished = errors.New("holds no finished plan; run `unitguard plan` with that folder")
	errLater      = errors.New("was written by a later unitguard; use that one, or plan into another folder")
	errDamaged    = errors.New("has a damaged review.json; run `unitguard plan` with that folder")
)

// sealed has a checksum of its own text, taken while that field was empty.
type sealed struct {
	Checksum string
	*Review
}

// Encode returns the text of review.json.
func Encode(r *Review) ([]byte, error) {
	text, err := json.MarshalIndent(sealed{Review: r}, "", "  ")
	if err != nil {
		return nil, err
	}
	text = bytes.Replace(text, []byte(`""`), fmt.Appendf(nil, "%q", checksum(text)), 1)
	return append(text, '\n'), nil
}

// checksum is blind to line ends, which a transfer may change.
func checksum(text []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, text) // it has been written or read as JSON
	return digest.Short(compact.Bytes())
}

// Decode reads review.json in any format that was released.
func Decode(text []byte) (*Review, error) {
	file := sealed{Review: &Review{}}
	err := json.Unmarshal(text, &file)
	r := file.Review
	switch {
	case r.Format > format:
		return nil, errLater
	case err != nil && looksOurs(text):
		return nil, errDamaged
	case err != nil || r.Format < 1 || r.Digests == nil:
		return nil, errForeign
	case slices.Contains(r.Units, nil):
		return nil, errDamaged
	}
	if r.Format >= 3 || file.Checksum != "" {
		unsealed := bytes.Replace(text, fmt.Appendf(nil, "%q", file.Checksum), []byte(`""`), 1)
		if checksum(unsealed) != file.Checksum {
			return nil, errDamaged
		}
	}
	if r.Format < format {
		if err := migrate(r, text); err != nil {
			return nil, errDamaged
		}
	}
	if !isSound(r) {
		return nil, errDamaged
	}
	return r, nil
}

// looksOurs knows a record by its first fields, so that one which was cut short can still be replaced.
func looksOurs(text []byte) bool {
	start := text[:min(len(text), 128)]
	return bytes.Contains(start, []byte(`"Format": `)) && bytes.Contains(start, []byte(`"Teardown": `))
}

func isSound(r *Review) bool {
	seen := map[string]bool{}
	for _, u := range r.Units {
		if seen[u.Path] || !filepath.IsLocal(u.Path) || u.Removed != (u.Base != "") {
			return false
		}
		seen[u.Path] = true
		switch u.Status {
		case Ready, Applying:
			if u.Changes == nil || r.Digests[u.Path] == "" {
				return false
			}
		case Unchanged, Waiting, Failed, Applied, ApplyFailed:
		default:
			return false
		}
	}
	return true
}
