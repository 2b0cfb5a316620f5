// The small map: the lanes and the actors around the ego, with north up.

import { $ } from "./elements.js";
import { on } from "./link.js";

const REACH_M = 100, LANE_M = 3.6, ROUTE = "#46aaff";
const canvas = $("map"), pen = canvas.getContext("2d");
let lanes = [], fence = null;

function stroke(lines, colour, width) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineJoin: "round", lineCap: "round" });
  pen.beginPath();
  for (const [first, ...rest] of lines) {
    pen.moveTo(...first);
    for (const point of rest) pen.lineTo(...point);
  }
  pen.stroke();
}

function fill([x, y, yaw], colour, corners) {
  const cos = Math.cos(yaw), sin = Math.sin(yaw);
  pen.fillStyle = colour;
  pen.beginPath();
  for (const [ahead, left] of corners) pen.lineTo(x + ahead * cos - left * sin, y + ahead * sin + left * cos);
  pen.fill();
}

const box = (length, width) =>
  [[1, 1], [1, -1], [-1, -1], [-1, 1]].map(([ahead, left]) => [(ahead * length) / 2, (left * width) / 2]);

on("fixtures", (fixtures) => {
  fence = fixtures.fence_m && box(2 * fixtures.fence_m, 2 * fixtures.fence_m);
  lanes = fixtures.lanes.map((points) => {
    const [x, y] = points[points.length >> 1];
    return { points, x, y, radius: Math.max(...points.map((at) => Math.hypot(at[0] - x, at[1] - y))) };
  });
});

on("state", ({ pose, actors, goal }) => {
  const [x, y] = pose, scale = canvas.width / 2 / REACH_M;
  pen.resetTransform();
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(scale, 0, 0, -scale, canvas.width / 2 - scale * x, canvas.height / 2 + scale * y);
  if (fence) fill([0, 0, 0], "#3c4a36", fence);
  const near = lanes.filter((lane) => Math.hypot(lane.x - x, lane.y - y) < lane.radius + 1.5 * REACH_M);
  stroke(near.map((lane) => lane.points), "#56606c", LANE_M);
  if (goal?.route.length) stroke([goal.route], ROUTE, 2.2);
  for (const [east, north, yaw, length, width, walks] of actors) {
    fill([east, north, yaw], walks ? "#f078c8" : "#e8ecf1", box(Math.max(length, 2), Math.max(width, 2)));
  }
  if (goal) {
    // One that is beyond the map stays on its rim.
    const east = goal.place[0] - x, north = goal.place[1] - y;
    const share = Math.min((0.94 * REACH_M) / Math.max(Math.abs(east), Math.abs(north)), 1);
    fill([x + east * share, y + north * share, Math.PI / 4], ROUTE, box(8, 8));
  }
  fill(pose, "#ff8c19", [[8, 0], [-4, 5], [-1, 0], [-4, -5]]);
});
