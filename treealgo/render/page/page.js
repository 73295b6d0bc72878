"use strict";
// The user's text reaches the page only as text nodes. Nodes are in preorder, so a subtree is the
// stretch from a node up to its `end`. The outline is a flat list, since trees can be very deep.
const page = JSON.parse(document.getElementById("data").textContent);
const nodes = page.nodes;
const outline = document.getElementById("tree");
let chosen = 0;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  for (const child of children) made.append(child);
  return made;
}

function coloured(className, colour) {
  const made = element("span", className);
  made.style.background = colour;
  return made;
}

function bar(parts) {
  const whole = element("span", "bar");
  for (const [colour, share] of parts) {
    whole.appendChild(coloured("", colour)).style.width = `${100 * share}%`;
  }
  return whole;
}

// The area under a curve.
function curve(node) {
  const area = coloured("", node.colour);
  const points = node.line.map(([x, y]) => `${100 * x}% ${100 - 100 * y}%`);
  area.style.clipPath = `polygon(0 100%, ${points.join()}, 100% 100%)`;
  return element("span", "curve", area);
}

function chart(node) {
  return element("span", "chart", ...(node.line.length ? [curve(node)] : node.bars.map(bar)));
}

const isFork = (number) => nodes[number].end > number + 1;

function row(number) {
  const node = nodes[number];
  if (node.row) return node.row;
  const toggle = element("span", "toggle");
  const answer = element("span", "answer", node.answer);
  const label = element("span", "label", element("bdi", "", node.label), " ", answer);
  const note = element("span", "note", node.note);
  node.row = element("div", "", element("span", "guides"), toggle, label, note, chart(node));
  Object.assign(node.row, { id: `node-${number}`, role: "treeitem", ariaLevel: node.depth + 1 });
  node.row.ariaSelected = false;
  node.row.style.setProperty("--depth", node.depth);
  node.row.style.setProperty("--colour", node.colour);
  node.row.onclick = (event) => {
    if (event.target === toggle) setOpen(number, !node.open);
    choose(number);
  };
  node.row.ondblclick = (event) => event.target === toggle || setOpen(number, !node.open);
  return node.row;
}

function shown() {
  const numbers = [];
  for (let at = 0; at < nodes.length; at = nodes[at].open ? at + 1 : nodes[at].end) {
    numbers.push(at);
  }
  return numbers;
}

// Rows are made when first shown, and stay in place so that focus and double clicks survive.
function draw() {
  const numbers = shown();
  const rows = new Set(numbers.map(row));
  for (const each of [...outline.children]) if (!rows.has(each)) each.remove();
  let next = outline.firstChild;
  for (const each of rows) {
    if (each === next) next = next.nextSibling;
    else outline.insertBefore(each, next);
  }
  for (const number of numbers.filter(isFork)) row(number).ariaExpanded = nodes[number].open;
}

function setOpen(number, open) {
  if (isFork(number)) nodes[number].open = open;
  draw();
}

function setAll(open) {
  nodes.forEach((node, number) => (node.open = isFork(number) && (open || number === 0)));
  draw();
  choose(shown().findLast((number) => number <= chosen));
}

function sheet({ before, header, rows, words, marked, after }) {
  const line = (tag, texts) => {
    const cells = texts.map((text, i) => element(tag, words.includes(i) ? "words" : "", text));
    if (texts.length < header.length) {
      Object.assign(cells.at(-1), { colSpan: header.length - texts.length + 1 });
      cells.at(-1).className = "words note";
    }
    return element("tr", texts[0] ? "first" : "", ...cells);
  };
  const body = element("tbody");
  for (const texts of rows) body.append(line("td", texts));
  for (const number of marked) body.children[number].classList.add("marked");
  const table = element("table", "", element("thead", "", line("th", header)), body);
  const paragraphs = (texts) => texts.map((text) => element("p", "", text));
  // The verdict goes above the table, which may be long.
  return [...paragraphs([...before, ...after]), ...(rows.length ? [table] : [])];
}

function choose(number) {
  row(chosen).ariaSelected = false;
  row((chosen = number)).ariaSelected = true;
  outline.setAttribute("aria-activedescendant", row(number).id);
  row(number).querySelector(".label").scrollIntoView({ block: "nearest", inline: "nearest" });
  const node = nodes[number];
  document.getElementById("detail").replaceChildren(
    element("h2", "", `Node ${number}: ${node.label}`),
    element("h3", "", "Rule"),
    element("p", "rule", node.rule),
    ...node.fates.map((text) => element("p", "fate", text)),
    element("h3", "", "Training rows"),
    chart(node),
    element("p", "", node.counts),
    element("h3", "", isFork(number) ? "Why this split" : "Why it is a leaf"),
    ...sheet(node.why),
  );
}

function move(steps) {
  const numbers = shown();
  choose(numbers[Math.min(Math.max(numbers.indexOf(chosen) + steps, 0), numbers.length - 1)]);
}

const keys = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  Home: () => move(-Infinity),
  End: () => move(Infinity),
  ArrowRight: (node) => (node.open ? move(1) : setOpen(chosen, true)),
  ArrowLeft: (node) => (node.open ? setOpen(chosen, false) : choose(Math.max(node.parent, 0))),
  Enter: (node) => setOpen(chosen, !node.open),
  " ": (node) => setOpen(chosen, !node.open),
};

outline.onkeydown = (event) => {
  if (!Object.hasOwn(keys, event.key) || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  keys[event.key](nodes[chosen]);
};
document.getElementById("unfold").onclick = () => setAll(true);
document.getElementById("fold").onclick = () => setAll(false);

for (let number = nodes.length - 1; number >= 0; number--) {
  nodes[number].end ??= number + 1;
  if (number) nodes[nodes[number].parent].end ??= nodes[number].end;
}
for (const [colour, text] of page.legend) {
  document.getElementById("legend").append(element("span", "", coloured("swatch", colour), text));
}
draw();
choose(0);
