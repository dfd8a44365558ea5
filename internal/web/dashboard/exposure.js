// What lobbies have shown: each row's hit rate, and how the places are spread over games and providers.

import { edition, isOwnRow, nameOf, rowTitle } from "./games.js";
import { $, bar, call, count, el, fill, percent, whole } from "./page.js";

const mostNamed = 8;

// spread draws the shares of the most shown, and that of all the others together.
function spread(all, name, things) {
  const sum = some => some.reduce((total, { places }) => total + places, 0);
  const named = all.slice(0, mostNamed), others = all.slice(mostNamed), total = sum(all);
  return [el("div.bars.named", named.flatMap(one => [el("bdi", name(one)), bar(one.places / all[0].places), el("b", percent(one.places / total))])),
    others.length > 0 && el("p.quiet", `${count(others.length, `other ${things}`)}: ${percent(sum(others) / total)}`)];
}

function showExposure({ days, rows, games, providers, catalogue_games }) {
  $("exposure").hidden = games.length === 0;
  $("no-exposure").hidden = games.length > 0;
  if (games.length === 0) return;
  const best = Math.max(...rows.map(row => row.hit_rate)) || 1;
  fill($("row-rates"),
    el("p.quiet", `How often a sight of the row led to a first play, in the last ${count(days, "day")}.`),
    el("div.bars.named", rows.filter(row => !isOwnRow(row.row)).toSorted((a, b) => b.hit_rate - a.hit_rate).flatMap(row => [
      el("span", el("bdi", rowTitle(row.row)), el("small", `${whole(row.hits)} of ${whole(row.impressions)}`)), bar(row.hit_rate / best), el("b", percent(row.hit_rate))])));
  const known = Math.max(catalogue_games, games.length), top = Math.ceil(known / 10); // some may have been disabled since
  const places = games.reduce((total, game) => total + game.places, 0);
  const topShare = games.slice(0, top).reduce((total, game) => total + game.places, 0) / places;
  fill($("game-spread"),
    el("p.quiet", `${whole(games.length)} of ${count(known, "game")} were shown. The most shown tenth took ${percent(topShare)} of the places.`),
    spread(games, game => nameOf(game.game_id), "game"));
  fill($("provider-spread"), el("p.quiet", `Shares of the ${count(places, "place")} that lobbies have shown.`),
    spread(providers, ({ provider }) => provider || "No provider", "provider"));
}

export async function followExposure() {
  if (edition === undefined) return; // the games have no names yet
  try {
    showExposure(await call("exposure"));
  } catch {
    // The banner at the top says what is wrong, and the last figures stay, dimmed.
  }
}
