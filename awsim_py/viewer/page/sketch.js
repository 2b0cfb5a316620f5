// Draws a picture from the simulator, and its marks.

const rgb = (colour) => `rgb(${colour.join(" ")})`;

export function drawSketch(canvas, { image, dots, lines, texts }, width, height) {
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const pen = canvas.getContext("2d", { alpha: false });
  const across = width / image.width, down = height / image.height;
  const unit = Math.max(devicePixelRatio, 1);
  pen.drawImage(image, 0, 0, width, height);
  image.close();

  for (const [x, y, radius, ...colour] of dots) {
    pen.fillStyle = rgb(colour);
    pen.beginPath();
    pen.arc(x * across, y * down, radius * down, 0, 2 * Math.PI);
    pen.fill();
  }
  Object.assign(pen, { lineWidth: 1.5 * unit, lineJoin: "round" });
  for (const [colour, points] of lines) {
    pen.strokeStyle = rgb(colour);
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x * across, y * down);
    pen.stroke();
  }
  const font = `600 ${12 * unit}px system-ui, sans-serif`;
  Object.assign(pen, { font, textAlign: "center", lineWidth: 3 * unit, strokeStyle: "#000b" });
  // One that would cover an earlier one is left out.
  const taken = [];
  for (const [colour, column, row, text] of texts) {
    const x = column * across, y = row * down - 4 * unit, half = pen.measureText(text).width / 2;
    const covers = (other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - y) < 13 * unit;
    if (!text || taken.some(covers)) continue;
    taken.push({ x, y, half });
    pen.fillStyle = rgb(colour);
    pen.strokeText(text, x, y);
    pen.fillText(text, x, y);
  }
}
