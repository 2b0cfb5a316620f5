// What a click on the view does, and the actor that is selected.

import { $, addOptions, onChoice, setRows, setText, showChoice } from "./elements.js";
import { on, order, tell } from "./link.js";
import { changeLook, onClick, selectedId } from "./view.js";

let tool;

function chooseTool(chosen) {
  tool = chosen;
  showChoice($("tools"), tool);
  $("move").setAttribute("aria-pressed", tool === "move");
  setText($("move"), tool === "move" ? "Click its new place" : "Move");
  for (const field of document.querySelectorAll("[data-tools]")) {
    field.hidden = !field.dataset.tools.split(" ").includes(tool);
  }
}

onClick((across, down) => {
  tell("click", {
    across, down, tool,
    kind: $("kind").value,
    speed_km_h: Number($("actor-speed").value),
    turn_deg: Number($("turn").value),
    selected: selectedId() ?? 0,
  });
  if (tool === "move") chooseTool("select");
});
onChoice($("tools"), chooseTool);
$("move").onclick = () => chooseTool(tool === "move" ? "select" : "move");
$("remove").onclick = () => order("remove", { id: selectedId() });
$("clear").onclick = () => order("remove");
$("save").onclick = () => order("save");
addEventListener("keydown", ({ key }) => key === "Escape" && chooseTool("select"));
chooseTool("select");

on("fixtures", ({ kinds }) => addOptions($("kind"), kinds));
on("picked", ({ id }) => changeLook({ selected: id }));

on("state", ({ selected, saving }) => {
  $("saved").hidden = !saving.command;
  setText($("command"), saving.command);
  $("selection").hidden = !selected;
  if (!selected) return tool === "move" && chooseTool("select");
  setRows($("selected"), [
    ["Id", selected.id],
    ...(selected.name ? [["Name", selected.name]] : []),
    ["Class", selected.class === selected.kind ? selected.class : `${selected.class} (${selected.kind})`],
    ["Speed", `${(selected.speed * 3.6).toFixed(1)} km/h`],
  ]);
});
