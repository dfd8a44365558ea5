package model

// KindPopular scores a game by the share of players who have played it.
const KindPopular = "popular"

var popularKind = Kind{Name: KindPopular}
