// Runs at the end of a report's page, uses it as a reader would, and leaves what it saw as JSON.
"use strict";

// The corners of a piece of text on the screen, less a pixel of the font's own margin.
function corners(text) {
  const box = text.getBBox();
  const [left, right] = [box.x, box.x + box.width];
  const [top, bottom] = [box.y + 1, box.y + box.height - 1];
  const points = [[left, top], [right, top], [right, bottom], [left, bottom]];
  return points.map(([x, y]) => new DOMPoint(x, y).matrixTransform(text.getScreenCTM()));
}

function separates(a, b) {
  return a.some((from, i) => {
    const to = a[(i + 1) % a.length];
    return b.every((p) => (to.x - from.x) * (p.y - from.y) <= (to.y - from.y) * (p.x - from.x));
  });
}

function labelFaults(figure) {
  const frame = figure.getBoundingClientRect();
  const outside = (p) =>
    p.x < frame.left || p.x > frame.right || p.y < frame.top || p.y > frame.bottom;
  const labels = [...figure.querySelectorAll("text")].filter((text) => text.textContent);
  const shapes = labels.map(corners);
  const faults = [];
  shapes.forEach((shape, i) => {
    if (shape.some(outside)) faults.push(`${labels[i].textContent} is cut off`);
    for (let j = 0; j < i; j++)
      if (!separates(shape, shapes[j]) && !separates(shapes[j], shape))
        faults.push(`${labels[i].textContent} overlaps ${labels[j].textContent}`);
  });
  return faults;
}

function luminance(colour) {
  const [r, g, b] = colour.match(/[\d.]+/g).map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

// The least contrast ratio of any text against the card that it stands on.
function leastContrast(card) {
  const inks = [...document.querySelectorAll("p, td, dt, figcaption, .basis")].map(
    (element) => getComputedStyle(element).color,
  );
  for (const text of document.querySelectorAll("text:not(.inside)"))
    inks.push(getComputedStyle(text).fill);
  const ratios = [...new Set(inks)].map((ink) => (luminance(ink) + 0.05) / (card + 0.05));
  return Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)));
}

function visible(selector) {
  return [...document.querySelectorAll(selector)].filter((each) => each.getClientRects().length);
}

function choose(id, value) {
  const select = document.getElementById(id);
  select.value = value;
  select.dispatchEvent(new Event("change"));
}

function hover(shape) {
  shape?.dispatchEvent(new PointerEvent("pointermove", { bubbles: true }));
  return visible("#tip").map((tip) => tip.textContent)[0] ?? null;
}

function sortedByTime(table) {
  const heading = table?.querySelector("th:has(.measured)");
  heading?.click();
  const rows = heading ? [...table.tBodies[0].rows] : [];
  return rows.map((row) => Number(row.cells[heading.cellIndex].dataset.value ?? -1));
}

function inspectView(view) {
  choose("device", view.dataset.device);
  choose("precision", view.dataset.precision);
  return {
    precision: view.dataset.precision,
    alone: visible(".view").length === 1 && !view.hidden,
    faults: visible("svg.figure").flatMap(labelFaults),
    tip: hover(view.querySelector(".dot:has(title)")),
    sorted: sortedByTime(view.querySelector("table")),
    scrolls: document.documentElement.scrollWidth > document.documentElement.clientWidth,
  };
}

for (const details of document.querySelectorAll("details")) details.open = true;
const card = luminance(getComputedStyle(document.querySelector("section")).backgroundColor);
const seen = {
  views: [...document.querySelectorAll(".view")].map(inspectView),
  dark: card < 0.5,
  contrast: leastContrast(card),
  scripts: document.scripts.length,
  fetched: performance.getEntriesByType("resource").length,
};
document.body.textContent = `seen: ${encodeURIComponent(JSON.stringify(seen))}`;
