# Eight rows with every kind of rule, for the simulator's catalogue.
version: 1
rows:
  - {name: continue_playing}
  - {name: for_you}
  - {name: because_you_played}
  - {name: tables, category: [blackjack, roulette, baccarat]}
  - {name: red_owl, provider: red owl}
  - {name: calm, tag: calm}
  - {name: trending}
  - {name: new}
pins:
  - {name: launch, game: PINNED, place: 2, rows: [list, for_you]}
boosts:
  - {name: jackpots, category: jackpots, factor: 2}
caps:
  - {name: variety, per: provider, most: 2}
