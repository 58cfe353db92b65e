-- Three tables whose hash parts differ in size meet at one line.
local small = { x = 1 }
local middle = { x = 2, a = 0, b = 0, c = 0 }
local large = { x = 3, a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0 }
local points, sum = {}, 0
jit.off()
for i = 1, 3000 do points[i] = i <= 1000 and small or i <= 2000 and middle or large end
jit.on()
for i = 1, 3000 do
  sum = sum + points[i].x
end
print(sum)
