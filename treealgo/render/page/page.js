"use strict";
// The user's text reaches the page only as text nodes. Nodes are in preorder, so a subtree is the
// stretch from a node up to its `end`. The tree is drawn as a flat list, since it can be very deep.
const byId = (id) => document.getElementById(id);
const page = JSON.parse(byId("data").textContent);
const nodes = page.nodes;
const isFork = (number) => nodes[number].end > number + 1;

// Indents stop telling the depth at about this one, so deeper lines give it as a number.
const DEEP = 16;
// The list of leaves draws this many at first, and more as the reader comes near its end.
const LEAVES_AT_ONCE = 200;
// In a list of more lines than this, the browser lays out only those near the view.
const LONG = 500;

// Parts that the lines and the details share.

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
  const made = element("span", "chart", ...(node.line.length ? [curve(node)] : node.bars.map(bar)));
  made.ariaHidden = true; // The words beside it say as much.
  return made;
}

// Such as "Chinstrap, 98% (58 of 59)".
function result(node) {
  const answer = element("span", "answer", node.answer);
  answer.style.setProperty("--colour", node.colour);
  return element("span", "result", answer, " ", element("span", "count note", node.count));
}

function line(number, label, ...before) {
  const node = nodes[number];
  const text = element("span", "text", label, " ", result(node));
  const made = element("div", "line", ...before, text, chart(node));
  made.ariaSelected = number === chosen;
  made.onclick = () => choose(number);
  return made;
}

// The two views. Each has the `numbers` of the nodes that it shows, in order, and makes the line
// of a node when that is first drawn.

const treeView = {
  list: byId("tree"),
  numbers: [],
  lines: new Map(),

  makeLine(number) {
    const node = nodes[number];
    const label = element("span", "label", element("bdi", "", node.label));
    if (node.depth > DEEP) label.prepend(element("span", "depth note", `depth ${node.depth}`));
    const toggle = element("span", "toggle");
    const made = line(number, label, element("span", "guides"), toggle);
    Object.assign(made, { id: `node-${number}`, role: "treeitem", ariaLevel: node.depth + 1 });
    made.ariaPosInSet = node.place;
    made.ariaSetSize = number ? nodes[node.parent].branches : 1;
    made.style.setProperty("--depth", node.depth);
    toggle.onclick = () => setOpen(number, !node.open);
    made.ondblclick = (event) => event.target === toggle || setOpen(number, !node.open);
    return made;
  },

  draw() {
    this.numbers = [];
    let deepest = 1;
    for (let at = 0; at < nodes.length; at = nodes[at].open ? at + 1 : nodes[at].end) {
      this.numbers.push(at);
      deepest = Math.max(deepest, nodes[at].depth);
      if (isFork(at)) lineOf(this, at).ariaExpanded = nodes[at].open;
    }
    this.list.style.setProperty("--deepest", deepest);
    place(this, this.numbers);
  },

  reveal(number) {
    if (this.lines.get(number)?.isConnected) return;
    for (let at = nodes[number].parent; at >= 0; at = nodes[at].parent) nodes[at].open = true;
    this.draw();
  },
};

const leavesView = {
  list: byId("leaves"),
  numbers: [],
  lines: new Map(),

  makeLine(number) {
    const made = line(number, element("span", "label", element("bdi", "", nodes[number].where)));
    return Object.assign(made, { id: `leaf-${number}`, role: "option" });
  },

  draw() {
    const wanted = byId("class").value;
    const words = byId("search").value.toLowerCase().split(/\s+/);
    const matches = ({ classes, where, answer }) => {
      const text = `${where} ${answer}`.toLowerCase();
      return (!wanted || classes.includes(+wanted)) && words.every((word) => text.includes(word));
    };
    const leaves = [...nodes.keys()].filter((number) => !isFork(number));
    this.numbers = leaves.filter((number) => matches(nodes[number]));
    this.numbers.sort(orders[byId("order").selectedIndex].compare);
    const noun = leaves.length === 1 ? "leaf" : "leaves";
    byId("found").textContent = `${this.numbers.length} of ${leaves.length} ${noun}`;
    this.drawFirst(LEAVES_AT_ONCE);
    this.list.scrollTop = 0;
    pointAtChosen(this);
  },

  drawFirst(count) {
    const numbers = this.numbers.slice(0, count);
    place(this, numbers);
    numbers.forEach((number, i) => {
      Object.assign(lineOf(this, number), { ariaPosInSet: i + 1, ariaSetSize: this.numbers.length });
    });
  },

  reveal(number) {
    const needed = this.numbers.indexOf(number) + 1;
    if (needed > this.list.childElementCount) this.drawFirst(needed + LEAVES_AT_ONCE);
  },

  drawMoreIfNearEnd() {
    const { scrollHeight, scrollTop, clientHeight, childElementCount } = this.list;
    if (scrollHeight - scrollTop < 3 * clientHeight && childElementCount < this.numbers.length) {
      this.drawFirst(childElementCount + LEAVES_AT_ONCE);
    }
  },
};

const orders = [
  ...page.measures.flatMap((name, i) => {
    const rising = (a, b) => nodes[a].measures[i] - nodes[b].measures[i];
    const larger = (a, b) => nodes[b].measures[0] - nodes[a].measures[0];
    return [
      { name: `By ${name}, high to low`, compare: (a, b) => rising(b, a) || larger(a, b) },
      { name: `By ${name}, low to high`, compare: (a, b) => rising(a, b) || larger(a, b) },
    ];
  }),
  { name: "As in the tree", compare: (a, b) => a - b },
];

let view = treeView;
let chosen = 0;

function lineOf(view, number) {
  if (!view.lines.has(number)) view.lines.set(number, view.makeLine(number));
  return view.lines.get(number);
}

// Lines that stay are not moved, so that a double click survives.
function place(view, numbers) {
  const lines = new Set(numbers.map((number) => lineOf(view, number)));
  for (const each of [...view.list.children]) if (!lines.has(each)) each.remove();
  view.list.classList.toggle("long", lines.size > LONG);
  let next = view.list.firstChild;
  for (const each of lines) {
    if (each === next) next = next.nextSibling;
    else view.list.insertBefore(each, next);
  }
}

function show(wanted) {
  view = wanted;
  const isTree = view === treeView;
  byId("show-tree").ariaPressed = isTree;
  byId("show-leaves").ariaPressed = !isTree;
  byId("tree").hidden = byId("tree-tools").hidden = !isTree;
  byId("leaves").hidden = byId("leaf-tools").hidden = isTree;
  view.draw();
  revealChosen();
}

function setOpen(number, open) {
  if (isFork(number)) nodes[number].open = open;
  treeView.draw();
}

function setAll(open) {
  nodes.forEach((node, number) => (node.open = isFork(number) && (open || number === 0)));
  treeView.draw();
  choose(treeView.numbers.findLast((number) => number <= chosen));
}

// The details of the chosen node.

function paragraphs(texts, className = "") {
  return texts.map((text) => element("p", className, text));
}

function link(number, text) {
  const made = Object.assign(element("a", "", text), { href: `#node-${number}` });
  made.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault(); // In a notebook's frame, the link would load the notebook.
    goTo(number);
    treeView.list.focus();
  };
  return made;
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Frames and plain http have no clipboard object, but still obey the older command.
    const write = (event) => {
      event.clipboardData.setData("text/plain", text);
      event.preventDefault();
    };
    document.addEventListener("copy", write);
    const isCopied = document.execCommand("copy");
    document.removeEventListener("copy", write);
    return isCopied;
  }
}

function ruleParts({ rule, caveats }) {
  if (!rule) return paragraphs(["Every row starts here."]);
  const shown = Object.assign(element("p", "", rule), { id: "rule" });
  const status = Object.assign(element("span"), { role: "status" });
  const button = Object.assign(element("button", "", "Copy the rule"), { id: "copy" });
  button.onclick = async () => {
    const isCopied = await copy([rule, ...caveats.map((text) => `# ${text}`)].join("\n"));
    if (!isCopied) getSelection().selectAllChildren(shown);
    status.textContent = isCopied ? "Copied." : "The browser refused. Press Ctrl+C or ⌘C to copy.";
  };
  const notes = caveats.length ? [caveats.join(" ")] : [];
  if (/\bunseen\b/.test(rule + notes)) notes.push("An unseen value is one that training never had.");
  return [shown, ...paragraphs(notes, "note"), element("div", "actions", button, status)];
}

// A feature's name heads its rows. As a column of its own it would push the counts out of view.
function table({ header, rows, words, marked }) {
  const spanning = (cell, first) => Object.assign(cell, { colSpan: header.length - first });
  const tableRow = (tag, texts) => {
    const cells = texts.map((text, i) => {
      const isRunOn = i === texts.length - 1 && texts.length < header.length;
      if (isRunOn) return spanning(element(tag, "words note", text), i);
      return element(tag, words.includes(i) ? "words" : "", element("span", "", text));
    });
    return element("tr", "", ...cells.slice(1));
  };
  const head = element("thead", "", tableRow("th", header));
  const whole = element("table", "", element("caption", "", page.headings.table), head);
  rows.forEach((texts, i) => {
    if (texts[0]) {
      const isChosen = marked.includes(i);
      const name = element("th", "words", texts[0], isChosen ? " (chosen)" : "");
      name.scope = "rowgroup";
      whole.append(element("tbody", isChosen ? "marked" : "", element("tr", "", spanning(name, 1))));
    }
    whole.lastChild.append(tableRow("td", texts));
  });
  const scroller = element("div", "sheet", whole);
  return Object.assign(scroller, { tabIndex: 0, role: "group", ariaLabel: page.headings.table });
}

function showDetails() {
  const node = nodes[chosen];
  const { before, after, rows, routes } = node.why;
  const title = `${isFork(chosen) ? "Node" : "Leaf"} ${chosen}: ${node.label}`;
  const links = [link(chosen, "Link to this node")];
  if (chosen) links.push(" · ", link(node.parent, "Go to its parent"));
  byId("detail").replaceChildren(
    Object.assign(element("h2", "", title), { id: "chosen" }),
    element("p", "", result(node)),
    element("p", "note", ...links),
    element("h3", "", isFork(chosen) ? "Which rows come here" : "Rule"),
    ...ruleParts(node),
    element("h3", "", "Training rows"),
    chart(node),
    element("p", "", node.counts),
    element("h3", "", isFork(chosen) ? "Why this split" : "Why it is a leaf"),
    // The verdict goes above the table, which may be long.
    ...paragraphs([...after, ...before]),
    ...(rows.length ? [table(node.why)] : []),
    ...(routes.length ? [element("h3", "", "Missing values"), ...paragraphs(routes)] : []),
  );
  byId("detail").scrollTo(0, 0);
}

// Choosing a node, by a click, a key or the address.

function pointAtChosen(view) {
  const own = view.lines.get(chosen);
  if (own?.isConnected) view.list.setAttribute("aria-activedescendant", own.id);
  else view.list.removeAttribute("aria-activedescendant");
  return own;
}

function revealChosen(block = "nearest") {
  view.reveal(chosen);
  const own = pointAtChosen(view);
  if (!own?.isConnected) return;
  // In a long list, most lines have only a guessed height, so the first scroll may fall short.
  const scroll = (tries) => {
    if (own.ariaSelected !== "true") return;
    own.scrollIntoView({ block });
    if (tries) requestAnimationFrame(() => scroll(tries - 1));
  };
  scroll(view.list.classList.contains("long") ? 3 : 0);
}

function select(number) {
  for (const { lines } of [treeView, leavesView]) {
    lines.get(chosen)?.setAttribute("aria-selected", false);
    lines.get(number)?.setAttribute("aria-selected", true);
  }
  chosen = number;
  showDetails();
}

function choose(number, block) {
  select(number);
  revealChosen(block);
  try {
    history.replaceState(null, "", `#node-${number}`);
  } catch {
    // A page in a frame may have no address of its own to change.
  }
}

function goTo(number) {
  if (view !== treeView) show(treeView);
  choose(number, "center");
}

function followAddress() {
  const number = Number(/^#node-(\d+)$/.exec(location.hash)?.[1]);
  if (number < nodes.length) goTo(number);
}

function move(steps) {
  const { numbers } = view;
  const at = Math.min(Math.max(numbers.indexOf(chosen) + steps, 0), numbers.length - 1);
  if (numbers.length) choose(numbers[at]);
}

// How many lines are in view, less one to keep the reader's place.
function linesInPage() {
  const { top, bottom } = view.list.getBoundingClientRect();
  const inView = [...view.list.children].filter((each) => {
    const box = each.getBoundingClientRect();
    return box.top >= top && box.bottom <= bottom;
  });
  return Math.max(1, inView.length - 1);
}

const moves = {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  PageDown: () => move(linesInPage()),
  PageUp: () => move(-linesInPage()),
  Home: () => move(-Infinity),
  End: () => move(Infinity),
};
treeView.keys = {
  ...moves,
  ArrowRight: (node) => (node.open ? move(1) : setOpen(chosen, true)),
  ArrowLeft: (node) => (node.open ? setOpen(chosen, false) : choose(Math.max(node.parent, 0))),
  Enter: (node) => setOpen(chosen, !node.open),
  " ": (node) => setOpen(chosen, !node.open),
};
leavesView.keys = {
  ...moves,
  Enter: () => {
    goTo(chosen);
    treeView.list.focus();
  },
};

// The keys work from the start, and wherever the focus is on nothing that has a use for them.
document.onkeydown = (event) => {
  const { key, target } = event;
  if (!Object.hasOwn(view.keys, key) || event.altKey || event.ctrlKey || event.metaKey) return;
  const isPress = target.closest("button") && (key === "Enter" || key === " ");
  if (isPress || target.closest("input, select, #detail, #legend")) return;
  event.preventDefault();
  view.list.focus();
  view.keys[key](nodes[chosen]);
};
window.onhashchange = followAddress;
byId("show-tree").onclick = () => show(treeView);
byId("show-leaves").onclick = () => show(leavesView);
byId("unfold").onclick = () => setAll(true);
byId("fold").onclick = () => setAll(false);
byId("leaf-tools").oninput = () => leavesView.draw();
leavesView.list.onscroll = () => leavesView.drawMoreIfNearEnd();

for (let number = nodes.length - 1; number >= 0; number--) {
  nodes[number].end ??= number + 1;
  if (number) nodes[nodes[number].parent].end ??= nodes[number].end;
}
for (const node of nodes) {
  node.branches = 0;
  node.place = node.parent < 0 ? 1 : ++nodes[node.parent].branches;
}
for (const [colour, text] of page.legend) {
  byId("legend").append(element("span", "", coloured("swatch", colour), text));
}
byId("headings").querySelector(".result").textContent = page.headings.answer;
byId("headings").querySelector(".chart").textContent = page.headings.chart;
for (const { name } of orders) byId("order").add(new Option(name));
page.classes.forEach((text, place) => byId("class").add(new Option(text, place)));
byId("class").hidden = !page.classes.length;

select(0);
show(treeView);
followAddress();
