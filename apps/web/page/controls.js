// What the pointer, the keys and the buttons do to the game on the board.

import { confirmed } from "./dialogs.js";
import { act, download, find, make, on, reveal, write } from "./elements.js";
import { choices, choose } from "./session.js";
import { board, pointer, showBoard } from "./view.js";
import { opponent } from "./words.js";

/** @typedef {import("./table.js").Table} Table */

/** @type {Record<string, [number, number]>} */
const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const OVERLAYS = ["", "moves", "policy"];
const CANDIDATE_ROWS = 4;

/**
 * Plays on a cell, or sets it up. A stone that is set up again is taken away.
 * @type {(table: Table, name: string) => Promise<void>}
 */
const useCell = (table, name) => {
  const tool = new FormData(find("tools", HTMLFormElement)).get("tool");
  if (table.session.mode === "play" || !find("set-up", HTMLDetailsElement).open) return table.play(name);
  return table.change(() => {
    const stone = (tool === "black" || tool === "white") && !table.study.stones[tool].includes(name) ? tool : null;
    return { edit: { put: { cell: name, stone } } };
  });
};

/** @type {(table: Table, mode: "play" | "study") => void} */
const enter = (table, mode) => {
  table.session.mode = mode;
  table.react();
};

/** @type {(table: Table) => void} */
const playOn = (table) => {
  const { to_move: mover, sides_swapped: isSwapped } = table.study;
  table.session.began = (mover === "black") !== isSwapped ? "black" : "white";
  enter(table, "play");
};

/** @type {(table: Table, overlay: string) => void} */
const setOverlay = (table, overlay) => {
  choose({ [table.session.mode]: overlay });
  table.isHinted = false;
  table.react();
};

/** @type {(table: Table, step: number) => Promise<void>} */
const toSibling = (table, step) =>
  table.goTo(() => {
    const { nodes, at } = table.study;
    const siblings = nodes.flatMap(({ parent }, node) => (parent === nodes[at].parent ? node : []));
    return siblings[siblings.indexOf(at) + step];
  });

/** By the name of the button. @type {Record<string, (table: Table) => unknown>} */
const BUTTONS = {
  first: (table) => table.goTo(() => 0),
  previous: (table) => table.goTo(() => table.study.nodes[table.study.at].parent),
  next: (table) => table.goTo(() => table.next),
  last: (table) => table.goTo(() => table.study.line.at(-1)?.node),
  undo: (table) => table.goTo(() => table.beforeOwnMove),
  swap: (table) => table.study.swap && table.play(table.study.swap),
  hint: (table) => {
    table.isHinted = true;
    table.react();
  },
  resign: async (table) => {
    if (!(await confirmed("Resign this game?", "Resign"))) return;
    await table.change(() => !table.study.winner && table.moveOf("resign", table.person));
  },
  remove: async (table) => {
    if (table.next && !(await confirmed("Delete this move and all that follow it?", "Delete"))) return;
    await table.change(() => table.study.at > 0 && { edit: "remove" });
  },
  promote: (table) => table.change(() => ({ edit: "promote" })),
  turn: (table) => table.change(() => ({ edit: { turn: opponent(table.study.to_move) } })),
  review: (table) => table.review(),
  "review-game": (table) => {
    enter(table, "study");
    return table.review();
  },
  again: () => find("new", HTMLElement).click(),
  "play-on": playOn,
  "study-tab": (table) => enter(table, "study"),
  "play-tab": async (table) => {
    if (table.session.mode === "play") return table.react();
    if (!table.session.isOwn) return playOn(table);
    table.session.mode = "play";
    await table.change(() => ({ at: undefined }));
  },
  save: async (table) => download(table.study.game, await table.sgf()),
  link: () => {
    const field = find("link-text", HTMLInputElement);
    field.value = location.href;
    write("copied", "");
    reveal("on-disk", location.protocol === "file:");
    find("link-dialog", HTMLDialogElement).showModal();
    field.select();
    // Only a secure page has a clipboard, and the field serves the others.
    return navigator.clipboard?.writeText(field.value).then(() => write("copied", "It has been copied."), () => {});
  },
  zoom: (table) => {
    const { holder } = board;
    write("zoom", holder.classList.toggle("zoomed") ? "Zoom out" : "Zoom in");
    showBoard(table);
    const cell = holder.querySelector(".pointed") ?? holder.querySelector(".last") ?? holder.children[0];
    const [inner, outer] = [cell.getBoundingClientRect(), holder.getBoundingClientRect()];
    holder.scrollBy((inner.left + inner.right - outer.left - outer.right) / 2, (inner.top + inner.bottom - outer.top - outer.bottom) / 2);
  },
};

/** @type {Record<string, (table: Table) => unknown>} */
const KEYS = {
  home: BUTTONS.first,
  arrowleft: BUTTONS.previous,
  arrowright: BUTTONS.next,
  end: BUTTONS.last,
  arrowup: (table) => toSibling(table, -1),
  arrowdown: (table) => toSibling(table, 1),
  u: BUTTONS.undo,
  s: BUTTONS.swap,
  h: BUTTONS.hint,
  o: (table) => setOverlay(table, OVERLAYS[(OVERLAYS.indexOf(choices[table.session.mode]) + 1) % OVERLAYS.length]),
};

/** @type {(current: () => Table) => void} */
const listenToCells = (current) => {
  const { holder } = board;
  const point = (/** @type {string | undefined} */ name, isTapped = false) => {
    Object.assign(pointer, { at: name, isTapped });
    showBoard(current());
  };
  const named = (/** @type {Event} */ { target }) => {
    const part = target instanceof Element ? target.closest("[data-cell], [data-move]") : null;
    return part?.getAttribute("data-cell") || part?.getAttribute("data-move") || undefined;
  };
  const list = find("candidates", HTMLElement);
  for (let row = 0; row < CANDIDATE_ROWS; row++) list.append(make("button", "", make("b", ""), make("span", ""), make("span", "line")));
  list.addEventListener("focusin", (event) => list.querySelector(":focus-visible") && point(named(event)));

  let isTouch = false;
  for (const part of [holder, list]) {
    for (const type of /** @type {const} */ (["pointerover", "pointerleave"])) {
      part.addEventListener(type, (event) => event.pointerType === "touch" || point(named(event)));
    }
    part.addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
    part.addEventListener("focusout", () => pointer.isTapped || point(undefined));
    part.addEventListener("click", (event) => {
      const name = named(event);
      const needsTwo = isTouch && (part === list || holder.matches(".small:not(.zoomed)"));
      if (needsTwo && !(pointer.isTapped && pointer.at === name)) return point(name, true);
      if (isTouch || part === list) point(undefined);
      if (name) act(() => (part === list ? current().play(name) : useCell(current(), name)));
    });
  }

  // A click must not give the board the arrow keys, which otherwise step through the moves.
  holder.addEventListener("mousedown", (event) => {
    event.preventDefault();
    if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  });
  holder.addEventListener("focus", () => point(board.middle));
  holder.addEventListener("keydown", (event) => {
    const [step, at] = [STEPS[event.key], pointer.at ?? board.middle ?? ""];
    if (step) point(board.neighbour(at, step));
    else if (event.key === "Enter" || event.key === " ") act(() => useCell(current(), at));
    else if (event.key === "Escape") holder.blur();
    else return;
    event.preventDefault();
  });
};

/**
 * @param {() => Table} current The game on the board.
 * @returns {void}
 */
export function listen(current) {
  listenToCells(current);
  for (const [id, action] of Object.entries(BUTTONS)) on(id, "click", () => action(current()));
  on("overlay", "change", () => setOverlay(current(), find("overlay", HTMLSelectElement).value));
  on("level", "change", () => {
    choose({ level: find("level", HTMLSelectElement).value });
    current().react();
  });
  on("study-swap", "change", () => {
    const swap = find("study-swap", HTMLInputElement).checked;
    return current().change(() => ({ swap }));
  });
  document.addEventListener("keydown", (event) => {
    const action = KEYS[event.key.toLowerCase()];
    const isTaken = event.target instanceof Element && event.target.closest("dialog, select, [type=radio]");
    if (!action || isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (find("table", HTMLElement).hidden) return;
    event.preventDefault();
    act(() => action(current()));
  });
  document.addEventListener("visibilitychange", () => document.hidden || current().isThinking || current().react());
  window.addEventListener("resize", () => {
    board.fit();
    current().show();
  });
}
