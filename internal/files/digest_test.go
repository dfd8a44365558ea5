package files

import "testing"

// Redis remembers imports by their digests. These are the first release's.
func TestDigestsStayAsReleased(t *testing.T) {
	const log = "player_id,game_id,rounds,seconds,voided,timestamp\n"
	const export = "player_id,game_id,rounds,minutes,timestamp,untimed_rounds,timed_ms"
	for _, c := range []struct{ name, text, want string }{
		{"a void with no time", log + "p,g,1,600,,1700000000\np,g,1,,true,1700000900\nq,h,2,5,,\n", "96c9658e2c9a20c4aa2111b8bac6e48b"},
		{"no rounds", log + "p,g,,600,,1700000000\np,g,,30,,1600000000\np,g,,30,true,1700000900\np,h,,0,true,5\n", "628aced38585bfba9368b161b01351e3"},
		{"all voided", log + "p,g,1,600,,1700000000\np,g,1,600,true,1700000900\n", "c6fb1b890f441727c246be939bfb20fa"},
		{"only a void", log + "p,g,3,,true,1700000000\n", "bdfc321f548bbc54eeb6d47dfa603927"},
		{"hours", "player_id,game_id,hours,visits\np,g,1.5,often\np,g,2,\nq,g,0,\n", "918e62023c960de17234c9c65a205a3e"},
		{"export", export + "\np,g,-1,-1,1700000000,-1,0\np,h,0,9,,-1,600000\n", "4456434c52f3c3d7fd277afbf3ca5871"},
		{"export with visits", export + ",first_unix,visits_unix\na,b,0,0,,,,,7\np,a,0,0,,,,,8\np,g,2,1,1700000000,,,5,9 1700000000\n", "24b96585144588a70f004163657919a6"},
		{"no play", log + "p,g,0,0,,\n", "e3b0c44298fc1c149afbf4c8996fb924"},
	} {
		got, err := ReadHistory(save(t, "history.csv", c.text), Options{})
		must(t, err)
		if got.Digest() != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got.Digest(), c.want)
		}
	}
}
