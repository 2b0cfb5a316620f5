// The keys and the gamepad, and the instruments over the picture.

import { $, onChoice, setText, showChoice } from "./elements.js";
import { on, order } from "./link.js";

// By their place on the keyboard, so that WASD is the same four keys in every layout.
const HELD = {
  ArrowUp: "throttle", KeyW: "throttle", ArrowDown: "brake", KeyS: "brake",
  ArrowLeft: "left", KeyA: "left", ArrowRight: "right", KeyD: "right",
};
const PRESSED = { " ": "space", r: "r", n: "n", p: "p", c: "c", 1: "1", 2: "2", 3: "3", 4: "4" };
// By their numbers in the browser's standard layout of a gamepad.
const BUTTONS = { 0: "d", 1: "r", 2: "space", 3: "c", 4: "1", 5: "2", 12: "3", 13: "4" };
const BRAKE_TRIGGER = 6, THROTTLE_TRIGGER = 7, DEAD_ZONE = 0.12, POLL_MS = 30;
const DRIVERS = {
  autopilot: ["The autopilot drives.", "Press ↑ to take over."],
  commands: ["ROS commands drive.", "Press ↑ to take over."],
  manual: ["You drive.", "C hands the car back."],
  scenario: ["The scenario drives.", ""],
};
const STANDING = 0.3;

const down = new Set(), buttonsDown = new Set();
let pad = { throttle: 0, brake: 0, steering: 0 }, sent = JSON.stringify(pad);
let state, mostSteering = 1, isTapOnD = false;

function sendHeld() {
  const held = (what) => Number([...down].some((code) => HELD[code] === what));
  const values = {
    throttle: held("throttle") || pad.throttle,
    brake: held("brake") || pad.brake,
    steering: held("left") - held("right") || pad.steering,
  };
  if (sent !== JSON.stringify(values)) order("hold", values);
  sent = JSON.stringify(values);
}

// Of all the controls, only a number that is being typed needs any of these keys.
function isForField(event) {
  const isEditing = event.target.dataset?.isEdited && /^Arrow(Left|Right)$/.test(event.code);
  return event.target.type === "number" && (isEditing || /^\d$/.test(event.key));
}

addEventListener("keydown", (event) => {
  const key = PRESSED[event.key.toLowerCase()], isHeld = event.code in HELD;
  if (event.ctrlKey || event.altKey || event.metaKey || isForField(event) || !(key || isHeld)) return;
  event.preventDefault();
  document.activeElement.blur();
  if (event.repeat) return;
  if (!isHeld) return order("press", { key });
  down.add(event.code);
  isTapOnD = down.has("KeyD") && !["KeyW", "KeyA", "KeyS"].some((code) => down.has(code));
  sendHeld();
}, true);

// D steers, as in WASD. On its own it is also the forward gear, unless the car is reversing.
addEventListener("keyup", (event) => {
  if (!down.delete(event.code)) return;
  sendHeld();
  if (event.code === "KeyD" && isTapOnD && state?.speed > -STANDING) order("press", { key: "d" });
}, true);

// A window without the focus hears of no release.
addEventListener("blur", () => {
  down.clear();
  sendHeld();
});

function readGamepad() {
  const found = document.hasFocus() && navigator.getGamepads().find((one) => one?.mapping === "standard");
  const beyondDeadZone = (value = 0) =>
    Math.round((50 * Math.sign(value) * Math.max(Math.abs(value) - DEAD_ZONE, 0)) / (1 - DEAD_ZONE)) / 50;
  const { axes = [], buttons = [] } = found || {};
  pad = {
    throttle: beyondDeadZone(buttons[THROTTLE_TRIGGER]?.value),
    brake: beyondDeadZone(buttons[BRAKE_TRIGGER]?.value),
    steering: -beyondDeadZone(axes[0]),
  };
  sendHeld();
  for (const [number, key] of Object.entries(BUTTONS)) {
    if (!buttons[number]?.pressed) buttonsDown.delete(number);
    else if (!buttonsDown.has(number)) {
      buttonsDown.add(number);
      order("press", { key });
    }
  }
}

addEventListener("gamepadconnected", () => setInterval(readGamepad, POLL_MS), { once: true });
onChoice($("gears"), (gear) => order("press", { key: gear.toLowerCase() }));
on("fixtures", (fixtures) => (mostSteering = fixtures.most_steering));

on("state", (now) => {
  state = now;
  const degrees = Math.round((now.steering * 180) / Math.PI);
  const [who, hint] = DRIVERS[now.driver] ?? [`${now.driver} drives.`, DRIVERS.autopilot[1]];
  const isInNeutral = now.driver === "manual" && now.gear === "N";
  setText($("speed"), Math.abs(now.speed * 3.6).toFixed(0));
  setText($("angle"), degrees ? `${Math.abs(degrees)}° ${degrees > 0 ? "left" : "right"}` : "0°");
  setText($("who"), who);
  setText($("hint"), now.fields.paused ? "The run is paused." : isInNeutral ? "Tap D or R for a gear." : hint);
  $("lock").style.left = `${50 - 50 * Math.max(Math.min(now.steering / mostSteering, 1), -1)}%`;
  showChoice($("gears"), now.gear);
  for (const lamp of $("lamps").children) lamp.classList.toggle("lit", now.lamps.includes(lamp.dataset.lamp));
});
