// The two views follow each other: each shows the other's cursor, and moves when the other is moved.

import { byId, listed, position } from "./dom.js";
import { get, newestOnly } from "./server.js";

export function linkViews(plan, waterfall) {
  const factsAt = (place) => {
    const [x, y] = waterfall.pointOf(place);
    return get("cursor", { ...waterfall.query, x, y });
  };
  const find = (place, more = {}) => {
    const row = waterfall.pointOf(waterfall.map.getCenter())[1];
    return get("find", { ...waterfall.query, latitude: place.lat, longitude: place.lng, row, ...more });
  };

  waterfall.onPointed = newestOnly(async (place) => {
    const facts = place && waterfall.line ? await factsAt(place) : {};
    if (place) byId("waterfall-cursor").textContent = described(facts);
    plan.showGhost("latitude" in facts && plan.near([facts.latitude, facts.longitude]));
  });
  plan.onPointed = newestOnly(async (place) => {
    if (place) byId("plan-cursor").textContent = position(place.lat, place.lng);
    const { point } = place && waterfall.line ? await find(place) : {};
    waterfall.showGhost(point && waterfall.placeOf(point));
  });

  waterfall.onMoved = newestOnly(async () => {
    const facts = await factsAt(waterfall.map.getCenter());
    if ("latitude" in facts) plan.centreOn(facts.latitude, facts.longitude);
  });
  const follow = newestOnly(async (place) => {
    const { line, point } = await find(place, { any: true });
    if (!point) return;
    await waterfall.open(line);
    waterfall.centreOn(point);
  });
  plan.onMoved = () => follow(plan.map.getCenter());
  return follow;
}

function described(facts) {
  if (!("x" in facts)) return "";
  return listed(
    "latitude" in facts && position(facts.latitude, facts.longitude),
    "ping" in facts ? `ping ${facts.ping}` : `pixel ${facts.x}, ${facts.y}`,
    "range_m" in facts && `${facts.range_m.toFixed(1)} m to ${facts.side}`,
    facts.altitude_m && `altitude ${facts.altitude_m.toFixed(1)} m`,
  );
}
