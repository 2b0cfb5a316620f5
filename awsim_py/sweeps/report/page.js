// Wires the parts together. The first variant that did not pass is open from the start.

const replay = new Replay();
const table = new Table((row) => {
  openRow(row);
  byId("detail").scrollIntoView({ block: "nearest" });
});
const heatMap = new HeatMap((held, place) => {
  Object.assign(byId("unpick"), { hidden: !held, textContent: `Only ${place} ✕` });
  table.show(held ?? heatMap.rows);
  if (held) openRow(mostTelling(held));
});

function mostTelling(among) {
  const first = (verdict) => among.find((row) => row.verdict === verdict);
  return first("fail") ?? first("error") ?? among[0];
}

function openRow(row) {
  const values = varying(heatMap.rows)
    .filter((column) => column !== scenarioColumn && column.of(row) !== null)
    .map((column) => `${column.name}=${column.of(row)}`);
  byId("detail").hidden = false;
  byId("detail-title").replaceChildren(
    element("span", { className: row.verdict }, row.verdict),
    ` #${row.number} ${[row.scenario, ...values].join(", ")}`,
  );
  byId("reason").textContent = row.reason;
  byId("repeat").hidden = !row.command;
  byId("command").textContent = row.command ?? "";
  table.chosen = row;
  table.draw();
  replay.show(row);
}

function showScenario() {
  const name = data.scenarios[byId("scenario").selectedIndex - 1];
  const among = rows.filter((row) => name === undefined || row.scenario === name);
  const varied = varying(among);
  table.setColumns(varied);
  heatMap.show(among, varied);
  openRow(mostTelling(among));
}

byId("scenario").append(...["all", ...data.scenarios].map((name) => new Option(name)));
byId("scenario").selectedIndex = data.scenarios.length === 1 ? 1 : 0;
byId("scenario").onchange = showScenario;
showScenario();
