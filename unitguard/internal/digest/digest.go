// Package digest makes every digest that unitguard compares or stores.
package digest

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
)

// Of returns the whole SHA-256.
func Of(text []byte) string { return fmt.Sprintf("%x", sha256.Sum256(text)) }

// Short returns half of that, which is enough for a page.
func Short[T string | []byte](text T) string { return Of([]byte(text))[:32] }

// Slow is for a secret whose digest may be seen. Each guess then takes as long as one at a stored password.
func Slow(salt, text string, rounds int) string {
	key, _ := pbkdf2.Key(sha256.New, text, []byte(salt), rounds, 16) // that length is allowed
	return fmt.Sprintf("%x", key)
}

// OfFile is Of for a file of any size.
func OfFile(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return fmt.Sprintf("%x", sum.Sum(nil)), errors.Join(err, file.Close())
}
