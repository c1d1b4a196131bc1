// A chart of groups. The reply's table holds the same figures for those who cannot see it.

import { html, svg } from "./dom.js";

const WIDTH = 340;
const LABEL_WIDTH = 104;
const VALUE_WIDTH = 72;
const BAR = 18;
const LINE_HEIGHT = 130;
const MARGIN = 18;

export function chart({ kind, title, points }) {
  const values = points.map((point) => point.value);
  const low = Math.min(0, ...values);
  const share = (value) => (value - low) / (Math.max(0, ...values) - low || 1);
  const [height, marks] = (kind === "line" ? line : bars)(points, share);
  const attributes = { viewBox: `0 0 ${WIDTH} ${height}`, role: "img", "aria-label": `A ${kind} chart of ${title}` };
  return html("figure", { class: kind }, html("figcaption", {}, title), svg("svg", attributes, marks));
}

const tip = (point) => svg("title", {}, `${point.label}: ${point.text}`);
const text = (x, y, anchor, words) => svg("text", { x, y, "text-anchor": anchor }, words);
const clipped = (words) => ([...words].length > 17 ? `${[...words].slice(0, 16).join("")}…` : words);

function bars(points, share) {
  const x = (value) => LABEL_WIDTH + share(value) * (WIDTH - LABEL_WIDTH - VALUE_WIDTH);
  const marks = points.map((point, place) => {
    const [left, right] = [x(0), x(point.value)].sort((a, b) => a - b);
    return svg(
      "g",
      { transform: `translate(0 ${place * BAR})` },
      tip(point),
      text(LABEL_WIDTH - 6, 12, "end", clipped(point.label)),
      svg("rect", { x: left, y: 2, width: right - left, height: BAR - 5 }),
      text(right + 4, 12, "start", point.text),
    );
  });
  return [points.length * BAR, marks];
}

// Periods without rows are missing from the groups, so points are placed by their dates.
function moment(key) {
  const [year, quarter] = key.split("-Q");
  return quarter ? Date.UTC(year, 3 * (quarter - 1)) : Date.parse(key);
}

function line(points, share) {
  const [first, last] = [points[0], points.at(-1)];
  const span = moment(last.key) - moment(first.key);
  const x = (point) => 4 + ((moment(point.key) - moment(first.key)) / span) * (WIDTH - 8);
  const y = (value) => MARGIN + (1 - share(value)) * LINE_HEIGHT;
  const peak = points.reduce((best, point) => (point.value > best.value ? point : best));
  const bottom = LINE_HEIGHT + 2 * MARGIN;
  const marks = [
    svg("line", { x1: 0, x2: WIDTH, y1: y(0), y2: y(0) }),
    svg("polyline", { points: points.map((point) => `${x(point)},${y(point.value)}`).join(" ") }),
    ...points.map((point) => svg("circle", { cx: x(point), cy: y(point.value), r: 3 }, tip(point))),
    text(x(peak), y(peak.value) - 7, x(peak) < WIDTH / 2 ? "start" : "end", peak.text),
    text(0, bottom - 4, "start", first.label),
    text(WIDTH, bottom - 4, "end", last.label),
  ];
  return [bottom, marks];
}
