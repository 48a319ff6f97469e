"""Reads latitude, longitude and time as little-endian doubles; writes a line of ids a point."""

import struct
import sys

if __name__ == "__main__":
    route_ids = __import__("zones").route_ids
    timed = "timed" in sys.argv
    while point := sys.stdin.buffer.read(24):
        lat, lon, time = struct.unpack("<ddd", point)
        ids = route_ids(lat, lon, int(time)) if timed else route_ids(lat, lon)
        sys.stdout.write(" ".join(map(str, ids)) + "\n")
