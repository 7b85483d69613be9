// The page is whole without this script, which adds the choice of device and precision, details
// on hover, and sorting. It only ever moves text and elements; it builds no markup.
"use strict";

function offerChoice() {
  const views = [...document.querySelectorAll(".view")];
  const device = document.getElementById("device");
  const precision = document.getElementById("precision");
  if (!device) return;

  function show() {
    const own = views.filter((view) => view.dataset.device === device.value);
    const shown = own.find((view) => view.dataset.precision === precision.value) || own[0];
    for (const option of precision.options)
      option.disabled = !own.some((view) => view.dataset.precision === option.value);
    precision.value = shown.dataset.precision;
    for (const view of views) view.hidden = view !== shown;
  }
  device.addEventListener("change", show);
  precision.addEventListener("change", show);
  device.closest("nav").hidden = false;
  show();
}

function offerDetails() {
  const tip = document.getElementById("tip");
  const gap = 14;
  document.addEventListener("pointermove", (event) => {
    const shape = event.target;
    // The browser's own slow tooltip would follow ours, so a title moves into an attribute.
    const title = shape.firstElementChild;
    if (title instanceof SVGTitleElement) {
      shape.dataset.details = title.textContent;
      title.remove();
    }
    tip.hidden = !shape.dataset?.details;
    if (tip.hidden) return;
    tip.textContent = shape.dataset.details;
    const left = Math.min(event.clientX + gap, innerWidth - tip.offsetWidth - gap);
    const below = event.clientY + gap + tip.offsetHeight < innerHeight;
    tip.style.left = `${Math.max(left, 0)}px`;
    tip.style.top = `${below ? event.clientY + gap : event.clientY - gap - tip.offsetHeight}px`;
  });
}

function compareCells(a, b) {
  if (a.classList.contains("number")) return (a.dataset.value ?? -1) - (b.dataset.value ?? -1);
  return a.textContent.localeCompare(b.textContent, "en", { numeric: true });
}

function sortBy(heading) {
  const body = heading.closest("table").tBodies[0];
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  const cell = (row) => row.cells[heading.cellIndex];
  for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  body.append(...[...body.rows].sort((a, b) => sign * compareCells(cell(a), cell(b))));
}

offerChoice();
offerDetails();
for (const heading of document.querySelectorAll(".sortable th"))
  heading.addEventListener("click", () => sortBy(heading));
