// The live figures, models, experiment and rejects.

import { followExposure } from "./exposure.js";
import { rowTitle } from "./games.js";
import { $, ago, bar, call, count, el, fill, percent, signed, sleep, span, table, whole } from "./page.js";
import { followPlayer } from "./player.js";

const series = { rate: [], lag: [], latency: [] };
let previous;

const stalledAfter = 3000; // milliseconds without an answer
const demoIntro = "This is Foldin, a game recommender, with simulated players at play: you are a newcomer, and your lobby changes as you click games or ignore them.";

// plot adds a point to a chart of the last 60.
function plot(name, value) {
  const values = series[name] = [...series[name].slice(-59), value];
  if (values.length < 2) return;
  const top = 1.25 * Math.max(...values, 1);
  const points = values.map((v, i) => `${100 * i / (values.length - 1)},${29 - 28 * v / top}`).join(" ");
  const [area, line] = $(`${name}-chart`).children;
  line.setAttribute("points", points);
  area.setAttribute("points", `0,30 ${points} 100,30`);
}

function showFigures(status) {
  const { counts, latency } = status;
  if (previous) {
    const rate = Math.max(0, 1000 * (counts.events - previous.counts.events) / (new Date(status.at) - new Date(previous.at)));
    fill($("rate"), whole(rate));
    plot("rate", rate);
  }
  fill($("counted"), `${whole(counts.events)} counted, ${count(counts.duplicates, "repeat")}`);

  fill($("lag"), status.topic ? [whole(status.lag), el("small", status.lag === 1 ? " record" : " records")] : "–");
  fill($("lag-note"), status.topic ? `${count(status.partitions.length, "partition")}, ${count(status.consumers, "consumer")}` : "This server does not consume");
  if (status.topic) plot("lag", status.lag);

  const bound = millis => millis < 1000 ? `${millis} ms` : span(millis / 1000);
  fill($("latency"), latency ? [el("small", "≤ "), bound(latency.p50_ms)] : "–");
  fill($("latency-note"), latency ? `99% within ${bound(latency.p99_ms)}` : "No recent events on this server");
  if (latency) plot("latency", latency.p50_ms);

  const [own, popular] = [counts.hits, counts.popular_hits].map(hits => hits / counts.first_plays);
  const most = Math.max(own, popular) || 1;
  fill($("hits"), counts.first_plays ? percent(own) : "–");
  fill($("hits-note"), counts.first_plays ? `of ${count(counts.first_plays, "first play")} were listed` : "No first plays yet");
  fill($("hit-bars"), counts.first_plays > 0 && [
    el("span", "Served"), bar(own / most), el("b", percent(own)),
    el("span", "Popular"), bar(popular / most, "popular"), el("b", percent(popular))]);
}

function showModels(status) {
  const models = status.models.toReversed();
  const best = Math.max(...models.flatMap(m => Object.values(m.info.scores ?? {}))) || 1;
  const score = (name, value, kind) => value === undefined ? [] : [el("span", name), bar(value / best, kind), el("b", value.toFixed(3))];
  fill($("models"), models.length === 0 ? el("p.empty", "No model yet. Run ", el("code", "retrain"), ".") :
    table(["Model", "Trained", "Held-out NDCG@10"], models.map(({ version, settings, info, staged }) => [
      [el("b", settings.model), version === status.model && el("span.pill.good", "serving"), staged === true && el("span.pill", "staged"), el("small", version)],
      [ago(info.trained_at), el("small", count(info.players, "player"))],
      info.scores ? el("div.bars", score("Model", info.scores.candidate), score("Popular", info.scores.popular, "popular")) : el("small", "not scored"),
    ])));
}

function showRejects({ counts, rejects, records_hidden }) {
  const reasons = Object.entries(counts.rejected);
  fill($("rejects"), reasons.length === 0 ? el("p.empty", "None. Every event could be read.") : [
    el("p.reasons", reasons.map(([reason, n]) => el("span.pill.warn", `${reason} · ${whole(n)}`))),
    table(["When", "Why", "Record"], rejects.map(r => [
      [ago(r.timestamp), el("small", `partition ${r.partition}, offset ${r.offset}`)], r.detail,
      records_hidden ? el("small", "Hidden") : el("code.record", r.record)])),
    records_hidden && el("p.quiet", "A record may name a player, so only the admin token shows it. foldin status prints it too.")]);
}

function showExperiment(report) {
  const cell = ({ estimate, difference, significant }, scale, unit, gapUnit) => {
    if (!estimate) return "Too few players";
    const fixed = x => (scale * x).toFixed(1), gap = x => signed(scale * x, 1);
    return [el("b", fixed(estimate.value) + unit), el("small", `${fixed(estimate.low)} to ${fixed(estimate.high)}${unit}`),
      difference && [el(significant ? `small.${difference.value > 0 ? "good" : "bad"}` : "small", el("b", `${gap(difference.value)} ${gapUnit}`), ` against ${report.baseline}`),
        el("small", `${gap(difference.low)} to ${gap(difference.high)}`)]];
  };
  const rowNames = [...new Set(report.arms.flatMap(arm => (arm.rows ?? []).map(row => row.row)))];
  const rowCell = (arm, name) => {
    const row = arm.rows?.find(({ row }) => row === name);
    return row ? [el("b", percent(row.hits / row.impressions)), el("small", `${whole(row.hits)} of ${whole(row.impressions)}`)] : "–";
  };
  $("compare").hidden = false;
  fill($("baseline"), report.arms.map(arm => new Option(arm.name, arm.name)));
  $("baseline").value = report.baseline;
  fill($("experiment"),
    el("p.quiet", el("b", report.name), report.stopped ? ` stopped ${ago(report.stopped)}.` : ` started ${ago(report.started)}.`, " Under each figure is its 95% interval, by player."),
    table(["Arm", "Hit rate", "Return rate", "Play time"], report.arms.map(arm => [
      [el("b", arm.name), el("small", count(arm.players, "player"))],
      cell(arm.hit_rate, 100, "%", "points"), cell(arm.return_rate, 100, "%", "points"), cell(arm.minutes, 1, " min", "min")])),
    el("ul.findings", report.findings.map(finding => el("li", finding))),
    rowNames.length > 0 && table(["Hit rate by row", ...report.arms.map(arm => arm.name)],
      rowNames.map(name => [rowTitle(name), ...report.arms.map(arm => rowCell(arm, name))])));
}

function showHealth(kind, text, problems) {
  $("health").className = `pill ${kind}`;
  fill($("health"), text);
  fill($("problems"), problems.map(problem => el("li", problem)));
}

function showTrouble(state, why) {
  $("main").classList.add("stale");
  showHealth("bad", state, [previous ? `${why} The figures below are from ${new Date(previous.at).toLocaleTimeString()}.` : why]);
}

// followStatus warns of a stall long before its call gives up, as a large namespace's may take that long.
async function followStatus() {
  let status;
  const stall = setTimeout(() => showTrouble("No answer", "The server does not answer: it is stalled, or is waiting for Redis or Kafka."), stalledAfter);
  try {
    status = await call("status");
  } catch (error) {
    const locked = error.code === "unauthorized";
    $("login").hidden = !locked;
    $("main").hidden ||= locked;
    if (locked) showHealth("bad", "Locked", sessionStorage.getItem("foldin-token") ? ["That is not the token."] : []);
    else showTrouble("No data", error.message);
    return;
  } finally {
    clearTimeout(stall);
  }
  if (status.demo) fill($("intro"), demoIntro);
  $("login").hidden = true;
  $("main").hidden = false;
  $("main").classList.remove("stale");
  showHealth(status.healthy ? "good" : "warn", status.healthy ? "Healthy" : count(status.problems.length, "problem"),
    [...status.problems, ...status.warnings.map(warning => `Warning: ${warning}`)]);
  fill($("where"), `${status.namespace} · ${count(status.players, "player")} · ${count(status.games, "game")}`);
  if (status.at !== previous?.at) showFigures(status);
  showModels(status);
  showRejects(status);
  if (!status.experiment) fill($("experiment"), el("p.empty", "None yet. Start one with ", el("code", "foldin experiment start"), "."));
  previous = status;
}

// A report reads every player, so a stopped experiment is asked for once.
let reported, baseline;
async function followExperiment() {
  const experiment = previous?.experiment;
  if (!experiment?.arms.some(arm => arm.name === baseline)) baseline = undefined;
  const asked = baseline, state = JSON.stringify([experiment, asked]);
  if (!experiment || experiment.stopped && state === reported) return;
  try {
    const report = await call("experiment", asked && { baseline: asked });
    if (asked !== baseline) return;
    showExperiment(report);
    reported = state;
  } catch (error) {
    fill($("experiment"), el("p.empty", error.message));
  }
}

$("baseline").addEventListener("change", ({ target }) => {
  baseline = target.value;
  followExperiment();
});

// repeat rests while the tab is hidden.
async function repeat(millis, follow) {
  for (;; await sleep(millis)) {
    if (!document.hidden) await follow();
  }
}

$("login").addEventListener("submit", event => {
  event.preventDefault();
  sessionStorage.setItem("foldin-token", $("token").value);
  followStatus();
});

await followStatus();
repeat(1000, followStatus);
repeat(3000, followExperiment);
repeat(2000, () => $("main").hidden || followExposure());
repeat(1000, () => $("main").hidden || followPlayer(previous));
