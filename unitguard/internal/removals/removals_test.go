package removals

import (
	"fmt"
	"strings"
	"testing"

	"unitguard/internal/fixture"
)

func moved(from, to string) string { return fmt.Sprintf("moved {\nfrom = %q\nto = %q\n}\n", from, to) }

func removed(from string, destroy bool) string {
	return fmt.Sprintf("removed {\nfrom = %q\ndestroy = %t\n}\n", from, destroy)
}

// outcome says what the text makes of live/db, where the only unit is live/app.
func outcome(t *testing.T, text string) string {
	dir := fixture.Dir(t, fixture.Files{".git/HEAD": "", "removed-units.hcl": text, "live/app/terragrunt.hcl": ""})
	blocks, err := Above(dir + "/live/app")
	if err == nil {
		err = blocks.Check([]string{dir + "/live/app"})
	}
	var last Block
	if err == nil {
		last, err = blocks.For(dir + "/live/db")
	}
	if err != nil {
		return err.Error()
	}
	return map[Fate]string{
		Unsaid: "unsaid." + blocks.Mistyped(dir+"/live/db"), Destroyed: "destroyed", Kept: "kept",
		Moved: "moved to " + last.Name(last.To),
	}[last.Fate]
}

func TestWhatTheBlocksSay(t *testing.T) {
	asWindowsSavesIt := "\ufeff" + strings.ReplaceAll(removed("./live/db/", true), "\n", "\r\n")
	for _, c := range [][2]string{
		{"", "unsaid."},
		{removed("live/db", true), "destroyed"},
		{asWindowsSavesIt, "destroyed"},
		{removed("live/db", false), "kept"},
		{removed("live/db", true) + removed("live/db", true), "destroyed"},
		{removed("live/d", true), "unsaid."},
		{removed("live/dv", true), "Did you mean live/db?"},
		{moved("live/db", "live/café 2"), "moved to live/café 2"},
		{moved("live/db", "live/db/main"), "moved to live/db/main"},
		{moved("eu", "us") + moved("live/db", "eu/db"), "moved to us/db"},
		{moved("live/db", "live/b") + removed("live/b", true), "destroyed"},
		{moved("live/db", "live/b") + moved("live/b", "live/db"), "circle"},
		{removed("live/db", true) + moved("live/db", "live/app"), "removed-units.hcl:1 and removed-units.hcl:5 disagree"},
		{removed("live", true), "live/app is there"},
		{removed("../live/db", true), "below this file"},
		{moved("live/db", "/db"), "below this file"},
		{`removed { from = "live/db" }`, `"destroy" is required`},
		{`move {}`, `Did you mean "moved"?`},
	} {
		if got := outcome(t, c[0]); !strings.Contains(got, c[1]) {
			t.Errorf("%s\ngives %q, want %q", c[0], got, c[1])
		}
	}
}

func TestSourcesFollowAChainBack(t *testing.T) {
	dir := fixture.Dir(t, fixture.Files{"removed-units.hcl": moved("a", "eu/b") + moved("eu", "us")})
	blocks, err := In(dir)
	fixture.Must(t, err)
	fixture.Equal(t, "us/b", strings.ReplaceAll(fmt.Sprint(blocks.Sources(dir+"/us/b")), dir+"/", ""), "[eu/b a]")
	fixture.Equal(t, "another unit", len(blocks.Sources(dir+"/user")), 0)
}

func TestAChoiceCanBePastedWhateverThePath(t *testing.T) {
	const path = `a "${b}" é`
	blocks, err := parse("/live", []byte(Choices(path)))
	fixture.Must(t, err)
	fixture.Equal(t, "the blocks", len(blocks), 3)
	for _, b := range blocks {
		fixture.Equal(t, "its path", b.From, "/live/"+path)
	}
}
