// The sliders and the choice of a node. Users' text is only ever copied from element to element.
"use strict";
const byId = (id) => document.getElementById(id);
const menu = byId("node");
const rows = [...byId("edges").tBodies[0].rows];
const nodes = [...document.querySelectorAll("svg .node")];
const pairs = JSON.parse(byId("pairs").textContent).map((pair, at) => ({
  ...pair,
  row: rows[at], // A doubtful pair has none.
  line: byId(`e${pair.ends.join("-")}`),
}));
const numberOf = (node) => Number(node.id.slice(1));

function least(id, spell) {
  const slider = byId(id);
  if (!slider) return 0;
  slider.ariaValueText = slider.nextElementSibling.value = spell(Number(slider.value));
  return slider.value / 100;
}

function update() {
  const chance = least("chance", (value) => `${value}%`);
  const strength = least("strength", (value) => (value / 100).toFixed(2));
  const chosen = menu.value === "" ? null : Number(menu.value);
  const near = new Set([chosen]);
  const copies = [];
  for (const pair of pairs) {
    const shown = (pair.chance ?? 1) >= chance && pair.strength >= strength;
    const touches = pair.ends.includes(chosen);
    pair.line?.classList.toggle("gone", !shown);
    pair.line?.classList.toggle("faint", chosen !== null && !touches);
    if (pair.row) pair.row.hidden = !shown;
    if (shown && touches) {
      pair.ends.forEach((end) => near.add(end));
      if (pair.row) copies.push(pair.row.cloneNode(true));
    }
  }
  for (const node of nodes) {
    node.classList.toggle("faint", chosen !== null && !near.has(numberOf(node)));
    node.ariaPressed = numberOf(node) === chosen;
  }
  byId("chosen").tBodies[0].replaceChildren(...copies);
  byId("detail").hidden = !copies.length;
  byId("count").textContent =
    `Showing ${rows.filter((row) => !row.hidden).length} of ${rows.length} edges. ` +
    (chosen === null
      ? "Choose a node to see its neighbours."
      : `${menu.selectedOptions[0].text} has ${copies.length}. Escape shows all.`);
}

function choose(value) {
  menu.value = menu.value === String(value) ? "" : value;
  update();
}

for (const node of nodes) {
  node.tabIndex = 0;
  node.role = "button";
  node.addEventListener("click", () => choose(numberOf(node)));
  node.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(numberOf(node));
  });
}
document.addEventListener("keydown", (event) => event.key === "Escape" && choose(""));
byId("controls").addEventListener("input", update);
byId("controls").hidden = false;
update();
