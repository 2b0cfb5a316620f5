// What the page's parts share. The scripts are joined into one module, in the order of page.py.
// Users' text reaches the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const rows = data.rows.map(([scenario, values, verdict, metrics, reason, details], index) => ({
  number: index + 1,
  scenario: data.scenarios[scenario],
  values,
  verdict,
  metrics: metrics.map((value) => (value === "inf" ? Infinity : value)),
  reason: data.reasons[reason],
  ...details,
}));

// A column has a name, and gives each row's value, which is null where the row has none.
const scenarioColumn = { name: "scenario", isWords: true, of: (row) => row.scenario };
const parameterColumns = data.parameters.map((name, index) => ({
  name,
  of: (row) => row.values[index] ?? null,
}));
const metricColumns = data.metrics.map((metric, index) => ({
  ...metric,
  of: (row) => row.metrics[index] ?? null,
}));

const isNumeric = (value) => String(value).trim() !== "" && !Number.isNaN(Number(value));

function compare(one, other) {
  if (isNumeric(one) && isNumeric(other)) return Math.sign(Number(one) - Number(other)) || 0;
  return isNumeric(other) - isNumeric(one) || String(one).localeCompare(String(other));
}

function shown(value) {
  if (typeof value !== "number") return value ?? "";
  if (value === Infinity) return "∞";
  return Number.isInteger(value) ? String(value) : value.toFixed(2);
}

const distinct = (column, among) => [...new Set(among.map(column.of))].filter((v) => v !== null);

function varying(among) {
  return [scenarioColumn, ...parameterColumns].filter((each) => distinct(each, among).length > 1);
}
