// A scenario's card: its start, its events as they fire, and its verdict.

import { $, setRows, setText } from "./elements.js";
import { on, order } from "./link.js";

function status({ verdict, is_waiting, has_begun, time_s }) {
  if (verdict) return verdict.passed ? "Passed" : "Failed";
  if (is_waiting) return "The scenario is ready.";
  return has_begun ? `Running for ${time_s.toFixed(1)} s` : "It begins when the ego moves.";
}

$("start").onclick = () => order("pause", { paused: false });
$("run-again").onclick = () => order("run_again");
$("finish").onclick = () => order("finish");

on("state", ({ scenario }) => {
  $("scenario").hidden = !scenario;
  if (!scenario) return;
  const { findings = [], metrics = [] } = scenario.verdict ?? {};
  setText($("scenario-name"), scenario.name);
  setText($("scenario-status"), status(scenario));
  $("scenario-status").className = scenario.verdict ? status(scenario).toLowerCase() : "";
  $("start").hidden = !scenario.is_waiting || Boolean(scenario.verdict);
  $("ending").hidden = !scenario.verdict;
  $("run-again").hidden = !scenario.can_repeat;
  setRows($("events"), scenario.events.map(([time_s, name]) => [`${time_s.toFixed(2)} s`, name]).reverse());
  setRows($("findings"), findings);
  setRows($("metrics"), metrics.map(([name, value]) => [name, value]));
  findings.forEach(([, outcome], row) => ($("findings").rows[row].cells[1].className = outcome));
  metrics.forEach(([, , meaning], row) => ($("metrics").rows[row].title = meaning));
});
