"use strict";
// Tool text reaches the page through textContent alone.
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const data = (id) => JSON.parse(document.getElementById(id)?.textContent ?? "null");
const compareText = new Intl.Collator("en", { numeric: true }).compare;
// What the reader chose on the way here.
const asked = () => new URLSearchParams(`${location.hash.slice(1)}&${location.search.slice(1)}`);

// A page that has no copy for each language passes the chosen one on.
function keepLanguage() {
  const language = asked().get("language");
  const suffix = new Map(data("languages")).get(language);
  if (!suffix && !document.getElementById("cases")) return;
  for (const link of all("a[data-page]")) {
    const own = link.hasAttribute("data-per-language");
    const passed = suffix && !own ? `#${new URLSearchParams({ language })}` : "";
    link.href = `${link.dataset.page}${own && suffix ? suffix : ""}.html${passed}`;
  }
  for (const link of all(".languages a")) link.ariaCurrent = link.textContent === (language || "all") ? "page" : null;
}

const shows = (name) => document.querySelector(`[data-shows=${name}]`);

// Links out of a page's text keep its language and its mode.
function keepChoices() {
  const language = new Map(data("languages")).has(shows("Language").textContent) && shows("Language").textContent;
  for (const link of all("main a[href^='cases.html#']:not(.languages a)")) {
    const choice = new URLSearchParams(link.hash.slice(1));
    if (language && !choice.has("language")) link.hash += `&${new URLSearchParams({ language })}`;
    if (shows("Mode") && !choice.has("mode")) link.hash += `&mode=${shows("Mode").textContent}`;
  }
  for (const link of all("a[data-to]")) {
    const inMenu = document.querySelector(`header [data-page=${link.dataset.to}]`);
    if (inMenu) link.href = inMenu.href + link.search;
    else link.remove();
  }
}

// Gives a function that sorts again, for a table whose rows are replaced.
function onSort(table, sort) {
  const heads = [...table.tHead.rows[0].cells];
  let last = () => {};
  heads.forEach((head, column) => {
    const button = element("button", { type: "button" });
    button.append(...head.childNodes);
    head.append(button);
    head.onclick = () => {
      const direction = head.ariaSort === "ascending" ? -1 : 1;
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.ariaSort = direction > 0 ? "ascending" : "descending";
      (last = () => sort(column, direction))();
    };
  });
  return () => last();
}

function enhance(table) {
  const body = table.tBodies[0];
  const rows = [...body.rows];
  onSort(table, (column, direction) => {
    const numeric = table.tHead.rows[0].cells[column].hasAttribute("data-v");
    rows.sort((first, second) => {
      const cells = [first.cells[column], second.cells[column]];
      if (!numeric) return direction * compareText(cells[0].textContent, cells[1].textContent);
      const [a, b] = cells.map((cell) => parseFloat(cell.dataset.v));
      return isNaN(a) - isNaN(b) || direction * (a - b); // an undefined rate is last both ways
    });
    body.append(...rows);
  });
  if (rows.length < 20) return;
  const box = element("input", { type: "search", className: "filter", placeholder: "Filter rows", ariaLabel: "Filter rows" });
  box.oninput = () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of rows) row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
  };
  table.parentNode.before(box);
}

function listCases({ words, columns, modes, mode: usualMode }) {
  const form = document.getElementById("choice");
  const table = document.getElementById("cases");
  const more = document.getElementById("more");
  const shownColumns = ["case", "run", "reason", "repeats", "lost", "is", "class", "language"];
  const rows = columns.case.map((_, n) => Object.fromEntries(Object.entries(columns).map(
    ([name, values]) => [name, name === "lost" ? values[n] : words[values[n]]])));
  const round = (number) => String(Math.round(number * 10) / 10);
  let found = [];
  let shown = 0;

  function address(item, runs, at) {
    const kept = [...asked()].filter(([name]) => ["was", "language", "mode"].includes(name));
    const subject = [...runs.map((run) => ["run", run]), ["at", at], ...kept];
    return `cases/${item.page.replace("#", `?${new URLSearchParams(subject)}#`)}`;
  }

  function draw(count) {
    shown = Math.min(count, found.length);
    table.tBodies[0].replaceChildren(...found.slice(0, shown).map((item) => {
      const row = element("tr");
      const first = row.insertCell();
      first.className = "name";
      first.append(element("a", { href: address(item, [item.run], item.at), textContent: item.case }));
      if (item.at !== item.case) first.append(element("small", { textContent: item.at }));
      for (const name of shownColumns.slice(1)) row.insertCell().textContent = name === "lost" ? round(item.lost) : item[name];
      return row;
    }));
    const lost = round(found.reduce((sum, item) => sum + item.lost, 0));
    const told = `Rows shown: ${shown} of ${found.length}. Verdicts lost in all of them: ${lost}.`;
    document.getElementById("found").textContent = found.length ? told : "No case matches.";
    more.hidden = shown === found.length;
  }

  const sortAgain = onSort(table, (column, direction) => {
    const name = shownColumns[column];
    found.sort((a, b) => direction * (name === "lost" ? a.lost - b.lost : compareText(a[name], b[name])));
    draw(shown);
  });

  function update() {
    const choice = asked();
    const mode = Object.hasOwn(modes, choice.get("mode")) ? choice.get("mode") : usualMode;
    const inMode = rows.filter((item) => item.mode === modes[mode]);
    const text = choice.get("case") || "";
    form.elements.mode.replaceChildren(...Object.keys(modes).map((name) => new Option(name, name, false, name === mode)));
    found = inMode.filter((item) => item.case === text);
    if (!found.length) found = inMode.filter((item) => item.case.toLowerCase().includes(text.toLowerCase()));
    for (const name of ["run", "language", "class", "reason"]) {
      const wanted = choice.get(name) || "";
      const values = [...new Set([wanted, ...inMode.map((item) => item[name])])].filter(Boolean).sort(compareText);
      form.elements[name].replaceChildren(new Option("any", ""), ...values.map((value) => new Option(value, value, false, value === wanted)));
      if (wanted) found = found.filter((item) => item[name] === wanted);
    }
    if (text && choice.has("open")) {
      const item = inMode.find((each) => each.case === text);
      if (item) return location.replace(address(item, choice.getAll("run"), choice.get("open") || ""));
    }
    if (form.elements.case.value !== text) form.elements.case.value = text;
    shows("Mode").textContent = mode;
    shows("Language").textContent = choice.get("language") || "all";
    for (const tab of all(".languages a")) {
      const others = [...choice].filter(([name]) => name !== "language");
      tab.hash = new URLSearchParams(tab.textContent === "all" ? others : [...others, ["language", tab.textContent]]);
    }
    keepLanguage();
    draw(200);
    sortAgain();
  }

  form.oninput = () => {
    const was = asked().getAll("was").map((run) => ["was", run]);
    location.replace(`#${new URLSearchParams([...new FormData(form), ...was].filter(([, value]) => value))}`);
  };
  form.onsubmit = (event) => event.preventDefault();
  more.onclick = () => draw(shown + 500);
  addEventListener("hashchange", update);
  update();
}

// Two runs' answers next to each other, made of copies of the rows that the page has for every run.
function sideBySide(section, spots, choice) {
  const rowsIn = (places) => {
    const rows = new Map();
    for (const row of places.flatMap((place) => all("tr[data-run]", place))) {
      rows.set(row.dataset.run, [...(rows.get(row.dataset.run) ?? []), row]);
    }
    return rows;
  };
  const [attempts, here] = [rowsIn(all(".attempts", section)), rowsIn(spots)];
  const runs = [...attempts.keys()];
  if (runs.length < 2) return;
  const verdicts = new Map(runs.map((run) => {
    const rows = (spots.length ? here : attempts).get(run) ?? [];
    return [run, rows.flatMap((row) => all(".badge", row)).map((badge) => badge.textContent).join()];
  }));
  // Of several nights, the latest one with their usual verdicts.
  const typical = (names) => {
    const alike = (run) => names.filter((other) => verdicts.get(other) === verdicts.get(run)).length;
    return names.toSorted((a, b) => alike(a) - alike(b)).at(-1);
  };
  const after = typical(choice.getAll("run")) ?? runs.at(-1);
  const others = runs.filter((run) => run !== after);
  const before = typical(choice.getAll("was"))
    ?? choice.getAll("run").find((run) => run !== after)
    ?? others.findLast((run) => verdicts.get(run) !== verdicts.get(after))
    ?? others.at(-1);

  function copy(cell, className = "") {
    const block = element("div", { className });
    block.append(...cell.cloneNode(true).childNodes);
    for (const fold of all(".steps, .finding details", block)) fold.open = true;
    return block;
  }

  function answer(run) {
    if (!attempts.has(run)) return ["This site has no answer of this run to this case."];
    const blocks = (here.get(run) ?? []).map((row) => copy(row.lastElementChild, "here"));
    if (spots.length && !blocks.length) {
      const answered = attempts.get(run).some((row) => row.dataset.status === "ok");
      blocks.push(element("div", { className: "here", textContent: answered ? "Not reported." : "No whole answer." }));
    }
    blocks.unshift(element("b", { className: "whose", textContent: run }));
    for (const row of attempts.get(run)) {
      const verdict = all("[data-title]", row).find((x) => x.dataset.title.startsWith(shows("Mode").textContent));
      const whole = copy(row.lastElementChild, "attempt");
      whole.prepend(row.querySelector("small").cloneNode(true), copy(verdict ?? row.cells[2]));
      blocks.push(whole);
    }
    return blocks;
  }

  const sides = element("div", { className: "sides" });
  for (const [name, title, run] of [["was", "Baseline", before], ["run", "Candidate", after]]) {
    const [side, body, label] = [element("div"), element("div"), element("label", { textContent: title })];
    const picker = element("select", { name });
    picker.append(...[...new Set([...runs, run])].map((each) => new Option(each, each, false, each === run)));
    picker.onchange = () => {
      body.replaceChildren(...answer(picker.value));
      const address = new URL(location);
      for (const each of all("select", sides)) address.searchParams.set(each.name, each.value);
      history.replaceState(null, "", address);
    };
    body.append(...answer(run));
    label.append(picker);
    side.append(label, body);
    sides.append(side);
  }
  (spots.at(-1)?.querySelector("table") ?? section.querySelector(".attempts").parentNode).before(sides);
}

// The case, label and runs that were clicked come first.
function openCase(section) {
  const choice = asked();
  if (choice.get("language")) shows("Language").textContent = choice.get("language");
  if (choice.get("mode")) shows("Mode").textContent = choice.get("mode");
  for (const other of all(".case")) other.hidden = other !== section;
  const matches = (name, value) => all(`[data-${name}]`, section).filter((x) => x.dataset[name] === value);
  const at = choice.get("at");
  const spots = [...new Set([...matches("at", at), ...matches("at", `${at}:?`)].map((x) => x.closest(".spot")))].filter(Boolean);
  sideBySide(section, spots, choice);
  for (const run of [...choice.getAll("was"), ...choice.getAll("run")].reverse()) {
    for (const row of matches("run", run).reverse()) {
      row.classList.add("chosen");
      row.parentNode.prepend(row);
    }
  }
  for (const spot of spots.toReversed()) {
    spot.open = true;
    spot.classList.add("chosen");
    spot.parentNode.prepend(spot);
  }
  addEventListener("load", () => scrollTo(0, 0));
}

function pickRuns(pairs) {
  const form = document.getElementById("pair");
  const find = (old, next) => pairs.find(([a, b]) => a === old && b === next);
  // Another language's page is told the pair, and opens it if it has it.
  const shown = { baseline: form.elements.baseline.value, candidate: form.elements.candidate.value };
  for (const link of all(".languages a")) link.search = new URLSearchParams(shown);
  const [before, after] = [asked().get("baseline"), asked().get("candidate")];
  const wanted = find(before, after) || find(after, before);
  if (wanted) location.replace(wanted[2]);
  else if (before) form.elements.note.value = `${before} and ${after} have no page for this language.`;
  addEventListener("pageshow", (event) => event.persisted && form.reset()); // Back shows this page's pair
  form.onsubmit = (event) => {
    event.preventDefault();
    const [old, next] = [form.elements.baseline.value, form.elements.candidate.value];
    const pair = find(old, next) || find(next, old);
    if (pair) location.href = pair[2];
    else form.elements.note.value = old === next ? "Pick two different runs." : "This pair is not on the site; see below.";
  };
}

if (matchMedia("(max-width: 800px)").matches) document.querySelector("header details").open = false;
for (const table of all("table:not(#cases, .case *)")) if (table.tHead && table.tBodies[0]) enhance(table);
for (const box of all(".scroll, .source")) if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
for (const box of all("div.scroll[tabindex]")) box.before(element("small", { textContent: "Scroll sideways for more columns." }));
// The address holds the reader's choices, so skipping the menu must not change it.
document.querySelector(".skip").onclick = (event) => {
  event.preventDefault();
  Object.assign(document.getElementById("content"), { tabIndex: -1 }).focus();
};
keepLanguage();
keepChoices();
if (data("data")) listCases(data("data"));
if (data("pairs")) pickRuns(data("pairs"));
if (document.getElementById(location.hash.slice(1))?.matches(".case")) openCase(document.getElementById(location.hash.slice(1)));
addEventListener("hashchange", () => document.querySelector(".case") && location.reload());
