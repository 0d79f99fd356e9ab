package terragrunt

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

// CheckFlags returns what is wrong with the words before "--", which must all be flags of `run --all`.
func (i Invocation) CheckFlags(ctx context.Context) error {
	own, _ := i.split()
	if len(own) == 0 {
		return nil
	}
	if err := i.tryFlags(ctx); err != nil {
		return err
	}
	for _, w := range own {
		if !strings.HasPrefix(w.raw[0], "-") {
			return fmt.Errorf("%q is not a flag; give Terragrunt no command, and write a value as --flag=value", w.raw[0])
		}
	}
	return nil
}

// tryFlags lets Terragrunt judge the flags, in a folder with no unit and without those that would start anything.
func (i Invocation) tryFlags(ctx context.Context) (err error) {
	i = i.Through(os.DevNull).Without(nil, "provider-cache", "auth-provider-cmd", "iam-assume-role", "config")
	i.Env["TG_LOG_CUSTOM_FORMAT"] = "%msg"
	i.Dir, err = os.MkdirTemp("", "unitguard")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(i.Dir)) }()
	_, err = i.Output(ctx, i.All(nil, nil, []string{"version"}).Args...)
	var failure *Failure
	switch {
	case !errors.As(err, &failure):
		return err
	case i.IsTooOld(ctx):
		return ErrTooOld
	}
	return errors.New(cmp.Or(strings.TrimSpace(failure.Log), failure.Error()))
}
