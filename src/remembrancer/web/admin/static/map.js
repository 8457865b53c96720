// Panning, zooming, dragging and highlighting on the map that the server drew.

const svg = document.querySelector(".map > svg");
const box = svg.viewBox.baseVal;
const nodes = new Map([...svg.querySelectorAll(".node")].map((node) => [node.dataset.key, node]));
const edges = [...svg.querySelectorAll(".edge")];
const ends = (edge) => [edge.dataset.from, edge.dataset.to];
const spot = (node) => ({ x: Number(node.dataset.x), y: Number(node.dataset.y) });
const pointer = (event) => new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());

function zoom(factor, centre = { x: box.x + box.width / 2, y: box.y + box.height / 2 }) {
  if (box.width * factor < 150 || box.width * factor > 2400) return;
  box.x = centre.x - (centre.x - box.x) * factor;
  box.y = centre.y - (centre.y - box.y) * factor;
  box.width *= factor;
  box.height *= factor;
}

function highlight(key) {
  const near = new Set([key, ...edges.map(ends).filter((pair) => pair.includes(key)).flat()]);
  for (const edge of edges) edge.classList.toggle("dim", Boolean(key) && !ends(edge).includes(key));
  for (const [other, node] of nodes) node.classList.toggle("dim", Boolean(key) && !near.has(other));
}

function move(node, { x, y }) {
  Object.assign(node.dataset, { x, y });
  node.firstElementChild.setAttribute("transform", `translate(${x} ${y})`);
  for (const edge of edges) {
    const [from, to] = ends(edge).map((key) => spot(nodes.get(key)));
    place(edge.querySelector("line"), { x1: from.x, y1: from.y, x2: to.x, y2: to.y });
    place(edge.querySelector("text"), { x: (from.x + to.x) / 2, y: (from.y + to.y) / 2 });
  }
}

function place(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element?.setAttribute(name, value);
}

// Show it all if its labels can then be read. If not, start at the first node.
function frame() {
  const all = svg.getBBox();
  const fitting = Math.min(svg.clientWidth / (all.width + 40), svg.clientHeight / (all.height + 40));
  const scale = Math.min(Math.max(fitting, 0.78), 1.05);
  const middle = fitting < scale ? spot(nodes.values().next().value).x : all.x + all.width / 2;
  box.width = svg.clientWidth / scale;
  box.height = svg.clientHeight / scale;
  box.x = middle - box.width / 2;
  box.y = all.y + (all.height - box.height) / 2;
}
frame();

let drag = null;
let wasDragged = false;
svg.addEventListener("pointerdown", (event) => {
  drag = { node: event.target.closest(".node"), grip: pointer(event), x: event.clientX, y: event.clientY };
  wasDragged = false;
});
addEventListener("pointermove", (event) => {
  if (!drag || (!wasDragged && Math.hypot(event.clientX - drag.x, event.clientY - drag.y) < 5)) return;
  wasDragged = true;
  const now = pointer(event);
  if (drag.node) return move(drag.node, now);
  box.x += drag.grip.x - now.x;
  box.y += drag.grip.y - now.y;
});
for (const name of ["pointerup", "pointercancel"]) addEventListener(name, () => (drag = null));
svg.addEventListener("click", (event) => wasDragged && event.detail && event.preventDefault());
svg.addEventListener("dragstart", (event) => event.preventDefault());
svg.addEventListener("wheel", (event) => {
  // A pinch on a touchpad arrives with Ctrl. A plain wheel still scrolls the page.
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  zoom(event.deltaY > 0 ? 1.08 : 1 / 1.08, pointer(event));
}, { passive: false });

for (const button of document.querySelectorAll("[data-zoom]")) {
  button.addEventListener("click", () => zoom(Number(button.dataset.zoom)));
}
for (const [key, node] of nodes) {
  for (const name of ["pointerenter", "focus"]) node.addEventListener(name, () => highlight(key));
  for (const name of ["pointerleave", "blur"]) node.addEventListener(name, () => highlight(null));
}
