package main

import (
	"encoding/base64"
	"fmt"
	"html"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"unitguard/internal/review/pages"
	"unitguard/internal/review/secrets"
)

// callerSecrets is what the caller has passed for Terragrunt and the engines.
type callerSecrets struct {
	// settings each have the form NAME=VALUE.
	settings []string
	secrets.Set
}

var assignment = regexp.MustCompile(`^([A-Za-z_]\w*) *= *(.*)$`)

// readSecrets takes one variable from each line. It returns a value even with an error.
func readSecrets(lines, gitToken, server string) (*callerSecrets, error) {
	s := &callerSecrets{}
	for i, line := range strings.Split(lines, "\n") {
		line = strings.TrimSpace(line)
		switch match := assignment.FindStringSubmatch(line); {
		case match != nil:
			s.settings = append(s.settings, match[1]+"="+match[2])
			s.protect(match[2])
		case line != "" && !strings.HasPrefix(line, "#"):
			return s, fmt.Errorf("line %d of the secret with this job's variables is not of the form NAME=VALUE", i+1)
		}
	}
	if token := strings.TrimSpace(gitToken); token != "" {
		s.addGitToken(token, server)
	}
	return s, nil
}

func (s *callerSecrets) protect(value string) {
	inCode := strings.TrimSuffix(strings.TrimPrefix(pages.Code(value), "<code>"), "</code>")
	s.Add([]any{value, html.EscapeString(value), inCode})
	if s.Finds(value) { // a shorter one would hide ordinary words
		mask(value)
	}
}

// addGitToken configures git through its environment, so that the token is in no file and no URL.
func (s *callerSecrets) addGitToken(token, server string) {
	login := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + token))
	s.protect(token)
	s.protect(login)
	_, host, _ := strings.Cut(server, "://")
	count, _ := strconv.Atoi(os.Getenv("GIT_CONFIG_COUNT")) // a runner may have settings of its own
	for _, setting := range [][2]string{
		{"http." + server + "/.extraHeader", "Authorization: Basic " + login},
		{"url." + server + "/.insteadOf", "git@" + host + ":"},
		{"url." + server + "/.insteadOf", "ssh://git@" + host + "/"},
	} {
		s.settings = append(s.settings, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, setting[0]),
			fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, setting[1]))
		count++
	}
	s.settings = append(s.settings, fmt.Sprint("GIT_CONFIG_COUNT=", count))
}

// environment is that of a program which runs the caller's code. It lacks the job's own token.
func (s *callerSecrets) environment() []string {
	inherited := slices.DeleteFunc(os.Environ(), func(setting string) bool {
		return strings.HasPrefix(setting, "PIPELINE_") || strings.HasPrefix(setting, tokenVariable+"=")
	})
	return append(inherited, s.settings...)
}
