// The player look-up, and in the demo the visitor who plays by clicking.

import { listCards, lobbyRows, replaceCards } from "./cards.js";
import { edition, followEdition, games, idOf, isOwnRow, matching, nameOf, rowTitle, rulesInWords } from "./games.js";
import { $, bar, call, count, el, fill, sleep, span, whole } from "./page.js";

const shortList = 8;
const click = { rounds: 20, seconds: 900 };
const ignoredVisits = 5;
const visitorKey = "foldin-visitor";

let status, player, visitor, expanded = false;
let asked; // the game of "why not this game?"
let shown; // the player and the lobby on the page
let drawn; // all that is on the page as text, to tell when nothing has changed
let latest = 0; // the number of the newest look-up: older answers are dropped
let acting = false; // a key that is held down must not play again and again

// What copying an id from a sheet or a chat tends to add.
const unpadded = text => text.replace(/^[\s\p{Cf}]+|[\s\p{Cf}]+$/gu, "");

function showGames(lobby, list) {
  const nothing = tag => el(`${tag}.empty`, list.source === "suppressed" ? "This player is suppressed, and is shown nothing." : "No game can be offered.");
  const rows = lobbyRows(lobby, list), cards = listCards(list, expanded ? undefined : shortList), slide = shown?.player === player;
  replaceCards($("lobby"), rows.length > 0 ? rows : [nothing("p")], slide);
  replaceCards($("list"), cards.length > 0 ? cards : [nothing("li")], slide);
  $("more").hidden = list.games.length <= shortList;
  fill($("more"), expanded ? "Show fewer" : `Show all ${list.games.length}`);
  shown = { player, lobby };
}

function showHistory({ history, suppressed }) {
  const most = history.reduce((longest, p) => Math.max(longest, p.seconds), 0), listed = history.slice(0, 200);
  fill($("history"),
    listed.map(p => el("li", el("bdi", nameOf(p.game_id)), el("span.quiet", span(p.seconds)), bar(p.seconds / most))),
    history.length > listed.length && el("li.quiet", `and ${count(history.length - listed.length, "more game")}`),
    history.length === 0 && el("li.quiet", suppressed ? "Withheld while suppressed." : "Nothing played yet."));
}

function showVerdict(verdict) {
  $("verdict").hidden = !verdict;
  if (!verdict) return;
  const where = verdict.row ? ["is in the row ", el("bdi", rowTitle(verdict.row))] : "is not in the lobby";
  fill($("verdict"), el("b", el("bdi", nameOf(verdict.game_id)), " ", where, ". "), verdict.message);
}

function describe(facts) {
  if (player === visitor) return "Click a game to play it for 15 minutes. That sends a real Kafka event, and your lobby follows.";
  if (facts.suppressed) return facts.suppressed_until ? `Suppressed until ${new Date(facts.suppressed_until).toLocaleString()}.` : "Suppressed, with no end.";
  if (!facts.known) return "No player has exactly this id: check its letter case and leading zeros. This is what a newcomer would get.";
  return `${count(facts.history.length, "game")} played.${facts.erased_at ? " Earlier history was erased." : ""} Click a game to see why it is here.`;
}

async function show() {
  const number = ++latest, player_id = player;
  try {
    const [facts, lobby, list, verdict] = await Promise.all([
      call("player", { player_id }), call("lobby", { player_id }), call("recommendations", { player_id, explain: true }),
      asked && call("why", { player_id, game_id: asked }).catch(error => ({ game_id: asked, message: error.message }))]);
    const text = JSON.stringify([facts, lobby, { ...list, updated_at: null }, verdict, expanded, edition]);
    if (number !== latest || text === drawn) return;
    drawn = text;
    fill($("player-title"), player === visitor ? "Try it as " : "Player ", el("bdi", player));
    fill($("player-note"), describe(facts));
    fill($("tags"), el(list.source === "personal" ? "span.pill.good" : "span.pill", list.source),
      facts.market && el("span.pill", facts.market), list.arm && el("span.pill", `arm ${list.arm}`));
    $("player").hidden = false;
    $("visitor-tools").hidden = $("ignore").hidden = player !== visitor;
    showHistory(facts);
    showVerdict(verdict);
    showGames(lobby, list);
  } catch (error) {
    if (number !== latest) return;
    drawn = undefined;
    $("player").hidden = true;
    fill($("player-title"), "Player ", el("bdi", player));
    fill($("player-note"), error.message);
  }
}

function choose(id) {
  player = id;
  $("sent").hidden = true;
  return show();
}

// lookUp drops the padding around an id, unless some player's id really has it.
async function lookUp(typed) {
  const bare = unpadded(typed) || typed;
  const exact = bare !== typed && await call("player", { player_id: typed }).then(facts => facts.known, () => false);
  await choose(exact ? typed : bare);
}

// act does something as the visitor. It gives a sentence on what happened, and any event that it sent.
async function act(something) {
  if (acting) return;
  acting = true;
  const player_id = visitor;
  const [words, event] = await something(player_id).catch(error => [error.message]);
  fill($("took"), words);
  fill($("event"), event && JSON.stringify(event));
  $("sent").hidden = player !== player_id;
  acting = false;
  await show();
}

const play = game_id => act(async player_id => {
  const rounds = async () => (await call("player", { player_id })).history.find(p => p.game_id === game_id)?.rounds ?? 0;
  const before = await rounds(), start = performance.now();
  const { event } = await call("demo/play", null, { player_id, game_id, ...click });
  while (await rounds() === before) {
    if (performance.now() - start > 15_000) throw new Error("The event was sent, and has not been counted yet.");
    await sleep(5);
  }
  return [`Sent to Kafka, and seen counted after ${whole(performance.now() - start)} ms:`, event];
});

// ignore sends the impressions that a lobby would, had the visitor seen its top row several times and played nothing.
const ignore = () => act(async player_id => {
  const row = shown.lobby.rows.find(row => row.games.length > 0 && !isOwnRow(row.name));
  if (!row) return ["There is no row to ignore."];
  for (let visit = 0; visit < ignoredVisits; visit++) await call("impressions", null, { player_id, row: row.name, shown: row.games.slice(0, 200) });
  const after = (await call("lobby", { player_id })).rows.find(({ name }) => name === row.name)?.games ?? [];
  const gone = row.games.filter(id => !after.includes(id));
  return [`You saw “${rowTitle(row.name)}” ${ignoredVisits} times and played nothing, so ${count(gone.length, "game")} made way. They come back within days.`];
});

// newVisitor draws again if the id lands in an experiment's popular control, whose list is not personal.
async function newVisitor() {
  const controls = (status.experiment?.arms ?? []).filter(arm => arm.model === "popular").map(arm => arm.name);
  let id;
  for (let draws = 0; draws < 20; draws++) {
    id = `visitor-${Math.random().toString(36).slice(2, 8)}`;
    if (!controls.includes((await call("recommendations", { player_id: id, k: 1 })).arm)) break;
  }
  sessionStorage.setItem(visitorKey, id);
  await choose(visitor = id);
}

function showEdition() {
  const sentences = rulesInWords();
  $("rules-part").hidden = sentences.length === 0;
  fill($("rules"), sentences.map(([name, sentence]) => el("li", el("b", el("bdi", name)), " ", sentence)));
  if (!status.demo) return;
  const chosen = $("any-game").value, open = [...games.values()].filter(game => game.enabled && !game.markets && !game.same_as);
  fill($("any-game"), new Option("Any other game…", ""), open.map(game => new Option(nameOf(game.game_id), game.game_id)));
  $("any-game").value = chosen;
}

function showFailure(error) {
  drawn = undefined;
  fill($("player-note"), error.message);
}

// followPlayer keeps the look-up current.
export async function followPlayer(current) {
  status = current;
  $("new-visitor").hidden = !status.demo;
  try {
    if (await followEdition(status)) showEdition();
    if (status.demo) visitor ??= sessionStorage.getItem(visitorKey) ?? undefined;
    if ((player ??= visitor) !== undefined) await show();
    else if (status.demo) await newVisitor();
  } catch (error) {
    showFailure(error);
  }
}

function ask(id) {
  asked = id;
  return show();
}

const onSubmit = (id, handle) => $(id).addEventListener("submit", event => {
  event.preventDefault();
  handle();
});

onSubmit("lookup", () => lookUp($("player-id").value));
onSubmit("why", () => ask(idOf(unpadded($("why-game").value))));
onSubmit("visitor-tools", () => play($("any-game").value));
$("why-game").addEventListener("input", ({ target }) =>
  fill($("game-names"), matching(unpadded(target.value), 20).map(game => new Option("", nameOf(game.game_id)))));
$("new-visitor").addEventListener("click", () => newVisitor().catch(showFailure));
$("ignore").addEventListener("click", ignore);
$("more").addEventListener("click", () => {
  expanded = !expanded;
  show();
});
$("views").addEventListener("click", async ({ target }) => {
  const id = target.closest("li[data-game]")?.dataset.game;
  if (id === undefined) return;
  if (player === visitor) return play(id);
  $("why-game").value = nameOf(id);
  await ask(id);
  $("verdict").scrollIntoView({ block: "nearest" });
});
for (const button of $("view").children) {
  button.addEventListener("click", () => {
    for (const other of $("view").children) {
      other.ariaPressed = other === button;
      $(other.dataset.view).hidden = other !== button;
    }
  });
}
