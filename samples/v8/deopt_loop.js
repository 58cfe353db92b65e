// Each of 20 rounds deletes a global that the hot function took for constant.
function read() {
  let sum = 0;
  for (let i = 0; i < 100; i++) sum += scale * i;
  return sum;
}
for (let round = 0; round < 20; round++) {
  globalThis.scale = round;
  Array.from({ length: 20000 }, read);
  delete globalThis.scale;
}
