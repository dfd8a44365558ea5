// A player's games as cards: the rows of their lobby, and their list with its scores.

import { games, hueOf, nameOf, rowTitle, rules } from "./games.js";
import { el, signed } from "./page.js";

// The reasons that say what has moved a game, and no part of the model's score.
const moves = {
  pin: "Pinned", boost: "Boosted", cap: "Capped", family: "Behind its family", passed_over: "Passed over", try: "Being tried",
};

const termName = ({ term, rule }) => (moves[term] ?? term) + (rule ? `: ${rule}` : "");

function card(id, place, ...lines) {
  const face = el("button.game", el("span.rank", el("span", `${place}`), el("bdi", games.get(id)?.category ?? "")), ...lines);
  face.style.setProperty("--hue", hueOf(id));
  face.title = id;
  const item = el("li", face);
  item.dataset.game = id;
  return item;
}

// reasonLines names any rule and the two played games that weigh most, and sums the rest.
function reasonLines(reasons, digits) {
  const named = [...reasons.filter(r => moves[r.term]), ...reasons.filter(r => r.game_id).slice(0, 2)];
  const rest = reasons.filter(r => !named.includes(r));
  const lines = named.map(r => [r.game_id ? nameOf(r.game_id) : termName(r), r.score]);
  const term = rest.find(r => !r.game_id && r.term !== "other")?.term;
  if (rest.length > 0) lines.push([term ? term + (rest.length > 1 ? " and more" : "") : "other games", rest.reduce((sum, r) => sum + r.score, 0)]);
  return lines.map(([why, score]) => el("span.reason", el("bdi", why), el("span", signed(score, digits))));
}

export function listCards(list, most) {
  const digits = list.scores[0] < 1 ? 3 : 2;
  return list.games.slice(0, most).map((id, i) => card(id, i + 1,
    el("span.name", el("bdi", nameOf(id)), el("span", list.scores[i].toFixed(digits))), ...reasonLines(list.reasons[i], digits)));
}

// footnote is a card's last line in a lobby. The reasons are the list's, which has the same scores.
function footnote(row, id, place, list) {
  const pin = rules.pins?.find(pin => pin.game === id && pin.place === place && (pin.rows?.includes(row.name) ?? true));
  if (pin) return el("span.moved", termName({ term: "pin", rule: pin.name }));
  const recommended = rules.rows.find(({ name }) => name === row.name)?.source === "recommended";
  const reasons = recommended && list.reasons[list.games.indexOf(id)] || [];
  if (reasons.some(r => r.term === "try")) return el("span.moved", moves.try);
  const cause = reasons.find(r => r.game_id && r.score > 0);
  return el("span.reason", el("bdi", cause ? `After ${nameOf(cause.game_id)}` : games.get(id)?.provider ?? ""));
}

// lobbyRows leaves out the empty rows, as a lobby would, and names them at the end.
export function lobbyRows(lobby, list) {
  const shown = lobby.rows.filter(row => row.games.length > 0).map(row => {
    const cards = el("ol.games", row.games.map((id, i) => card(id, i + 1, el("span.name", el("bdi", nameOf(id))), footnote(row, id, i + 1, list))));
    cards.dataset.row = row.name;
    return el("section", el("h3", el("bdi", rowTitle(row.name)), row.game_id && [" ", el("bdi", nameOf(row.game_id))]), cards);
  });
  const empty = lobby.rows.filter(row => row.games.length === 0).map(row => rowTitle(row.name));
  return shown.length === 0 ? [] : [...shown, ...empty.length > 0 ? [el("p.quiet", `Empty for now: ${empty.join(", ")}.`)] : []];
}

// replaceCards keeps the keyboard's focus in its row: on the same game, or else in the same place.
// With slide, each game moves from where it was.
export function replaceCards(node, children, slide) {
  const items = () => [...node.querySelectorAll("li[data-game]")];
  const rowOf = item => item.parentNode.dataset.row;
  const focused = items().find(item => item.contains(document.activeElement));
  const place = focused && [...focused.parentNode.children].indexOf(focused), row = focused && rowOf(focused);
  const before = new Map(items().map(item => [item.dataset.game, item.getBoundingClientRect()]));
  node.replaceChildren(...children);
  if (focused) {
    const inRow = items().filter(item => rowOf(item) === row);
    const next = inRow.find(item => item.dataset.game === focused.dataset.game) ?? inRow[place] ?? inRow.at(-1) ?? items()[0];
    next?.firstChild.focus({ preventScroll: true });
  }
  if (!slide || matchMedia("(prefers-reduced-motion: reduce)").matches) return;
  for (const [item, to] of items().map(item => [item, item.getBoundingClientRect()])) {
    const from = before.get(item.dataset.game);
    const start = from ? { transform: `translate(${from.x - to.x}px, ${from.y - to.y}px)` } : { opacity: 0, transform: "scale(.9)" };
    item.animate([start, { opacity: 1, transform: "none" }], { duration: 450, easing: "ease-out" });
  }
}
