// One variant from above, with plots. replay.py says how it is packed.

const [EGO_COLOUR, OTHER_COLOUR] = ["#1f6fd0", "#e08a1e"];

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

function summed(steps) {
  let total = 0;
  return steps.map((step) => (step === null ? null : (total += step) / 100));
}

// Its context, cleared, in CSS pixels however dense the screen's are.
function cleared(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  return { pen, width, height };
}

// A null among the points breaks the line.
function traced(pen, points) {
  pen.beginPath();
  points.forEach((point, index) => point && pen[points[index - 1] ? "lineTo" : "moveTo"](...point));
  return pen;
}

class Replay {
  constructor() {
    Object.assign(this, { run: null, row: null, animation: null });
    byId("time").oninput = () => this.pause().draw();
    byId("play").onclick = () => (this.animation ? this.pause() : this.play());
    byId("span").onchange = window.onresize = () => this.draw();
  }

  async show(row) {
    Object.assign(this.pause(), { row, run: null });
    byId("replay").hidden = !row.replay;
    byId("no-replay").hidden = Boolean(row.replay) || row.verdict === "error";
    if (!row.replay) return;
    const [run, roads] = await Promise.all([unpack(row.replay), unpack(data.roads[row.roads])]);
    if (row !== this.row) return;
    const points = ([xs, ys]) => summed(xs).map((x, index) => (x === null ? null : [x, ys[index]]));
    const line = ([xs, ys]) => points([xs, summed(ys)]);
    this.roads = { areas: roads.areas.map(line), edges: roads.edges.map(line) };
    this.run = {
      times: summed(run.times),
      entities: run.entities.map((each) => ({
        ...each,
        path: line(each.path),
        headings: summed(each.headings_deg),
      })),
      plots: run.plots.map((each) => ({ ...each, values: summed(each.values) })),
    };
    const figure = () => element("figure", {}, element("figcaption"), element("canvas"));
    byId("plots").replaceChildren(...run.plots.map(figure));
    Object.assign(byId("time"), { max: run.times.length - 1, value: run.closest });
    this.draw();
  }

  play() {
    if (!this.run) return;
    const [slider, { times }] = [byId("time"), this.run];
    const from = slider.value === slider.max ? times[0] : times[slider.value];
    const began = performance.now();
    const advance = () => {
      const next = times.findIndex((time) => time > from + (performance.now() - began) / 1000);
      slider.value = next < 0 ? slider.max : next - 1;
      this.draw();
      this.animation = requestAnimationFrame(advance);
      if (next < 0) this.pause();
    };
    byId("play").textContent = "Pause";
    advance();
  }

  pause() {
    cancelAnimationFrame(this.animation);
    this.animation = null;
    byId("play").textContent = "Play";
    return this;
  }

  draw() {
    if (!this.run) return;
    const frame = Number(byId("time").value);
    byId("clock").textContent = `${this.run.times[frame].toFixed(2)} s`;
    this.drawView(frame);
    this.run.plots.forEach((plot, index) => this.drawPlot(plot, byId("plots").children[index], frame));
  }

  // The map's x is to the right. The view follows the first entity, which is the ego if there is one.
  drawView(frame) {
    const { pen, width, height } = cleared(byId("view"));
    const { entities } = this.run;
    const followed = entities[0].path;
    const centre = followed.slice(0, frame + 1).findLast(Boolean) ?? followed.find(Boolean);
    const scale = width / byId("span").value;
    const onScreen = (point) =>
      point && [width / 2 + (point[0] - centre[0]) * scale, height / 2 - (point[1] - centre[1]) * scale];
    Object.assign(pen, { fillStyle: "#b9bdc3", strokeStyle: "#fff" });
    for (const area of this.roads.areas) traced(pen, area.map(onScreen)).fill();
    for (const edge of this.roads.edges) traced(pen, edge.map(onScreen)).stroke();
    for (const entity of entities) {
      pen.strokeStyle = pen.fillStyle = entity.is_ego ? EGO_COLOUR : OTHER_COLOUR;
      traced(pen, entity.path.slice(0, frame + 1).map(onScreen)).stroke();
      if (entity.path[frame]) this.drawEntity(pen, entity, onScreen(entity.path[frame]), scale, frame);
    }
    pen.strokeStyle = pen.fillStyle = "#1c2228";
    traced(pen, [[10, height - 10], [10 + 10 * scale, height - 10]]).stroke();
    pen.textAlign = "left";
    pen.fillText("10 m", 10, height - 15);
  }

  drawEntity(pen, entity, [x, y], scale, frame) {
    const [length, width] = entity.size.map((metres) => Math.max(metres * scale, 3));
    pen.save();
    pen.translate(x, y);
    pen.rotate((-entity.headings[frame] * Math.PI) / 180);
    pen.fillRect(-length / 2, -width / 2, length, width);
    pen.strokeStyle = "#fff";
    traced(pen, [[length / 5, -width / 3], [length / 2.5, 0], [length / 5, width / 3]]).stroke();
    pen.restore();
    Object.assign(pen, { fillStyle: "#1c2228", textAlign: "center" });
    pen.fillText(entity.name, x, y + (entity.is_ego ? width / 2 + 14 : -width / 2 - 6));
  }

  drawPlot({ name, unit, values }, figure, frame) {
    const now = values[frame] === null ? "–" : `${values[frame].toFixed(2)} ${unit}`;
    figure.firstChild.textContent = `${name}: ${now}`;
    const { pen, width, height } = cleared(figure.lastChild);
    const { times } = this.run;
    const known = values.filter((value) => value !== null);
    const [low, high] = [Math.floor(Math.min(0, ...known)), Math.ceil(Math.max(1, ...known))];
    const [left, top, bottom] = [28, 6, height - 16];
    const x = (time) => left + ((width - left - 2) * time) / (times.at(-1) || 1);
    const y = (value) => bottom - ((bottom - top) * (value - low)) / (high - low);
    Object.assign(pen, { strokeStyle: "#d9dce1", fillStyle: "#5c6570", textAlign: "right" });
    for (const level of [low, 0, high]) traced(pen, [[left, y(level)], [width, y(level)]]).stroke();
    for (const level of [low, high]) pen.fillText(level, left - 4, y(level) + 4);
    pen.fillText(`${times.at(-1).toFixed(1)} s`, width, height - 2);
    pen.strokeStyle = "#1c2228";
    traced(pen, [[x(times[frame]), top], [x(times[frame]), bottom]]).stroke();
    Object.assign(pen, { strokeStyle: EGO_COLOUR, lineWidth: 1.5 });
    traced(pen, values.map((value, at) => (value === null ? null : [x(times[at]), y(value)]))).stroke();
  }
}
