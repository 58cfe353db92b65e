-- Ordinary numeric, table and string work, with nothing to fix.
local function sieve(n)
  local composite, count = {}, 0
  for i = 1, n do composite[i] = false end
  for i = 2, n do
    if not composite[i] then
      count = count + 1
      for j = i * i, n, i do composite[j] = true end
    end
  end
  return count
end

local function fib(n)
  if n < 2 then return n end
  return fib(n - 1) + fib(n - 2)
end

local function sort(items, low, high)
  if low >= high then return end
  local pivot, split = items[high], low
  for i = low, high - 1 do
    if items[i] < pivot then
      items[i], items[split] = items[split], items[i]
      split = split + 1
    end
  end
  items[split], items[high] = items[high], items[split]
  sort(items, low, split - 1)
  sort(items, split + 1, high)
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector:plus(other) return vector(self.x + other.x, self.y + other.y) end

local items, words, total = {}, {}, vector(0, 0)
for i = 1, 50000 do items[i] = i * 7919 % 10007 end
sort(items, 1, #items)
for i = 1, 50000 do total = total:plus(vector(i, 1)) end
for i = 1, 50000 do words[i] = string.format("%d", items[i]) end
print(sieve(500000), fib(27), total.x, #table.concat(words))
