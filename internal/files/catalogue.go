package files

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"foldin/internal/plays"
)

const (
	maxNameBytes = 1024
	maxMarkets   = 1000
	maxSpeed     = 24 * 3600 // seconds per round
)

// CatalogueFile is what a catalogue file says about its games.
type CatalogueFile struct {
	games   map[string]*change
	ignored []string
}

// change is one row: a game's details, and which of them the row gives.
type change struct {
	plays.Game
	given [fieldCount]bool

	// Its markets, or its blocked markets, are written as a list with nothing in it, such as [].
	emptyMarketList, emptyBlockedList bool
}

// ReadCatalogue reads a catalogue file. The path "-" is standard input.
// A game may be listed again only with the same details.
func ReadCatalogue(path string, o Options) (*CatalogueFile, error) {
	t, err := openTable(path, catalogueSchema, o)
	if err != nil {
		return nil, err
	}
	defer t.close()
	f := &CatalogueFile{games: map[string]*change{}}
	r := t.newRow()
	if err := r.each(f.add); err != nil {
		return nil, err
	}
	f.ignored = slices.Sorted(slices.Values(r.unbound()))
	if slices.ContainsFunc(f.ignored, func(name string) bool { return headingKey(name) == headingKey(playerID.String()) }) {
		return nil, fmt.Errorf("%s has a %s column, so it is a history and not a catalogue", t.name, playerID)
	}
	if err := t.checkSelection(r.count, r.unselected); err != nil {
		return nil, err
	}
	return f, nil
}

// Len is the number of games in the file.
func (f *CatalogueFile) Len() int { return len(f.games) }

// HasMarkets reports whether the file says where any game may be offered.
func (f *CatalogueFile) HasMarkets() bool { return f.gives(markets) }

// gives reports whether any row has the field.
func (f *CatalogueFile) gives(detail field) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(f.games)), func(c *change) bool { return c.given[detail] })
}

var likeMarkets = regexp.MustCompile(`market|countr|jurisdiction|region|territor|provinc|location|states?($|code|id)|licen[cs]|` +
	`^geos?($|block|restr|code)|^restrict|availab(ility|lein)|^(allowed|offered|blocked|banned|excluded)`)

var likeBlocked = regexp.MustCompile(`restrict|blocked|banned|excluded|exclusion|prohibit|forbid|disallow|denied|(black|block|deny)list|geoblock`)

// CheckMarkets refuses a file that gives no markets, or no blocked markets, and has a column
// that may hold them, because its games would be offered where they must not be. Whatever serves
// lists from a catalogue file must call it, unless the user has said to ignore other columns.
func (f *CatalogueFile) CheckMarkets() error {
	if like := f.LikeMarkets(); len(like) > 0 && !f.HasMarkets() {
		return fmt.Errorf("the file has %q and no markets column, so its new games would be offered everywhere. "+
			"If a column lists where each game is allowed, call it markets, or give import games --column markets=NAME. "+
			"If it lists where it is blocked, do the same with blocked_markets. If it does neither, add --ignore-other-columns", like)
	}
	if like := f.unreadLike(likeBlocked, "agerestrict"); len(like) > 0 && !f.gives(blockedMarkets) {
		return fmt.Errorf("the file has %q and no blocked_markets column, so its new games would be blocked nowhere. "+
			"If a column lists where each game is blocked, call it blocked_markets, or give import games --column blocked_markets=NAME. "+
			"If none does, add --ignore-other-columns", like)
	}
	return nil
}

// LikeMarkets returns the headings that were not read, and may say where games are offered.
func (f *CatalogueFile) LikeMarkets() []string { return f.unreadLike(likeMarkets, "marketing") }

// unreadLike returns the headings that were not read and match a pattern, other than by a harmless word.
func (f *CatalogueFile) unreadLike(pattern *regexp.Regexp, harmless string) []string {
	return slices.DeleteFunc(slices.Clone(f.ignored), func(name string) bool {
		return !pattern.MatchString(strings.ReplaceAll(headingKey(name), harmless, ""))
	})
}

// Ignored returns the headings or keys that were not read, so that a
// misspelt one can be pointed out.
func (f *CatalogueFile) Ignored() []string { return f.ignored }

// Apply returns a copy of old with the file's games added or changed. Only
// columns that the file has overwrite. An empty cell clears its detail, except
// that an empty enabled changes nothing, as it must not bring a game back, and
// an empty released only brings a date to come forward to now.
func (f *CatalogueFile) Apply(old plays.Catalogue) plays.Catalogue {
	c := make(plays.Catalogue, max(len(old), len(f.games)))
	maps.Copy(c, old)
	now := time.Now().Unix()
	for id, to := range f.games {
		g := c[id]
		g.Unlisted = false
		overwrite(&g.Name, to.Name, to.given[gameName])
		overwrite(&g.Category, to.Category, to.given[category])
		overwrite(&g.Provider, to.Provider, to.given[provider])
		overwrite(&g.Tags, to.Tags, to.given[tags])
		overwrite(&g.SameAs, to.SameAs, to.given[sameAs])
		overwrite(&g.Family, to.Family, to.given[family])
		overwrite(&g.Speed, to.Speed, to.given[speed])
		overwrite(&g.Markets, to.Markets, to.given[markets])
		overwrite(&g.BlockedMarkets, to.BlockedMarkets, to.given[blockedMarkets])
		overwrite(&g.Disabled, to.Disabled || g.Pulled, to.given[enabled])
		overwrite(&g.Released, cmp.Or(to.Released, min(g.Released, now)), to.given[released])
		c[id] = g
	}
	return c
}

func overwrite[T any](old *T, value T, given bool) {
	if given {
		*old = value
	}
}

var sumRow = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum|average):?$`)

func (f *CatalogueFile) add(r *row) error {
	id, err := r.gameID()
	if err != nil {
		return err
	}
	c, err := r.change()
	if err != nil {
		return err
	}
	if c.SameAs == id { // an export gives the main id in the main game's row too
		c.SameAs = ""
	}
	switch earlier := f.games[id]; {
	case c.Name == "" && c.Category == "" && c.Speed > 0 && sumRow.MatchString(id):
		return r.failField(gameID, errors.New("looks like a sum of the rows above; remove the row, or give the game a name"))
	case earlier != nil && !reflect.DeepEqual(earlier, c):
		return r.failField(gameID, errors.New("is listed above with other details; keep one row for each game"))
	case earlier == nil && len(f.games) == plays.MaxGames:
		return r.fail(errTooManyGames)
	}
	f.games[id] = c
	return nil
}

func (r *row) change() (c *change, err error) {
	c = &change{Name: strings.Clone(strings.TrimSpace(r.cell(gameName)))}
	for _, f := range catalogueSchema.optional {
		c.given[f] = r.has(f)
	}
	if !utf8.ValidString(c.Name) {
		return nil, r.failText(gameName, errors.New("is not UTF-8 text"))
	}
	if len(c.Name) > maxNameBytes {
		return nil, r.failField(gameName, fmt.Errorf("is longer than %d bytes", maxNameBytes))
	}
	if c.Category, err = r.label(category, plays.Category); err != nil {
		return nil, err
	}
	if c.Provider, err = r.label(provider, plays.Provider); err != nil {
		return nil, err
	}
	if c.SameAs, err = r.label(sameAs, plays.GameID); err != nil {
		return nil, err
	}
	if c.Family, err = r.label(family, plays.Category); err != nil {
		return nil, err
	}
	if c.Tags, err = r.tags(); err != nil {
		return nil, err
	}
	if r.optional(speed) != "" {
		if c.Speed, err = r.amount(speed, maxSpeed); err != nil {
			return nil, err
		}
	}
	if c.Markets, err = r.markets(markets); err != nil {
		return nil, err
	}
	if c.BlockedMarkets, err = r.markets(blockedMarkets); err != nil {
		return nil, err
	}
	c.emptyMarketList, c.emptyBlockedList = r.isEmptyList(markets, c.Markets), r.isEmptyList(blockedMarkets, c.BlockedMarkets)
	var on bool
	if on, c.given[enabled], err = r.flag(enabled); err != nil {
		return nil, err
	}
	c.Disabled = c.given[enabled] && !on
	if cell := r.optional(released); cell != "" {
		if c.Released, err = r.dates.parse(cell); err == nil && isNumeral(cell) && c.Released != 0 && c.Released < 1e8 {
			err = errNotDate // a year or the like, and not a moment in the early 1970s
		}
		if err != nil {
			return nil, r.failField(released, err)
		}
	}
	return c, nil
}

// marketCodes is short codes with spaces between, such as NJ PA or US-NJ US-PA.
var marketCodes = regexp.MustCompile(`^((\pL{2}(-\w+)?|[A-Z]{3})(\s+|$))+$`)

// markets reads a list in which a space also separates codes, but not the words of a name.
func (r *row) markets(f field) ([]string, error) {
	cell := r.cell(f)
	if saysNone(cell) {
		if f == blockedMarkets {
			return nil, nil
		}
		return nil, r.failField(f, errors.New("could mean every market or none; leave the cell empty for every market, or set enabled to false"))
	}
	if cell != "NA" { // Namibia
		cell = r.optional(f)
	}
	if !utf8.ValidString(cell) {
		return nil, r.failText(f, errors.New("is not UTF-8 text"))
	}
	var items []string
	for _, item := range splitList(cell) {
		switch words := strings.Fields(item); {
		case f == blockedMarkets && (item == "*" || strings.EqualFold(item, "all")):
			return nil, r.failField(f, errors.New("would be read as a market of that name; to offer the game nowhere, set enabled to false"))
		case item == "*" || strings.EqualFold(item, "all"):
			return nil, r.failField(f, errors.New("would be read as a market of that name; for every market, leave the cell empty"))
		case len(words) > 1 && marketCodes.MatchString(item):
			items = append(items, words...)
		case len(words) > 1 && !strings.ContainsAny(cell, listSeparators):
			return nil, r.failField(f, errors.New("could be one market or several; put | after each market"))
		default:
			items = append(items, item)
		}
	}
	return r.nameSet(f, items, plays.Market, maxMarkets)
}

func saysNone(cell string) bool {
	return slices.Contains([]string{"none", "nan", "-"}, strings.ToLower(cell))
}

// isEmptyList reports whether f, which was read as items, has only a list's punctuation.
func (r *row) isEmptyList(f field, items []string) bool {
	return len(items) == 0 && strings.TrimSpace(r.optional(f)) != "" && !saysNone(r.cell(f))
}

// tags reads a list that is written as markets are, but a space never separates two.
func (r *row) tags() ([]string, error) {
	cell := r.optional(tags)
	if !utf8.ValidString(cell) {
		return nil, r.failText(tags, errors.New("is not UTF-8 text"))
	}
	return r.nameSet(tags, splitList(cell), plays.Tag, plays.MaxTags)
}

const listSeparators = ",;|/\r\n"

// splitList cuts a list at any of listSeparators, and drops the brackets and
// quotes that Python and PostgreSQL print around its items.
func splitList(cell string) []string {
	items := strings.FieldsFunc(cell, func(c rune) bool { return strings.ContainsRune(listSeparators, c) })
	for i, item := range items {
		items[i] = strings.TrimFunc(item, func(c rune) bool { return unicode.IsSpace(c) || strings.ContainsRune(`[]{}"'`, c) })
	}
	return items
}

// nameSet returns f's items in their one spelling, sorted and each once. The caller may keep them.
func (r *row) nameSet(f field, items []string, spell func(string) string, most int) (set []string, err error) {
	for _, item := range items {
		name := spell(item)
		if name == "" {
			continue
		}
		if err := plays.CheckID(name); err != nil {
			return nil, r.failField(f, fmt.Errorf("has a %s that %w", strings.TrimSuffix(f.String(), "s"), err))
		}
		set = append(set, strings.Clone(name))
	}
	slices.Sort(set)
	if set = slices.Compact(set); len(set) > most {
		return nil, r.failField(f, fmt.Errorf("has more than %d %s", most, f))
	}
	return set, nil
}

// WriteCatalogue writes c as CSV, in order of id. It is for catalogues that
// Foldin has made, and does not guard text against spreadsheets.
func WriteCatalogue(w io.Writer, c plays.Catalogue) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, joinFields(catalogueSchema.fields(), ","))
	for _, id := range slices.Sorted(maps.Keys(c)) {
		g := c[id]
		var pace, launch string
		if g.Speed > 0 {
			pace = strconv.FormatFloat(g.Speed, 'f', -1, 64)
		}
		if g.Released != 0 {
			launch = strings.TrimSuffix(time.Unix(g.Released, 0).UTC().Format(time.RFC3339), "T00:00:00Z")
		}
		var line []byte
		for _, cell := range []string{id, g.Name, g.Category, pace, strings.Join(g.Markets, "|"), strconv.FormatBool(!g.Disabled), launch, g.Provider, strings.Join(g.Tags, "|"), strings.Join(g.BlockedMarkets, "|"), g.SameAs, g.Family} {
			line = append(appendCell(line, cell), ',')
		}
		fmt.Fprintf(out, "%s\n", line[:len(line)-1])
	}
	return out.Flush()
}
