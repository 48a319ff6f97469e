-- Reads latitude, longitude and time as little-endian doubles; writes a line of ids a point.
local zones = dofile("zones.lua")

-- Lua 5.1 has no string.unpack.
local function double(data, at)
  local b1, b2, b3, b4, b5, b6, b7, b8 = data:byte(at, at + 7)
  local exponent = b8 % 128 * 16 + math.floor(b7 / 16)
  local fraction = (((((b7 % 16 * 256 + b6) * 256 + b5) * 256 + b4) * 256 + b3) * 256 + b2) * 256 + b1
  local size = exponent == 0 and fraction * 2 ^ -1074 or (1 + fraction / 2 ^ 52) * 2 ^ (exponent - 1023)
  return b8 < 128 and size or -size
end

local points = io.read("*a")
for at = 1, #points, 24 do
  local ids = zones.route_ids(double(points, at), double(points, at + 8), double(points, at + 16))
  for i, id in ipairs(ids) do
    ids[i] = string.format("%d", id)
  end
  io.write(table.concat(ids, " "), "\n")
end
