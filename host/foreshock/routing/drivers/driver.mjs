// Reads latitude, longitude and time as little-endian doubles; writes a line of ids a point.
import { buffer } from "node:stream/consumers";
import { routeIds } from "./zones.mjs";

const points = await buffer(process.stdin);
const lines = [];
for (let at = 0; at < points.length; at += 24) {
  const [lat, lon, time] = [0, 8, 16].map((field) => points.readDoubleLE(at + field));
  lines.push(routeIds(lat, lon, time).join(" ") + "\n");
}
process.stdout.write(lines.join(""));
