// The waterfall's axes: range along the top, and pings up the left. A mosaic has metres, and a picture pixels.

import { byId } from "./dom.js";

const TOP = 20;
const LEFT = 52;
const SPACING_PX = 56;

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((step) => step * power >= least);
}

function roundValues(low, high, pixels) {
  const step = roundStep(((high - low) * SPACING_PX) / pixels || 1);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.max(Math.floor(high / step) - first + 1, 0) }, (_, index) => (first + index) * step);
}

// Ping numbers may restart or jump, so each label is a ping that is really there, as round as the view allows.
function pingTicks(axis, screenY) {
  const ticks = [];
  for (let index = 1; index < axis.length; index += 1) {
    const [[earlierY, earlier], [y, ping]] = [axis[index - 1], axis[index]];
    const [first, last] = [axis[Math.max(index - 50, 0)], axis[Math.min(index + 50, axis.length - 1)]];
    const pingsInPixel = Math.abs((last[1] - first[1]) / (screenY(last[0]) - screenY(first[0]) || 1));
    const step = roundStep(Math.max(pingsInPixel * SPACING_PX, 1));
    const round = Math.floor(ping / step) * step;
    if (round <= earlier) continue;
    const isSteady = ping - earlier <= step;
    const tick = isSteady ? [screenY(y - ((y - earlierY) * (ping - round)) / (ping - earlier)), round] : [screenY(y), ping];
    if (!ticks.length || Math.abs(tick[0] - ticks.at(-1)[0]) > SPACING_PX / 2) ticks.push(tick);
  }
  return ticks;
}

export function drawAxes(waterfall, axis) {
  const { map, line } = waterfall;
  const size = map.getSize();
  if (!line || !size.x || !size.y) return;
  const canvas = Object.assign(byId("axes"), { width: size.x * devicePixelRatio, height: size.y * devicePixelRatio });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.fillStyle = "#0b1014cc";
  pen.fillRect(0, 0, size.x, TOP);
  pen.fillRect(0, TOP, LEFT, size.y);
  Object.assign(pen, { fillStyle: "#e6ebf0", font: "11px system-ui", textBaseline: "middle", textAlign: "center" });

  const onScreen = (x, y) => map.latLngToContainerPoint(waterfall.placeOf([x, y]));
  const [[left, top], [right, bottom]] = [[0, 0], size].map((corner) => waterfall.pointOf(map.containerPointToLatLng(corner)));
  const [scale, unit] = line.pixel_m ? [line.pixel_m, " m"] : [1, ""];
  const origin = line.is_log ? line.width / 2 - 0.5 : 0;
  const label = (value) => `${Number(Math.abs(value).toFixed(2))}${unit}`;
  const across = roundValues((Math.max(left, 0) - origin) * scale, (Math.min(right, line.width) - origin) * scale, size.x * Math.min(line.width / (right - left), 1));
  for (const value of across) {
    const { x } = onScreen(origin + value / scale, 0);
    if (x < LEFT + 12) continue;
    pen.fillText(label(value), x, 8);
    pen.fillRect(x, TOP - 5, 1, 5);
  }
  const down = line.is_log
    ? pingTicks(axis, (y) => onScreen(0, y).y)
    : roundValues(Math.max(top, 0) * scale, bottom * scale, size.y).map((value) => [onScreen(0, value / scale).y, label(value)]);
  pen.textAlign = "right";
  pen.fillText(line.is_log ? "ping" : "", LEFT - 8, 9);
  for (const [y, text] of down.filter(([y]) => y > TOP + 6)) {
    pen.fillText(text, LEFT - 8, y, LEFT - 10);
    pen.fillRect(LEFT - 5, y, 5, 1);
  }
}
