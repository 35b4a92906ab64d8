// The review of a record, move by move.

import { ask } from "./api.js";
import { Board, rateMarks } from "./board.js";
import { button, capital, chart, download, find, on, onKeys, percent, write } from "./elements.js";

const board = new Board(find("review-board", HTMLElement));
const [text, list] = [find("record", HTMLTextAreaElement), find("move-list", HTMLElement)];

/** @type {import("./api.js").Review | undefined} */
let shown;
let step = 0;

/** @type {(move: import("./api.js").Reviewed) => string} */
const verdict = ({ number, colour, move, win_rate: rate, mistake, loss, best, best_win_rate: bestRate, line }) => {
  const played = `${number}. ${capital(colour)} ${move} wins ${percent(rate)}.${mistake ? " A mistake." : ""}`;
  if (!line) return played;
  const better = loss >= 0.005 ? ` Better was ${best}, with ${percent(bestRate ?? 0)}.` : "";
  return `${played}${better} Main line: ${line.join(" ")}`;
};

/** @type {(number: number) => void} */
const goTo = (number) => {
  if (!shown) return;
  const { moves, swap_map: swapMap, first_black_win_rate: firstRate } = shown.review;
  step = Math.max(0, Math.min(number, moves.length));
  const move = moves[step - 1];
  const marks = rateMarks(swapMap);
  if (move) marks[move.move] = { style: "last", text: move.mistake ? "?" : "" };
  if (move?.best && move.loss >= 0.005) marks[move.best] = { style: "best", text: "!", tint: 0.3 };
  board.show(shown.svg, shown.positions[step], marks);

  const opening = swapMap.length
    ? "Black's chance in percent after each first move. Swap the green ones."
    : `Before the first move, Black wins ${percent(firstRate)}.`;
  write("said", move ? verdict(move) : opening);
  write("comment", move ? move.comment : shown.comment);
  [...list.children].forEach((entry, index) => entry.setAttribute("aria-current", String(index + 1 === step)));
  const entry = list.children[step - 1];
  if (entry instanceof HTMLElement) list.scrollTop = entry.offsetTop - list.clientHeight / 2;

  /** @type {(move: import("./api.js").Reviewed) => [number, number]} */
  const point = ({ number, black_win_rate: rate }) => [number, rate];
  const [curve, mistakes] = [find("curve", HTMLElement), moves.filter(({ mistake }) => mistake).map(point)];
  curve.hidden = moves.length === 0;
  chart(curve, [[[0, firstRate], ...moves.map(point)]], { range: [0, 1], label: percent, mistakes, here: step, pick: goTo });
};

/**
 * Has a record reviewed, and shows it.
 * @param {import("./api.js").Question} question
 * @returns {Promise<void>}
 */
export async function review(question) {
  location.hash = "#review";
  text.value = question.record;
  const starter = find("start-review", HTMLButtonElement);
  [starter.disabled, starter.textContent] = [true, "Reviewing…"];
  try {
    shown = await ask("review", question);
  } finally {
    [starter.disabled, starter.textContent] = [false, "Review"];
  }
  const { players, sides_swapped, moves, deciding } = shown.review;
  const [black, white] = sides_swapped ? players.toReversed() : players;
  const names = black || white ? `: ${black || "?"} (Black) against ${white || "?"} (White)` : "";
  const result = shown.winner === "draw" ? "a draw" : `${capital(shown.winner ?? "")} won`;
  write("players", `${shown.game}${names}${shown.winner ? `, ${result}` : ""}`);
  write("review-caveat", shown.caveat ? `${shown.caveat}.` : "");
  write("record-notes", shown.notes.map((note) => `${capital(note)}.`).join(" "));
  /** @type {(label: string, move: import("./api.js").Reviewed) => HTMLElement} */
  const link = (label, { number, move, mistake }) => {
    const made = button(`${label}${number}. ${move}${mistake ? " ?" : ""}`, () => goTo(number));
    made.classList.toggle("mistake", mistake);
    return made;
  };
  list.replaceChildren(...moves.map((move) => link("", move)));
  find("deciding", HTMLElement).replaceChildren(...deciding.map((n) => link("Deciding: ", moves[n - 1])));
  find("verdict", HTMLElement).hidden = false;
  goTo(moves.length);
  find("previous", HTMLElement).focus({ preventScroll: true });
  window.scrollTo(0, 0);
}

/** @returns {void} */
export function start() {
  const [file, game] = [find("file", HTMLInputElement), find("record-game", HTMLInputElement)];
  const open = (/** @type {string} */ record) =>
    review({ record, game: game.value.trim() || undefined, coordinates: find("coordinates", HTMLSelectElement).value });
  on("open-record", "submit", () => open(text.value));
  on("file", "change", async () => {
    const chosen = file.files?.[0];
    // The same file can then be chosen again, once it is mended.
    file.value = "";
    if (chosen && chosen.size > 1e6) throw new Error("The file is larger than the limit of 1 MB.");
    const record = await chosen?.text();
    if (record?.includes("\0")) throw new Error("The file is not UTF-8 text. Save it as UTF-8.");
    if (record?.trim() === "") throw new Error("The file is empty.");
    if (record !== undefined) await open(record);
  });
  const moves = { first: () => goTo(0), previous: () => goTo(step - 1), next: () => goTo(step + 1), last: () => goTo(Infinity) };
  for (const [id, action] of Object.entries(moves)) on(id, "click", action);
  onKeys("review", { home: moves.first, arrowleft: moves.previous, arrowright: moves.next, end: moves.last });
  on("save-review", "click", () => shown && download(shown.game, shown.sgf));
  window.addEventListener("resize", () => goTo(step));
}
