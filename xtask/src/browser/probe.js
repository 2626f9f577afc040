addEventListener("load", () => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const column = index => all("tbody tr").map(row => row.cells[index].textContent);
  const numbers = index => column(index).map(text => +text.replaceAll(",", ""));
  const total = values => values.reduce((a, b) => a + b, 0);
  const click = index => all("th button")[index].click();
  const isSorted = (values, order) => values.every((value, i) => i === 0 || order(values[i - 1], value) <= 0);
  const boxes = map => all(".tile", map).map(tile => tile.getBoundingClientRect());
  const overlap = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 0.5 && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.5;
  const brightness = colour => total(colour.match(/\d+/g).slice(0, 3).map(Number)) / 3;
  const maps = all(".map");

  const checks = {
    "each tile's area is its share of the characters, at one scale before and after": () => {
      const perChar = maps[0].clientWidth * maps[0].clientHeight / total(numbers(2));
      return maps.length === 2 && maps.every((map, state) => {
        const wanted = numbers(2 + state).filter(Boolean).sort((a, b) => a - b);
        const areas = boxes(map).map(box => box.width * box.height).sort((a, b) => a - b);
        return areas.length === wanted.length && areas.every((area, i) => Math.abs(area / perChar / wanted[i] - 1) < 0.02);
      });
    },
    "no tiles overlap": () =>
      maps.map(boxes).every(tiles => tiles.length > 0 && tiles.every((a, i) => tiles.slice(0, i).every(b => !overlap(a, b)))),
    "numbers sort as numbers, both ways": () => {
      click(2);
      const ascends = isSorted(numbers(2), (a, b) => a - b);
      click(3);
      return ascends && isSorted(numbers(3), (a, b) => b - a);
    },
    "names sort": () => (click(0), isSorted(column(0), (a, b) => a.localeCompare(b))),
    "hostile names stay text": () =>
      !self.ran && all("img").length === 0 && all("script").length === 2 &&
      given.hostile.every(name => column(0).includes(name) && all(".tile").some(tile => tile.textContent === name)),
    "nothing is loaded": () => all("[src], link, [href]:not([href^='#'])").length === 0,
    "the colours follow the scheme": () => {
      const style = getComputedStyle(document.body);
      return (brightness(style.color) - brightness(style.backgroundColor)) * (given.scheme === "dark" ? 1 : -1) > 150;
    },
    "the page fits the window": () => document.documentElement.scrollWidth <= innerWidth,
  };
  const lines = Object.entries(checks).map(([name, holds]) => `probe ${holds() ? "ok" : "FAILED"}: ${name}`);
  document.body.textContent = `\n${lines.join("\n")}\n`;
});
