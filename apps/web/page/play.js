// A game against the model.

import { ask } from "./api.js";
import { Board, rateMarks } from "./board.js";
import { attempt, capital, download, find, on, onKeys, percent, write } from "./elements.js";
import { review } from "./review.js";

/** @type {Record<string, string>} */
const SIZES = { hex: "11", y: "13", cylinder: "5x7", rex: "6", "t-rex": "6" };

const board = new Board(find("play-board", HTMLElement));
const overlay = find("overlay", HTMLSelectElement);
const [kind, size] = [find("kind", HTMLSelectElement), find("size", HTMLInputElement)];

/** @typedef {{game: string, side: string, swap: boolean, moves: string[]}} Game */
/** @type {Game} */
let current = { game: "", side: "black", swap: true, moves: [] };
/** @type {import("./api.js").Position | undefined} */
let position;
// Counts the changes, so that an answer about an older position is dropped.
let version = 0;

/** @type {(moves: string[]) => boolean} */
const isPersonsTurn = (moves) => current.side === "both" || (moves.length % 2 === 0) === (current.side === "black");

/** @type {(position: import("./api.js").Position) => string} */
const status = ({ winner, to_move: mover }) => {
  const { side, moves } = current;
  if (winner === "draw") return "A draw.";
  if (side === "both") return winner ? `${capital(winner)} wins.` : `${capital(mover)} to move.`;
  const swapped = moves[1] === "swap-sides";
  if (winner) return `${(winner === side) !== swapped ? "You win" : "hexzero wins"}, as ${capital(winner)}.`;
  if (!isPersonsTurn(moves)) return "hexzero is thinking…";
  return `${moves.at(-1)?.startsWith("swap") ? "hexzero swapped. " : ""}Your move, as ${capital(mover)}.`;
};

/**
 * Shows a game, and then lets the model move or give its overlay.
 * @param {Game} game
 * @returns {Promise<void>}
 */
async function enter(game) {
  const mine = ++version;
  const question = { game: game.game, record: game.moves.join(" ") };
  board.holder.classList.remove("open");
  let found;
  try {
    found = await ask("position", question);
  } finally {
    if (mine === version && !found && position && !position.winner) {
      board.holder.classList.toggle("open", isPersonsTurn(current.moves));
    }
  }
  if (mine !== version) return;
  [current, position] = [game, found];
  sessionStorage.setItem("game", JSON.stringify(game));

  const { moves } = game;
  const isOpen = !found.winner && isPersonsTurn(moves);
  const last = { [moves.at(-1) ?? ""]: { style: "last" } };
  board.show(found.svg, found.stones, last);
  board.holder.classList.toggle("open", isOpen);
  board.holder.dataset.mover = found.to_move;
  write("status", status(found));
  write("goal", found.goal);
  write("caveat", found.caveat ? `${found.caveat}.` : "");
  write("moves", moves.join(" "));
  write("chance", "");
  find("undo", HTMLButtonElement).disabled = !moves.some((_, n) => isPersonsTurn(moves.slice(0, n)));
  find("swap", HTMLButtonElement).disabled = !(isOpen && game.swap && found.swap);
  find("resign", HTMLButtonElement).disabled = !isOpen;

  if (!found.winner && !isOpen) {
    const visits = Number(find("level", HTMLSelectElement).value);
    const { move } = await ask("move", { ...question, visits, swap: game.swap });
    if (mine === version) await enter({ ...game, moves: [...moves, move] });
  } else if (isOpen && overlay.value) {
    const hint = await ask("hint", { ...question, visits: 2000 });
    if (mine !== version) return;
    board.show(found.svg, found.stones, { ...last, ...hintMarks(hint) });
    write("chance", `${capital(found.to_move)} wins ${percent(hint.win_rate)}. The best move is ${hint.moves[0].move}.`);
  }
}

/** @type {(hint: import("./api.js").Hint) => Record<string, import("./board.js").Mark>} */
const hintMarks = ({ policy, moves }) => {
  if (overlay.value === "rates") {
    const marks = rateMarks(moves.slice(0, 12));
    marks[moves[0].move].style += " best";
    return marks;
  }
  const top = Math.max(...Object.values(policy));
  const mark = (/** @type {number} */ share) => ({
    text: share < 0.01 ? "" : String(Math.round(100 * share)),
    tint: 0.7 * Math.sqrt(share / top),
  });
  return Object.fromEntries(Object.entries(policy).map(([cell, share]) => [cell, mark(share)]));
};

/** @type {(move: string) => Promise<void>} */
const play = async (move) => {
  if (board.holder.matches(".open")) await enter({ ...current, moves: [...current.moves, move] });
};

/** @type {() => Promise<void>} */
const undo = async () => {
  const { moves } = current;
  const length = moves.findLastIndex((_, n) => isPersonsTurn(moves.slice(0, n)));
  if (length >= 0) await enter({ ...current, moves: moves.slice(0, length) });
};

/** @type {() => Promise<void>} */
const swap = async () => {
  if (current.swap && position?.swap) await play(position.swap);
};

/** @type {() => Promise<void>} */
const newGame = () =>
  enter({
    game: `${kind.value}:${size.value}`,
    side: find("side", HTMLSelectElement).value,
    swap: find("swap-rule", HTMLInputElement).checked,
    moves: [],
  });

/**
 * @param {{game: string, kinds: string[]}} about
 * @returns {Promise<void>}
 */
export function start({ game, kinds }) {
  board.listen((name) => void attempt(() => play(name)));
  on("new-game", "submit", newGame);
  on("kind", "change", () => (size.value = SIZES[kind.value.replace("misere-", "")] ?? "5"));
  on("overlay", "change", () => enter(current));
  on("undo", "click", undo);
  on("swap", "click", swap);
  on("resign", "click", () => play("resign"));
  on("save", "click", () => position && download(position.game, position.sgf));
  on("to-review", "click", () => position && review({ record: position.sgf }));
  const nextOverlay = () => {
    overlay.selectedIndex = (overlay.selectedIndex + 1) % overlay.length;
    return enter(current);
  };
  onKeys("play", { u: undo, s: swap, o: nextOverlay });

  // A reload goes on with the game.
  /** @type {Game} */
  const first = JSON.parse(sessionStorage.getItem("game") ?? "null") ?? { ...current, game };
  kind.append(...kinds.map((name) => new Option(name)));
  [kind.value, size.value] = first.game.split(":");
  find("side", HTMLSelectElement).value = first.side;
  find("swap-rule", HTMLInputElement).checked = first.swap;
  return enter(first);
}
