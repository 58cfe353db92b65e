// The first view: where the time went, and what to change.

import { data, loopById } from "./data.js";
import { el, factList, link, placeLink, section, stackedBar, swatch } from "./dom.js";
import { flameGraph } from "./flame.js";
import { amount, bytes, count, percent, placeText, seconds, sourceText } from "./format.js";
import { categoryLegend, EVENT_COLUMNS, LOOP_COLUMNS } from "./lists.js";
import { table } from "./table.js";

/** @import { Finding, Maybe, Timeline, TimeSplit } from "./data.js" */

/** @param {TimeSplit} time */
function timeView(time) {
  const isSampled = time.samples !== null;
  /** @type {[name: string, colour: string, value: Maybe][]} */
  const sampled = [
    ["compiled code (CPU)", "compute", time.compiled_code],
    ["helpers (CPU)", "call", time.helpers],
  ];
  /** @type {typeof sampled} */
  const parts = [
    ...(isSampled ? sampled : []),
    ["compile", "compile", time.compile],
    ["GC", "gc", time.gc],
    ["other", "section", time.other],
  ];
  /** @param {string} colour @param {number} value */
  const figure = (colour, value) =>
    sampled.some((part) => part[1] === colour) ? seconds(value, Math.round(value * 1000)) : amount(value, time.unit);
  const legend = parts.map(([name, colour, value]) =>
    swatch(
      colour,
      `${name} `,
      el("b", "", value === null ? "?" : figure(colour, value)),
      value !== null && ` ${percent(value / time.total || 0)}`,
    ),
  );
  const samples = isSampled && el("span", "dim", `${count(time.samples)} samples, ${count(time.lost_samples)} lost`);
  return [
    el("div", "large", stackedBar(parts.map(([name, colour, value]) => [name, colour, value ?? 0]))),
    el("p", "legend", ...legend, samples),
  ];
}

/** @param {Timeline} timeline */
function timelineView({ periods, start, step, unit }) {
  /** @type {[name: string, colour: string, key: keyof periods[0]][]} */
  const tracks = [
    ["compile", "compile", "compile"],
    ["GC", "gc", "gc"],
    ["aborts", "abort", "aborts"],
    ["invalidations", "invalidation", "invalidations"],
  ];
  const view = el("div", "timeline");
  for (const [name, colour, key] of tracks.filter(([, , key]) => periods.some((period) => period[key] > 0))) {
    const isShare = key === "compile" || key === "gc";
    const most = Math.max(...periods.map((period) => period[key]));
    const bars = periods.map((period, index) => {
      const bar = el("i", `fill ${colour}`);
      bar.style.height = period[key] > 0 ? `max(1px, ${(period[key] / (isShare ? 1 : most)) * 100}%)` : "0";
      return Object.assign(el("span", "", bar), {
        title: `${amount(start + index * step, unit)}: ${isShare ? percent(period[key]) : period[key]}`,
      });
    });
    const track = Object.assign(el("div", isShare ? "track" : "track low", ...bars), {
      role: "img",
      ariaLabel: `${name} over time`,
    });
    view.append(el("span", "dim", name), track);
  }
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) =>
    el("span", "", amount(start + part * step * periods.length, unit)),
  );
  view.append(el("span"), el("div", "axis dim", ...ticks));
  return view;
}

/** @param {Finding} finding */
function findingView({ kind, severity, place, loop, message, details, advice, related }) {
  /** @type {[Maybe, Maybe][]} */
  const lines = related.slice(0, 4);
  if (place !== null && related[0]?.[0] !== place) lines.unshift([place, null]);
  const inLoop = new Set((loop === null ? null : loopById(loop))?.detail.lines.map(([at]) => at));
  const rows = lines.map(([at, times]) => {
    const where =
      loop !== null && at !== null && inLoop.has(at)
        ? el("span", "place", link(["loop", loop, "line", at], placeText(at)))
        : placeLink(at);
    return el(
      "div",
      "evidence",
      times !== null && el("span", "number dim", count(times)),
      where,
      el("code", "", sourceText(at)),
    );
  });
  return el(
    "article",
    `finding ${severity}`,
    el("h3", "", message, el("span", "tag", `${severity}: ${kind}`)),
    ...rows,
    details.length > 0 && el("p", "dim", details.join(" ")),
    advice !== "" && el("p", "", el("b", "", "Try: "), advice),
  );
}

export function overviewPage() {
  const { totals, time, timeline, findings, problems, notes, flames } = data;
  const facts = factList([
    [seconds(totals.seconds), data.runs.length > 1 ? `in ${data.runs.length} runs` : "run"],
    [bytes(data.runs.reduce((sum, run) => sum + run.bytes, 0)), "of log"],
    [count(totals.loops), "loops"],
    [count(totals.entries), "function entries"],
    [count(totals.bridges), "bridges"],
    [count(totals.aborts), "aborts"],
  ]);
  const problemItems = problems
    .slice(0, 50)
    .map(({ file, line, message }) => el("li", "", `${file}:${line}: ${message}`));
  const findingViews =
    findings.length > 0 ? findings.slice(0, 30).map(findingView) : [el("p", "dim", "Nothing stands out.")];
  return [
    el("h1", "", data.title),
    facts,
    time && section("Time", ...timeView(time), timeline && timelineView(timeline)),
    (data.hasCode || findings.length > 0) && section("Findings", ...findingViews),
    data.loops.length > 0 && section("Hot loops", categoryLegend(), table(data.loops, LOOP_COLUMNS, { page: 10 })),
    !data.hasCode && flames.length > 0 && section("Flame graph", flameGraph(flames[0], "down", -1)),
    !data.hasCode && section("Costs", table(data.events, EVENT_COLUMNS, { page: 20 })),
    notes.length > 0 && section("Notes", el("ul", "dim", ...notes.map((note) => el("li", "", note)))),
    problems.length > 0 && section(`Problems in the log (${problems.length})`, el("ul", "mono", ...problemItems)),
  ];
}
