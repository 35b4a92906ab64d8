// The moves, with each variation set in under the move that it replaces.

import { button, find, make } from "./elements.js";
import { moveName } from "./words.js";

const holder = find("tree", HTMLElement);
/** @type {HTMLElement[]} */
let buttons = [];
/** What the buttons were made from. @type {unknown[]} */
let drawn = [];

/**
 * For each node, how many moves lead up to it.
 * @type {(nodes: import("./types.js").Branch[]) => number[]}
 */
export const moveNumbers = (nodes) => {
  /** @type {number[]} */
  const numbers = [];
  for (const { parent, colour } of nodes) numbers.push((parent === null ? 0 : numbers[parent]) + (colour ? 1 : 0));
  return numbers;
};

/** @type {(table: import("./table.js").Table) => void} */
const build = (table) => {
  const [{ nodes }, { review }, reviewed] = [table.study, table.session, table.reviewed];
  const numbers = moveNumbers(nodes);
  /** @type {number[][]} */
  const children = nodes.map(() => []);
  nodes.forEach(({ parent }, node) => parent === null || children[parent].push(node));
  buttons = nodes.map(({ colour, move }, node) => {
    const step = reviewed.get(node) ?? 0;
    const mark = review?.deciding.includes(step) ? "??" : review?.moves[step - 1]?.mistake ? "?" : "";
    const name = moveName(move) || (node ? "note" : "Start");
    const made = button(colour ? `${numbers[node]}. ${name}${mark}` : name, () => table.goTo(() => node));
    made.className = `${colour ?? ""} ${colour && mark ? "mistake" : ""}`;
    made.tabIndex = -1;
    return made;
  });
  /** @type {(first: number, into: HTMLElement) => HTMLElement} */
  const line = (first, into) => {
    into.append(buttons[first]);
    for (let node = first; children[node].length; node = children[node][0]) {
      const [main, ...others] = children[node];
      into.append(buttons[main], ...others.map((other) => line(other, make("div", "variation"))));
    }
    return into;
  };
  holder.replaceChildren(line(0, make("div", "")));
};

/** @type {(table: import("./table.js").Table) => void} */
export const showTree = (table) => {
  const sources = [table, table.study.sgf, table.session.review];
  if (sources.some((source, index) => source !== drawn[index])) build(table);
  drawn = sources;
  const [before, now] = [holder.querySelector("[aria-current]"), buttons[table.study.at]];
  if (before === now) return;
  before?.removeAttribute("aria-current");
  now.setAttribute("aria-current", "true");
  holder.scrollTop = now.offsetTop - holder.clientHeight / 2;
};
