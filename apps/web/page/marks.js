// What is drawn on the cells, beside the stones.

import { NOTABLE } from "./words.js";

/** @typedef {Record<string, import("./board.js").Mark>} Marks */
/** @typedef {import("./types.js").Analysis} Analysis */

/** A move that gives away this much is a mistake, as in a review. */
const MISTAKE = 0.1;

/** @type {(share: number) => string} */
const number = (share) => String(Math.round(100 * share));

/**
 * The moves that the search has looked at enough for their figures to mean something.
 * @type {(analysis: Analysis) => import("./types.js").Candidate[]}
 */
export const candidates = ({ moves, swap_map: swapMap }) => {
  const most = Math.max(...moves.map(({ visits }) => visits));
  return moves.filter(({ visits }, rank) => rank === 0 || swapMap.length || visits >= most / 200).slice(0, swapMap.length ? 6 : 10);
};

/** @type {(analysis: Analysis) => Marks} */
const bestMoves = (analysis) => {
  /** @type {Marks} */
  const marks = Object.create(null);
  for (const { move, win_rate: rate } of analysis.swap_map) {
    marks[move] = { text: number(rate), style: rate < 0.5 ? "bad" : "good", tint: 1.2 * Math.abs(rate - 0.5) };
  }
  candidates(analysis).forEach(({ move, win_rate: rate }, rank) => {
    const loss = analysis.moves[0].win_rate - rate;
    const style = rank === 0 ? "best" : loss < MISTAKE ? "good" : "bad";
    marks[move] = marks[move] ? { ...marks[move], style: `${marks[move].style} best` } : { text: number(rate), style, tint: 0.45 };
  });
  return marks;
};

/** @type {(analysis: Analysis) => Marks} */
const firstImpression = ({ policy }) => {
  const top = Math.max(...Object.values(policy));
  const mark = (/** @type {number} */ share) => ({ text: share < 0.01 ? "" : number(share), tint: 0.7 * Math.sqrt(share / top) });
  return Object.fromEntries(Object.entries(policy).map(([cell, share]) => [cell, mark(share)]));
};

/** @type {(line: string[], mover: string) => Marks} */
const numbered = (line, mover) => {
  const style = (/** @type {number} */ index) => `ghost ${(index % 2 === 0) === (mover === "black") ? "black" : "white"}`;
  return Object.fromEntries(line.map((cell, index) => [cell, { text: String(index + 1), style: style(index) }]));
};

/**
 * @param {import("./table.js").Table} table
 * @param {import("./types.js").Reviewed | undefined} reviewed What the review says of the last move.
 * @param {string | undefined} pointed The cell under the pointer, or the keyboard's.
 * @returns {Marks}
 */
export function marksOf({ study, analysis, overlay }, reviewed, pointed) {
  const followed = analysis && overlay === "moves" && candidates(analysis).find(({ move }) => move === pointed);
  /** @type {Marks} */
  let marks = {};
  if (followed && followed.line.length > 1) marks = numbered(followed.line, study.to_move);
  else if (analysis && overlay) marks = overlay === "moves" ? bestMoves(analysis) : firstImpression(analysis);
  const add = (/** @type {string} */ cell, /** @type {string} */ style) => {
    marks[cell] = { ...marks[cell], style: `${marks[cell]?.style ?? ""} ${style}` };
  };
  const { move } = study.nodes[study.at];
  const last = move === "swap-pieces" && study.stones.white.length === 1 ? study.stones.white[0] : move;
  marks[last] = { style: "last", text: reviewed?.mistake ? "?" : "" };
  if (reviewed?.best && reviewed.loss >= NOTABLE && !followed) add(reviewed.best, "better");
  for (const cell of study.chain) add(cell, "chain");
  if (pointed) add(pointed, "pointed");
  return marks;
}
