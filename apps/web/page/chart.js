// Curves with round numbers on their axes.

/** @typedef {import("./types.js").Curve} Curve */

/**
 * Multiples of 1, 2 or 5 times a power of ten, which cover a range in about this many steps.
 * @type {(low: number, high: number, steps: number, least?: number) => number[]}
 */
const ticks = (low, high, steps, least = 0) => {
  const rough = Math.max((high - low || 1) / steps, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.floor(low / step);
  const length = Math.max(Math.ceil(high / step) - first, 1) + 1;
  return Array.from({ length }, (_, index) => Number(((first + index) * step).toPrecision(12)));
};

/**
 * Draws curves across the whole width of a holder. With `game`, the one curve is Black's chance.
 * @param {HTMLElement} holder
 * @param {Curve[]} curves
 * @param {{mistakes: Curve, here: number | undefined, pick: (x: number) => void}} [game]
 * @returns {void}
 */
export function chart(holder, curves, game) {
  const [width, height, left] = [Math.max(holder.clientWidth, 200), game ? 110 : 160, 44];
  const ys = curves.flat().map(([, y]) => y);
  const levels = game || !ys.length ? [0, 0.5, 1] : ticks(Math.min(...ys), Math.max(...ys), 4);
  const [low, high] = [levels[0], levels[levels.length - 1]];
  const end = Math.max(...curves.flat().map(([x]) => x), 0) || 1;
  const across = (/** @type {number} */ x) => left + ((width - left - 14) * x) / end;
  const down = (/** @type {number} */ y) => 8 + ((height - 28) * (high - y)) / (high - low);

  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  /** @type {(tag: string, attributes: Record<string, string | number>, text?: string) => void} */
  const add = (tag, attributes, text = "") => {
    const part = svg.appendChild(document.createElementNS(svg.namespaceURI, tag));
    for (const [name, value] of Object.entries(attributes)) part.setAttribute(name, String(value));
    part.textContent = text;
  };
  const points = (/** @type {Curve} */ curve) => curve.map(([x, y]) => `${across(x)},${down(y)}`).join(" ");
  if (game) {
    add("polygon", { class: "whites", points: points([[0, 1], ...curves[0], [end, 1]]) });
    add("polygon", { class: "blacks", points: points([[0, 0], ...curves[0], [end, 0]]) });
  }
  for (const y of levels) {
    add("path", { class: "grid", d: `M${left} ${down(y)}H${across(end)}` });
    add("text", { x: left - 6, y: down(y) + 4, "text-anchor": "end" }, game ? `${100 * y}%` : String(y));
  }
  for (const x of ticks(0, end, width / 60, game ? 1 : 0).filter((x) => x <= end)) {
    add("text", { x: across(x), y: height - 4, "text-anchor": "middle" }, String(x));
  }
  curves.forEach((curve, index) => {
    add("polyline", { points: points(curve), class: index ? "second" : "" });
    if (game || index > 0 || curve.length >= 20) return;
    for (const [x, y] of curve) add("circle", { cx: across(x), cy: down(y), r: 3 });
  });
  if (game?.here !== undefined) add("path", { class: "here", d: `M${across(game.here)} 2V${height - 16}` });
  for (const [x, y] of game?.mistakes ?? []) add("circle", { class: "mistake", cx: across(x), cy: down(y), r: 4 });
  svg.addEventListener("click", (event) => {
    const x = event.clientX - svg.getBoundingClientRect().left;
    game?.pick(Math.round((end * (x - left)) / (width - left - 14)));
  });
  holder.replaceChildren(svg);
}
