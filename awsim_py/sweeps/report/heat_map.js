// Two parameters against each other. A cell shows the worst of the variants that it holds.

const MOST_BANDS = 24;
const NOTHING = { name: "(nothing)", of: () => "" };
const VERDICTS = { name: "verdict" };
const SHADES = [[232, 244, 238], [250, 214, 130], [192, 52, 29]]; // from the best to the worst

function shade(badness) {
  const step = Math.min(Math.floor(badness * 2), 1);
  const [from, to] = SHADES.slice(step);
  const mixed = from.map((value, index) => value + (to[index] - value) * (badness * 2 - step));
  return `background: rgb(${mixed.join(" ")}); color: ${badness > 0.8 ? "#fff" : "inherit"}`;
}

// A band for each value or, as with values drawn at random, for each of twelve equal ranges.
function bandsOf(column, among) {
  const values = distinct(column, among).sort(compare);
  if (values.length <= MOST_BANDS || !values.every(isNumeric)) {
    const numbers = new Map(values.map((value, index) => [value, index]));
    return { names: values, of: (row) => numbers.get(column.of(row)) };
  }
  const count = MOST_BANDS / 2;
  const low = Number(values[0]);
  const width = (values.at(-1) - low) / count;
  const digits = Math.max(0, 1 - Math.floor(Math.log10(width)));
  const edge = (index) => Number((low + index * width).toFixed(digits));
  return {
    names: Array.from({ length: count }, (_, index) => `${edge(index)} to ${edge(index + 1)}`),
    of: (row) => Math.min(Math.floor((column.of(row) - low) / width), count - 1),
  };
}

function byVerdict(held) {
  const bad = held.filter((row) => row.verdict !== "pass").length;
  return {
    text: held.length === 1 ? held[0].verdict : `${bad}/${held.length}`,
    badness: bad && 0.5 + (0.5 * bad) / held.length,
  };
}

function byMetric(metric, among) {
  const extreme = (pick, values) => values.reduce((one, other) => pick(one, other), values[0]);
  const finite = distinct(metric, among).filter(Number.isFinite);
  const [low, high] = [extreme(Math.min, finite), extreme(Math.max, finite)];
  return (held) => {
    const worst = extreme(metric.isLowBad ? Math.min : Math.max, distinct(metric, held));
    const share = (metric.isLowBad ? high - worst : worst - low) / (high - low);
    return { text: shown(worst) || "–", badness: Number.isFinite(share) ? share : 0 };
  };
}

class HeatMap {
  // `onPick` is given the rows of the cell that is clicked and its name, or nothing to undo that.
  constructor(onPick) {
    this.onPick = onPick;
    this.choices = { across: [], down: [], colour: [VERDICTS, ...metricColumns] };
    this.offer("colour", rows.some((row) => row.verdict !== "pass") ? 0 : 2);
    for (const id of Object.keys(this.choices)) byId(id).onchange = () => this.unpick();
    byId("unpick").onclick = () => this.unpick();
  }

  show(among, varied) {
    const spread = (column) => (column === scenarioColumn ? 0 : distinct(column, among).length);
    const widest = [...varied].sort((one, other) => spread(other) - spread(one));
    Object.assign(this.choices, { across: widest, down: [...widest, NOTHING] });
    this.offer("across", 0);
    this.offer("down", 1);
    this.rows = among;
    byId("heat").hidden = !varied.length;
    this.unpick();
  }

  offer(id, chosen) {
    byId(id).replaceChildren(...this.choices[id].map(({ name }) => new Option(name)));
    byId(id).selectedIndex = chosen;
  }

  unpick() {
    if (!byId("heat").hidden) this.draw();
    this.onPick();
  }

  draw() {
    const [across, down, colour] = Object.entries(this.choices).map(
      ([id, columns]) => columns[byId(id).selectedIndex],
    );
    const among = this.rows.filter((row) => across.of(row) !== null && down.of(row) !== null);
    const [xs, ys] = [bandsOf(across, among), bandsOf(down, among)];
    const grid = ys.names.map(() => xs.names.map(() => []));
    for (const row of among) grid[ys.of(row)][xs.of(row)].push(row);
    const judge = colour === VERDICTS ? byVerdict : byMetric(colour, among);
    const place = (x, y) =>
      `${across.name} ${xs.names[x]}` + (down === NOTHING ? "" : `, ${down.name} ${ys.names[y]}`);
    const heading = (scope) => (name) => element("th", { scope }, name);
    const lines = grid.map((line, y) => [
      heading("row")(ys.names[y]),
      ...line.map((held, x) => this.cell(held, judge, place(x, y))),
    ]);
    const top = [element("td"), ...xs.names.map(heading("col"))];
    byId("cells").replaceChildren(...[top, ...lines].map((cells) => element("tr", {}, ...cells)));
    const meaning = colour.meaning
      ? `${colour.meaning} Each cell has its worst variant's, and red is the worst of all.`
      : "A cell with several variants counts those that did not pass.";
    byId("legend").textContent = `${meaning} Click a cell to list its variants.`;
  }

  cell(held, judge, place) {
    if (!held.length) return element("td");
    const { text, badness } = judge(held);
    const button = element("button", { title: place, style: shade(badness) }, text);
    button.onclick = () => {
      for (const each of byId("cells").querySelectorAll("button")) each.ariaPressed = each === button;
      this.onPick(held, place);
    };
    return element("td", {}, button);
  }
}
