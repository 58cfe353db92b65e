// One class, and an object that is used as a dictionary: nothing to report.
class Vector {
  constructor(x, y) {
    this.x = x;
    this.y = y;
  }
  add(other) {
    return new Vector(this.x + other.x, this.y + other.y);
  }
}
function travel(steps) {
  const step = new Vector(1.5, 2.5);
  let at = new Vector(0.5, 0.5);
  for (let i = 0; i < steps; i++) at = at.add(step);
  return at.x;
}
function tally(words) {
  const counts = {};
  for (let i = 0; i < words; i++) counts[`w${i % 50}`] = i;
  return counts;
}
for (let i = 0; i < 30; i++) travel(500000), tally(20000);
