// The 3D view and the sensor's preview. The simulator draws both, from what `look` says.

import { $, addOptions, onChoice, setRows, showChoice } from "./elements.js";
import { on, tell } from "./link.js";
import { drawSketch } from "./sketch.js";

const STRAIGHT_DOWN = Math.PI / 2, DRAG_PX = 5, TURN_PER_PX = 0.006;
const VIEWPOINTS = {
  follow: { turn: 0, dip: 0.25, distance: 11 },
  driver: { turn: 0, dip: 0.05, distance: 0 },
  birds_eye: { turn: Math.PI / 2, dip: STRAIGHT_DOWN, distance: 110 },
};
const canvas = $("view"), clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const look = {
  viewpoint: "follow", ...VIEWPOINTS.follow, pixels: 360000, shows_points: false, shows_detections: true,
  ...JSON.parse(sessionStorage.getItem("look")), selected: null,
};
let aim, drag;

export function changeLook(changes) {
  Object.assign(look, changes);
  sessionStorage.setItem("look", JSON.stringify(look));
  showChoice($("viewpoints"), look.viewpoint);
  tell("look", look);
}

export const selectedId = () => look.selected;

// `listener` gets the shares of the picture's width and height.
export function onClick(listener) {
  canvas.addEventListener("click", (event) => {
    const share = (at, size) => clamp(at / size, 0, 1);
    if (!drag?.hasMoved) listener(share(event.offsetX, canvas.clientWidth), share(event.offsetY, canvas.clientHeight));
  });
}

function size() {
  const pixels = (side) => Math.max(Math.round(side * devicePixelRatio), 16);
  return { width: pixels(canvas.clientWidth), height: pixels(canvas.clientHeight) };
}

// The free view begins where the last one was.
function chooseViewpoint(viewpoint) {
  if (viewpoint !== "free") changeLook({ viewpoint, ...VIEWPOINTS[viewpoint] });
  else if (aim && look.viewpoint !== "free") {
    const behind = look.viewpoint === "driver" ? VIEWPOINTS.follow : {};
    changeLook({ ...behind, viewpoint, target: aim.target, turn: aim.heading });
  }
}

function orbit(right, down) {
  const lowest = look.viewpoint === "driver" ? -0.8 : -0.05;
  const dip = clamp(look.dip + down * TURN_PER_PX, lowest, STRAIGHT_DOWN);
  changeLook({ turn: look.turn - right * TURN_PER_PX, dip });
}

function pan(right, down) {
  chooseViewpoint("free");
  if (!aim) return;
  const metres = (look.distance * aim.scale) / canvas.clientHeight, [x, y, z] = look.target;
  const cos = metres * Math.cos(look.turn), sin = metres * Math.sin(look.turn);
  changeLook({ target: [x + down * cos - right * sin, y + down * sin + right * cos, z] });
}

function showPreview(kind) {
  $("sensor-picture").hidden = kind !== "picture";
  $("sensor-reading").hidden = kind !== "reading";
}

canvas.addEventListener("pointerdown", (event) => {
  canvas.setPointerCapture(event.pointerId);
  drag = { x: event.clientX, y: event.clientY, hasMoved: false };
});
canvas.addEventListener("pointermove", (event) => {
  if (!canvas.hasPointerCapture(event.pointerId)) return;
  const right = event.clientX - drag.x, down = event.clientY - drag.y;
  if (!drag.hasMoved && Math.hypot(right, down) < DRAG_PX) return;
  drag = { x: event.clientX, y: event.clientY, hasMoved: true };
  (event.shiftKey || event.buttons > 1 ? pan : orbit)(right, down);
});
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  changeLook({ distance: clamp(look.distance * 1.0012 ** event.deltaY, 3, 700) });
});
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
onChoice($("viewpoints"), chooseViewpoint);
$("pixels").onchange = ({ target }) => changeLook({ pixels: Number(target.value) });
$("previewed").onchange = ({ target }) => {
  showPreview(null);
  changeLook({ preview: target.value });
};

on("fixtures", ({ map, previews, has_radar }) => {
  // A free view's place means nothing on another map.
  if (sessionStorage.getItem("map") !== map) chooseViewpoint("follow");
  sessionStorage.setItem("map", map);
  addOptions($("previewed"), previews);
  const preview = ["", ...previews].includes(look.preview) ? look.preview : (previews[0] ?? "");
  $("previewed").value = preview;
  $("preview").hidden = !previews.length;
  $("radars").hidden = !has_radar;
  $("pixels").value = look.pixels;
  for (const key of ["shows_points", "shows_detections"]) {
    $(key).checked = look[key];
    $(key).onchange = ({ target }) => changeLook({ [key]: target.checked });
  }
  changeLook({ preview, ...size() });
  new ResizeObserver(() => changeLook(size())).observe(canvas);
  tell("next");
});

// A hidden tab gets no animation frames, so it asks for no more pictures.
on("view", (sketch) => requestAnimationFrame(() => {
  tell("next");
  aim = sketch;
  canvas.dataset.viewpoint = sketch.viewpoint;
  drawSketch(canvas, sketch, look.width, look.height);
}));

on("preview", (sketch) => {
  if (sketch.name !== look.preview) return;
  showPreview("picture");
  const width = Math.round($("sensor-picture").clientWidth * devicePixelRatio) || 1;
  drawSketch($("sensor-picture"), sketch, width, Math.ceil((width * sketch.image.height) / sketch.image.width));
});

on("reading", ({ name, rows }) => {
  if (name !== look.preview) return;
  showPreview("reading");
  setRows($("sensor-reading"), Object.entries(rows));
});
