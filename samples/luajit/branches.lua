-- Six independent branches: 64 paths through one loop.
local band, sum = bit.band, 0
for i = 1, 200000 do
  if band(i, 1) == 0 then sum = sum + 1 end
  if band(i, 2) == 0 then sum = sum + 2 end
  if band(i, 4) == 0 then sum = sum + 3 end
  if band(i, 8) == 0 then sum = sum + 4 end
  if band(i, 16) == 0 then sum = sum + 5 end
  if band(i, 32) == 0 then sum = sum + 6 end
end
print(sum)
