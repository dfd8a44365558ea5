// The catalogue and the rules, read again whenever the server has a new edition.

import { call } from "./page.js";

export let games = new Map(), rules = { rows: [] }, edition;
let categories = [];

// followEdition reports whether there was a new one.
export async function followEdition(status) {
  if (edition === status.edition) return false;
  const [catalogue, set] = await Promise.all([call("games"), call("rules")]);
  games = new Map(catalogue.games.map(game => [game.game_id, game]));
  categories = [...new Set(catalogue.games.map(game => game.category))].sort();
  [rules, edition] = [set, status.edition];
  return true;
}

export const nameOf = id => games.get(id)?.name || id;

// Steps of the golden angle keep any number of categories apart.
export const hueOf = id => 275 + 137.5 * Math.max(categories.indexOf(games.get(id)?.category), 0);

// rowTitle makes "For you" of for_you, unless the rules give the row a title.
export function rowTitle(name) {
  const words = name.replaceAll("_", " ");
  return rules.rows.find(row => row.name === name)?.title || words.charAt(0).toUpperCase() + words.slice(1);
}

// isOwnRow tells a row of the player's own games, which neither sink nor can have a first play.
export const isOwnRow = name => rules.rows.find(row => row.name === name)?.source === "continue_playing";

// matching returns up to most games whose id or name has the text in it.
export function matching(text, most) {
  const wanted = text.toLowerCase(), found = [];
  for (const game of games.values()) {
    if (found.length === most) break;
    if (game.game_id.toLowerCase().includes(wanted) || game.name?.toLowerCase().includes(wanted)) found.push(game);
  }
  return found;
}

// idOf takes an id, a whole name, or a part that only one game has. Anything else is taken for an id.
export function idOf(text) {
  if (games.has(text)) return text;
  const found = matching(text, Infinity), named = found.find(game => game.name?.toLowerCase() === text.toLowerCase());
  return (named ?? (found.length === 1 ? found[0] : { game_id: text })).game_id;
}

function describeMatch(rule) {
  const parts = [rule.games?.map(nameOf), rule.category, rule.provider, rule.tag].filter(Boolean);
  return parts.map(names => names.join(" or ")).join(", ") || "games";
}

function describeWhen({ rows, markets, from, until }) {
  const day = time => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return [rows && `in ${rows.map(rowTitle).join(", ")}`, markets && `for ${markets.join(", ")}`,
    from && `from ${day(from)}`, until && `until ${day(until)}`].filter(Boolean).join(", ");
}

// rulesInWords returns each pin, boost and cap as its name and a sentence.
export function rulesInWords() {
  const sentence = (rule, what) => [rule.name, `${[what, describeWhen(rule)].filter(Boolean).join(" ")}.`];
  return [
    ...(rules.pins ?? []).map(pin => sentence(pin, `pins ${nameOf(pin.game)} at place ${pin.place}`)),
    ...(rules.boosts ?? []).map(boost => sentence(boost, `${boost.factor > 1 ? "lifts" : "lowers"} ${describeMatch(boost)} by a factor of ${boost.factor}`)),
    ...(rules.caps ?? []).map(cap => sentence(cap, `allows ${cap.most} ${describeMatch(cap)}${cap.per ? ` of each ${cap.per}` : ""}`)),
  ];
}
