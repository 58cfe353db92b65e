-- 55 loops and room for 10 traces: the cache is flushed 5 times.
jit.opt.start("maxtrace=10")
jit.off(true)
for n = 1, 55 do
  assert(load("local s = 0 for i = 1, 500 do s = s + i end return s", "=chunk" .. n))()
end
