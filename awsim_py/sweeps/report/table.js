// The table of variants. It shows some hundreds at a time, so that a large sweep stays quick.

const PAGE_ROWS = 500;

class Table {
  constructor(onChoose) {
    Object.assign(this, { onChoose, rows: [], columns: [], chosen: null, count: PAGE_ROWS });
    this.order = { name: "#", sign: 1 };
    byId("verdict").onchange = () => this.show(this.rows);
    byId("more").onclick = () => {
      this.count += 4 * PAGE_ROWS;
      this.draw();
    };
  }

  setColumns(varied) {
    this.columns = [
      { name: "#", of: (row) => row.number },
      ...varied,
      { name: "verdict", isWords: true, isVerdict: true, of: (row) => row.verdict },
      ...metricColumns,
      { name: "reason", isWords: true, of: (row) => row.reason },
    ];
  }

  show(among) {
    Object.assign(this, { rows: among, count: PAGE_ROWS });
    this.draw();
  }

  draw() {
    const verdict = byId("verdict").value;
    const kept = this.sorted(this.rows.filter((row) => !verdict || row.verdict === verdict));
    const { tHead, tBodies } = byId("results");
    tHead.replaceChildren(element("tr", {}, ...this.columns.map((each) => this.heading(each))));
    tBodies[0].replaceChildren();
    for (const row of kept.slice(0, this.count)) tBodies[0].append(this.line(row));
    byId("more").hidden = kept.length <= this.count;
    byId("shown").textContent =
      `${Math.min(kept.length, this.count)} of ${kept.length} shown. ` +
      "Click a heading to sort, and a row to open it.";
  }

  // Rows with no value come last either way.
  sorted(among) {
    const column = this.columns.find(({ name }) => name === this.order.name) ?? this.columns[0];
    return among.sort((one, other) => {
      const [a, b] = [column.of(one), column.of(other)];
      if (a === null || b === null) return (a === null) - (b === null);
      return this.order.sign * compare(a, b);
    });
  }

  heading(column) {
    const isSorted = column.name === this.order.name;
    const onclick = () => {
      this.order = { name: column.name, sign: isSorted ? -this.order.sign : 1 };
      this.draw();
      byId("results").querySelector("[aria-sort] button").focus();
    };
    const words = column.name.split(/(?<=[_.])(?=[^_.]{5})/).flatMap((word) => [word, element("wbr")]);
    const button = element("button", { onclick, title: column.meaning ?? "" }, ...words);
    const cell = element("th", { scope: "col", className: column.isWords ? "words" : "" }, button);
    if (isSorted) cell.ariaSort = this.order.sign > 0 ? "ascending" : "descending";
    return cell;
  }

  line(row) {
    const cells = this.columns.map((column) => {
      const text = shown(column.of(row));
      const className = `${column.isWords ? "words" : ""} ${column.isVerdict ? text : ""}`;
      return element("td", { className, title: column.isWords ? text : "" }, text);
    });
    const line = element("tr", { tabIndex: 0, onclick: () => this.onChoose(row) }, ...cells);
    line.onkeydown = (event) => event.key === "Enter" && this.onChoose(row);
    if (row === this.chosen) line.ariaCurrent = "true";
    return line;
  }
}
