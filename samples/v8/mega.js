// One load that sees eight maps, and one that sees the same fields in two orders.
function weightOf(item) {
  return item.weight;
}
function xOf(point) {
  return point.x;
}
function Point(x, y) {
  this.x = x;
  this.y = y;
}
function flipped(x, y) {
  const point = {};
  point.y = y;
  point.x = x;
  return point;
}
const items = ["a", "b", "c", "d", "e", "f", "g", "h,é"].map((key) => {
  const item = {};
  item[key] = 0;
  item["weight"] = 1;
  return item;
});
function total(rounds) {
  let sum = 0;
  for (let i = 0; i < rounds; i++) sum += weightOf(items[i & 7]);
  return sum;
}
function walk(point) {
  let sum = 0;
  for (let i = 0; i < 1000; i++) sum += xOf(point);
  return sum;
}
for (let i = 0; i < 300; i++) walk(new Point(1, 2));
walk(flipped(1, 2));
for (let i = 0; i < 300; i++) total(50000);
