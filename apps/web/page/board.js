// A board that the engine drew, and the stones and marks on it.

/** @typedef {{text?: string, style?: string, tint?: number}} Mark */

/** The distance between neighbours, in the drawing's units. */
const PITCH = 40;
/** Cells of fewer pixels than this are too small for a finger, and for ordinary numbers. */
const SMALL = 29;

export class Board {
  svg = "";
  /** @type {SVGGElement[]} */
  cells = [];
  /** Each cell's classes as it was drawn. @type {string[]} */
  plain = [];
  /** The drawing's own frame: left, top, width and height. */
  frame = [0, 0, 1, 1];
  /** The holder's width when this drawing's cells were last too small. */
  smallAt = 0;

  /** @param {HTMLElement} holder */
  constructor(holder) {
    this.holder = holder;
  }

  /**
   * @param {string} svg The empty board. It holds no text of a user's.
   * @param {import("./types.js").Stones} stones
   * @param {Record<string, Mark>} marks
   * @returns {void}
   */
  show(svg, stones, marks) {
    if (svg !== this.svg) this.draw(svg);
    const [black, white] = [new Set(stones.black), new Set(stones.white)];
    this.cells.forEach((cell, index) => {
      const name = cell.dataset.cell ?? "";
      const { text = "", style = "", tint = 0 } = marks[name] ?? {};
      const stone = black.has(name) ? "black" : white.has(name) ? "white" : "";
      const classes = `${this.plain[index]} ${stone} ${style}`;
      if (cell.dataset.shown === `${classes} ${tint} ${text}`) return;
      cell.dataset.shown = `${classes} ${tint} ${text}`;
      cell.setAttribute("class", classes);
      cell.querySelector(".tint")?.setAttribute("fill-opacity", String(tint));
      cell.querySelector(".mark")?.replaceChildren(this.isMap && tint && text ? `${text}%` : text);
    });
  }

  /** @type {(svg: string) => void} */
  draw = (svg) => {
    this.holder.innerHTML = this.svg = svg;
    this.smallAt = 0;
    const drawing = this.holder.children[0];
    this.cells = [...drawing.querySelectorAll("g")];
    this.plain = this.cells.map((cell) => cell.getAttribute("class")?.replace(/ (black|white)/, "") ?? "");
    this.frame = (drawing.getAttribute("viewBox") ?? "").split(" ").map(Number);
    const whole = document.createElementNS(drawing.namespaceURI, "g");
    whole.append(...drawing.children);
    drawing.replaceChildren(whole);
    drawing.setAttribute("aria-hidden", "true");
    this.fit();
  };

  /**
   * Stands the board upright if that makes small cells much larger.
   * @returns {void}
   */
  fit() {
    const drawing = this.holder.firstElementChild;
    if (!drawing || !this.holder.clientWidth) return;
    const [left, top, width, height] = this.frame;
    const [wide, tall] = [this.holder.clientWidth, parseFloat(getComputedStyle(this.holder).maxHeight)];
    const [lying, upright] = [Math.min(wide / width, tall / height), Math.min(wide / height, tall / width)];
    const turns = lying < 0.85 && upright > 1.25 * lying;
    drawing.setAttribute("viewBox", (turns ? [-top - height, left, height, width] : this.frame).join(" "));
    drawing.children[0].setAttribute("transform", `rotate(${turns ? 90 : 0})`);
    drawing.setAttribute("width", String(turns ? height : width));
    drawing.setAttribute("height", String(turns ? width : height));
    this.holder.classList.toggle("turned", turns);
    // A notice that comes and goes must not change how many taps a move takes.
    if (PITCH * (turns ? upright : lying) < SMALL) this.smallAt = wide;
    this.holder.classList.toggle("small", this.smallAt === wide);
  }

  /** A map's points show their names, which may be numbers, and lie anywhere. */
  get isMap() {
    return !!this.holder.querySelector(".map");
  }

  /** The cell that the keyboard starts from. */
  get middle() {
    if (this.isMap) {
      const offCentre = (/** @type {SVGGElement} */ cell) => {
        const { e, f } = cell.transform.baseVal[0].matrix;
        return Math.hypot(e - this.frame[2] / 2, f - this.frame[3] / 2);
      };
      return this.cells.toSorted((a, b) => offCentre(a) - offCentre(b))[0].dataset.cell;
    }
    const own = this.cells.filter((cell) => !cell.matches(".echo"));
    return own[own.length >> 1]?.dataset.cell;
  }

  /**
   * The nearest cell in a direction on the screen. Of two that are as near, a step and its opposite
   * take the same one, so that they undo each other.
   * @param {string} name
   * @param {[number, number]} step
   * @returns {string}
   */
  neighbour(name, step) {
    const [across, down] = this.holder.matches(".turned") ? [step[1], -step[0]] : step;
    const start = this.cells.find((cell) => cell.dataset.cell === name && !cell.matches(".echo"));
    const from = start?.transform.baseVal[0].matrix ?? { e: 0, f: 0 };
    const { isMap } = this;
    const distance = (/** @type {SVGGElement} */ cell) => {
      const { e, f } = cell.transform.baseVal[0].matrix;
      const [x, y] = [e - from.e, f - from.f];
      const [ahead, length] = [x * across + y * down, Math.hypot(x - down, y)];
      // On a map, any point will do that is more ahead than aside.
      return ahead > (isMap ? 0.7 * length : 0.75 * PITCH) ? length : Infinity;
    };
    const near = this.cells.filter((cell) => distance(cell) < (isMap ? Infinity : 1.1 * PITCH));
    return near.sort((a, b) => distance(a) - distance(b))[0]?.dataset.cell ?? name;
  }
}
