-- Makes and drops some ten million small tables and strings.
local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end

for round = 1, 150 do
  local words = { tree(14) }
  for i = 2, 20000 do words[i] = round .. ":" .. i end
end
