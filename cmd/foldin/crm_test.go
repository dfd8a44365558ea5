package main

import (
	"encoding/csv"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/redis/go-redis/v9"
	"github.com/twmb/franz-go/pkg/kgo"

	"foldin/internal/cli"
	"foldin/internal/namespace"
	"foldin/internal/store"
	"foldin/internal/stream"
	"foldin/internal/testbed"
)

const crmGames = `game_id,name,category,markets,released
slot1,=Slot,slots,,
slot2,"Slot, too",slots,,
poker1,,poker,,
poker2,,poker,,
jersey,,slots,US-NJ,
coming,,poker,US-PA,2099-01-01
`

// newMarketer has players nj0 to nj3 in US-NJ and pa0 to pa3 in US-PA, of whom the even play
// slots and the odd poker. Two more have awkward ids, and no market.
func newMarketer(t *testing.T) operator {
	o := newRegistrar(t)
	o.redis = cli.Redis{URL: os.Getenv("FOLDIN_REDIS"), Namespace: os.Getenv("FOLDIN_NAMESPACE")}
	o.run("import", "games", o.write(crmGames))
	history := "player_id,game_id,minutes,market\n007,slot2,5,\n=1+1,poker2,5,\n"
	for i := range 4 {
		history += fmt.Sprintf("nj%d,%s,10,US-NJ\npa%[1]d,%[2]s,10,US-PA\n", i, [...]string{"slot1", "poker1"}[i%2])
	}
	o.run("import", "history", o.write(history))
	return o
}

// sheet runs a command, and returns its rows under the given header.
func (o operator) sheet(header string, args ...string) [][]string {
	o.Helper()
	rows, err := csv.NewReader(strings.NewReader(o.run(args...))).ReadAll()
	if err != nil || strings.Join(rows[0], ",") != header {
		o.Fatalf("%v gives %q: %v", args, rows, err)
	}
	return rows[1:]
}

func (o operator) lists(flags ...string) [][]string {
	o.Helper()
	return o.sheet("player_id,rank,game_id,score,name,market,source", append([]string{"export", "lists"}, flags...)...)
}

func (o operator) audience(args ...string) [][]string {
	o.Helper()
	return o.sheet("player_id,score", append([]string{"audience"}, args...)...)
}

func (o operator) wantPlayers(rows [][]string, want string) {
	o.Helper()
	var players []string
	for _, row := range rows {
		players = append(players, row[0])
	}
	if got := strings.Join(slices.Compact(players), " "); got != want {
		o.Errorf("the file has the players %s, not %s", got, want)
	}
}

func (o operator) setKey(key, value string) {
	o.Helper()
	options, err := redis.ParseURL(o.redis.URL)
	if err != nil {
		o.Fatal(err)
	}
	client := redis.NewClient(options)
	defer client.Close()
	if err := client.Set(o.Context(), o.redis.Namespace+":"+key, value, 0).Err(); err != nil {
		o.Fatal(err)
	}
}

func TestExportedListsAreThoseThatPlayersSee(t *testing.T) {
	o := newOperator(t)
	o.retrain(1)
	for _, k := range []int{3, 20, 25} {
		games := map[string][]string{}
		for _, row := range o.lists("-k", strconv.Itoa(k)) {
			if games[row[0]] = append(games[row[0]], row[2]); row[1] != strconv.Itoa(len(games[row[0]])) {
				t.Fatalf("the row %q is out of order", row)
			}
		}
		var want recommendation
		o.read(&want, "recommend", o.somebody(), "-k", strconv.Itoa(k))
		if len(games) != 300 || !slices.Equal(games[want.Player], want.Games) {
			t.Errorf("with -k %d there are %d players, and %s has %v for %v", k, len(games), want.Player, games[want.Player], want.Games)
		}
	}
}

func TestCRMFilesKeepToMarketsAndLeaveOutProtectedPlayers(t *testing.T) {
	o := newMarketer(t)
	o.wantPlayers(o.lists(), "'007 '=1+1 nj0 nj1 nj2 nj3 pa0 pa1 pa2 pa3")
	o.wantPlayers(o.lists("--exact-ids"), "007 =1+1 nj0 nj1 nj2 nj3 pa0 pa1 pa2 pa3")
	o.wantPlayers(o.lists("--market", "us-pa"), "pa0 pa1 pa2 pa3")
	o.wantPlayers(o.audience("coming"), "pa1 pa3 pa0 pa2")
	o.wantPlayers(o.audience("coming", "--size", "1"), "pa1")
	o.wantPlayers(o.audience("jersey"), "nj0 nj2 nj1 nj3")
	o.wantPlayers(o.audience("slot1", "--market", "US-NJ"), "nj1 nj3")
	o.wantPlayers(o.audience("slot1", "--market", "US-NJ", "--include-played"), "nj0 nj2 nj1 nj3")

	o.run("player", "suppress", "pa1", "--for", "7d") // it ends long before the release
	o.run("player", "erase", "nj1")
	o.setKey("player:{pa2}", "damaged")
	for _, id := range []string{"pa0", "pa1", "pa2"} { // as if a backup's lists had been put back
		o.setKey("recs:{"+id+"}", `{"games":["jersey"],"scores":[1.0],"source":"personal"}`)
	}
	rows := o.lists()
	o.wantPlayers(rows, "'007 '=1+1 nj0 nj2 nj3 pa0 pa3")
	for _, row := range rows {
		if row[2] == "coming" || row[2] == "jersey" && row[5] != "US-NJ" || row[2] == "slot1" && row[4] != "'=Slot" {
			t.Errorf("there is a row %q", row)
		}
	}
	o.wantPlayers(o.audience("coming"), "pa3 pa0")

	o.run("game", "disable", "jersey")
	o.refuses("is disabled", "audience", "jersey")
	o.refuses("no game has the id", "audience", "jresey")
	o.refuses("--size is 0", "audience", "coming", "--size", "0")
	o.refuses("has no players", "export", "lists", "--namespace", testbed.UniqueName())
}

func TestCRMFilesFollowDecisionsThatRedisLacks(t *testing.T) {
	o := newMarketer(t)
	topic := stream.DefaultControlTopic(o.redis.Namespace)
	register := testbed.Client(t, os.Getenv("FOLDIN_BROKERS"), kgo.DefaultProduceTopic(topic))
	decide := func(record string) { // no consumer is there to apply it
		if err := register.ProduceSync(t.Context(), kgo.StringRecord(record)).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}
	decide(`{"action":"suppress","player_id":"pa1"}`)
	decide(`{"action":"market","player_id":"pa3","market":"US-NJ"}`)
	o.wantPlayers(o.audience("coming"), "pa0 pa2")
	decide(`{"action":"suppress","player_id":"nj0"}`)
	decide(`{"action":"disable","game_id":"poker1"}`)
	rows := o.lists()
	o.wantPlayers(rows, "'007 '=1+1 nj1 nj2 nj3 pa0 pa2 pa3")
	if slices.ContainsFunc(rows, func(row []string) bool { return row[2] == "poker1" }) {
		t.Error("a disabled game is listed")
	}
}

func TestCRMFilesAreRefusedUnlessDecisionsCanBeChecked(t *testing.T) {
	o := newMarketer(t)
	refused := func(why string, flags ...string) {
		t.Helper()
		for _, command := range [][]string{{"export", "lists"}, {"audience", "coming"}} {
			if out, err := foldin(t, append(command, flags...)...); out != "" || err == nil || !strings.Contains(err.Error(), why) {
				t.Errorf("%v %v wrote %q, and gave %v", command, flags, out, err)
			}
		}
	}
	refused("add --no-kafka", "--brokers", closedPort(t))
	o.wantPlayers(o.audience("coming", "--no-kafka"), "pa1 pa3 pa0 pa2")

	err := o.redis.With(t.Context(), func(n *namespace.Namespace) error {
		return n.Follow(t.Context(), store.Followed{Name: stream.DefaultControlTopic(n.Name()), ID: "of-another-kafka"})
	})
	if err != nil {
		t.Fatal(err)
	}
	refused("is not the one that the namespace's consumers follow")
	refused("give the Kafka settings", "--no-kafka")
}

// closedPort returns a loopback address at which nothing listens.
func closedPort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func TestAnAudienceKnowsEveryNameOfAGame(t *testing.T) {
	o := newMarketer(t)
	o.run("import", "games", o.write("game_id,same_as\nslot2,slot1\n"))
	for _, name := range []string{"slot1", "slot2"} {
		rows := o.audience(name)
		slices.SortFunc(rows, slices.Compare)
		o.wantPlayers(rows, "'=1+1 nj1 nj3 pa1 pa3")
	}
}
