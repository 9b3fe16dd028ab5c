// Ordinary work for node: mixed.js SECONDS
function fibonacci(n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

const end = Date.now() + 1000 * Number(process.argv[2]);
while (Date.now() < end) {
  fibonacci(25);
  const rows = Array.from({ length: 20000 }, (_, id) => ({ id, name: `row ${id}` }));
  JSON.parse(JSON.stringify(rows)).sort((a, b) => (a.name < b.name ? -1 : 1));
}
