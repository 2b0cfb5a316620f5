// The panel's controls. Each gives an order, and then shows what the simulation has made of it.

import { $, addOptions, element, notify, onChoice, setText, showChoice } from "./elements.js";
import { isUpToDate, on, order } from "./link.js";

const DRIVERS = { autopilot: "Autopilot", manual: "Manual", commands: "External" };
const switches = new Map();
let state;

// A number counts once it is whole: at Enter, or when the field is left. A wrong one is taken back.
function watchNumber(input, accept) {
  let before = input.value;
  input.addEventListener("focus", () => (before = input.value));
  input.addEventListener("input", () => (input.dataset.isEdited = "yes"));
  input.addEventListener("blur", () => delete input.dataset.isEdited);
  input.addEventListener("change", () => {
    delete input.dataset.isEdited;
    if (input.checkValidity()) return accept(Number((before = input.value)));
    const name = input.labels[0].textContent.trim(), whole = input.step === "any" ? "" : "whole ";
    const range = input.max ? `from ${input.min} to ${input.max}` : `from ${input.min} up`;
    notify("refusal", `${name} takes a ${whole}number ${range}.`);
    input.value = before;
  });
}

function addSensor(sensor) {
  const box = element("input", { type: "checkbox" }), rate = element("output");
  box.onchange = () => order("sensor", { sensor, on: box.checked });
  $("sensors").append(element("label", {}, box, element("span", {}, sensor), rate));
  switches.set(sensor, { box, rate });
}

function showFields({ fields, sensors }) {
  const scales = [...$("time_scale").options].map((option) => option.value);
  if (!scales.includes(fields.time_scale)) addOptions($("time_scale"), [fields.time_scale]);
  for (const [id, value] of Object.entries(fields)) {
    const field = $(id), key = field.type === "checkbox" ? "checked" : "value";
    const isInUse = field.dataset.isEdited || field.matches("input:active");
    if (!isInUse && String(field[key]) !== String(value)) field[key] = value;
  }
  for (const [name, { box }] of switches) box.checked = sensors[name][0];
}

function showGoal({ goal, pose }) {
  $("goal").hidden = !goal;
  if (!goal) return;
  const metres = Math.hypot(goal.place[0] - pose[0], goal.place[1] - pose[1]).toFixed(0);
  setText($("goal-state"), goal.is_reached ? "The goal is reached." : `The goal is ${metres} m away.`);
  $("drive-on").hidden = !goal.is_reached;
}

function showRecording({ is_recording, folder }) {
  setText($("record"), is_recording ? "Stop recording" : "Record");
  $("record").setAttribute("aria-pressed", is_recording);
  $("recording").hidden = !folder;
  setText($("recording-state"), is_recording ? "Recording to" : "Recorded to");
  setText($("folder"), folder);
}

$("paused").onchange = ({ target }) => order("pause", { paused: target.checked });
$("time_scale").onchange = ({ target }) => order("time_scale", { time_scale: target.value });
$("weather").onchange = ({ target }) => order("weather", { weather: target.value });
$("time_of_day").oninput = ({ target }) => order("weather", { time_of_day: Number(target.value) });
$("step").onclick = () => order("step");
$("regenerate").onclick = () => order("regenerate");
$("drive-on").onclick = () => order("driver", { driver: "autopilot" });
$("record").onclick = () => order(state.saving.is_recording ? "stop_recording" : "record");
// The seed stays text, since it may have more digits than a JavaScript number.
$("reset").onclick = () =>
  order("reset", { seed: $("seed").value, npcs: $("traffic").hidden ? null : Number($("npcs").value) });
onChoice($("drivers"), (driver) => order("driver", { driver }));
for (const input of document.querySelectorAll("input[type=number]")) {
  watchNumber(input, (npcs) => input.id === "npcs" && order("npcs", { npcs }));
}

on("fixtures", ({ map, drivers, sensors, weathers, most_vehicles, seed }) => {
  document.title = `${map} · awsim_py`;
  $("drivers").append(...drivers.map((value) => element("button", { value }, DRIVERS[value] ?? value)));
  sensors.forEach(addSensor);
  addOptions($("weather"), weathers);
  $("traffic").hidden = most_vehicles === null;
  $("regenerate").hidden = most_vehicles !== null;
  $("npcs").max = most_vehicles;
  $("seed").value = seed;
});

on("state", (now) => {
  state = now;
  const [vehicles, pedestrians] = now.head_count, minutes = Math.round(now.fields.time_of_day * 60);
  setText($("clock"), `${now.time_s.toFixed(2)} s · ${now.real_time_factor.toFixed(2)} × real time`);
  setText($("head-count"), `${vehicles} driving, ${pedestrians} walking`);
  setText($("hour"), `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}`);
  for (const [name, { rate }] of switches) setText(rate, now.sensors[name][1]);
  for (const [, kind, text] of now.notices) notify(kind, text);
  showChoice($("drivers"), now.driver);
  showGoal(now);
  showRecording(now.saving);
  if (isUpToDate(now)) showFields(now);
});
