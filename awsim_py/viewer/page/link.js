// The WebSocket to the simulator.

import { $ } from "./elements.js";

const ADDRESS = `ws://${location.host}/socket`, RETRY_MS = 1500;
const listeners = {};
let socket, orders = 0;

export function on(type, listener) {
  (listeners[type] ??= []).push(listener);
}

export function tell(name, values = {}, number = 0) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify({ name, values, number }));
}

// Something for the simulation to do. Each state says how many of them it has carried out.
export function order(name, values) {
  tell(name, values, ++orders);
}

export const isUpToDate = (state) => state.carried_out === orders;

export function connect() {
  socket = new WebSocket(ADDRESS);
  socket.binaryType = "arraybuffer";
  socket.onmessage = async ({ data }) => {
    const message = typeof data === "string" ? JSON.parse(data) : await unpacked(data);
    for (const listener of listeners[message.type] ?? []) listener(message);
  };
  socket.onclose = () => {
    $("offline").hidden = false;
    awaitNextRun();
  };
}

// The length of a JSON header, that header, and a JPEG.
async function unpacked(data) {
  const end = 4 + new DataView(data).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(data.slice(4, end)));
  return { ...header, image: await createImageBitmap(new Blob([data.slice(end)])) };
}

function awaitNextRun() {
  setTimeout(() => fetch("/").then(() => location.reload(), awaitNextRun), RETRY_MS);
}
