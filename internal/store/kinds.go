package store

// A kind is the keys whose names have the same word after the namespace.
type kind struct {
	// copied says that a Copy takes these shared keys as they are. Each other kind says
	// beside its entry what becomes of it.
	copied bool

	// One of these finds the keys, unless they all expire or are overwritten.
	shared   func(k keys, name string) []string
	ofPlayer func(k keys, player string) string
	ofBucket bool
}

// kinds has every kind of key, so that a Copy leaves none behind. A test reads this
// package's source, and fails on a name that is missing here.
var kinds = map[string]kind{
	"topics":         {copied: true, shared: single},
	"progress":       {copied: true, shared: single},
	"imports":        {copied: true, shared: single},
	"games":          {copied: true, shared: single},
	"games-revision": {copied: true, shared: beside("games")},
	"first-players":  {copied: true, shared: single},
	"erasure":        {copied: true, shared: beside("first-players")},
	"damaged":        {copied: true, shared: single},
	"cool-offs":      {copied: true, shared: single},
	"control":        {copied: true, shared: single},
	"notes":          {copied: true, shared: single},
	"unsent":         {copied: true, shared: single},
	"game-markets":   {copied: true, shared: beside("games")},
	"trends":         {copied: true, shared: single},
	"trending":       {copied: true, shared: recentHours},
	"exposure":       {copied: true, shared: recentDays},

	"player":       {ofPlayer: keys.RecordKey}, // copied with the set of players
	"ledger":       {},                         // chunks, which are copied with the record that names them
	"players":      {ofBucket: true},           // shared out anew
	"bucket":       {ofBucket: true},           // split or merged
	"rejects":      {ofBucket: true},           // gathered in one bucket
	"recs":         {ofPlayer: keys.listKey},   // made again, once the copy has every decision
	"intake":       {shared: single},           // written by the caller; the copy gets an identity of its own
	"game-numbers": {shared: single},           // written by the caller, who writes each record anew for it
	"edition":      {},                         // comes last, and opens the copy
	"lead":         {},                         // leases of running processes
}

func single(k keys, name string) []string { return []string{k.key(name)} }

func beside(other string) func(keys, string) []string {
	return func(k keys, name string) []string { return []string{k.keyBeside(other, name)} }
}
