// The page's parts. Text only ever goes in as text.

import { Refusal } from "./api.js";

/**
 * @template {Element} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 * @returns {Kind}
 */
export function find(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`The page has no ${id}.`);
  return found;
}

/**
 * A screen reader repeats a text that is written again, so an unchanged one is left alone.
 * @type {(id: string, text: string) => void}
 */
export const write = (id, text) => {
  const part = find(id, HTMLElement);
  if (part.textContent !== text) part.textContent = text;
};

/** @type {(id: string, isShown: unknown) => void} */
export const reveal = (id, isShown) => {
  find(id, HTMLElement).hidden = !isShown;
};

/** @type {(id: string, isEnabled: unknown) => void} */
export const enable = (id, isEnabled) => {
  find(id, HTMLButtonElement).disabled = !isEnabled;
};

/** @type {(tag: string, style: string, ...children: (Node | string)[]) => HTMLElement} */
export const make = (tag, style, ...children) => {
  const made = document.createElement(tag);
  made.className = style;
  made.append(...children);
  return made;
};

/** @type {(share: number) => string} */
export const percent = (share) => `${Math.round(100 * share)}%`;

/** @type {(word: string) => string} */
export const capital = (word) => word.charAt(0).toUpperCase() + word.slice(1);

/** @type {(error: unknown) => string} */
export const message = (error) => {
  const text = error instanceof Error ? error.message : String(error);
  return error instanceof Refusal ? `${capital(text)}.` : text;
};

/**
 * Runs an action. If it fails, a banner says why and offers to run it again.
 * @param {() => unknown} action
 * @returns {Promise<void>}
 */
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    write("error-text", message(error));
    reveal("retry", !(error instanceof Refusal));
    reveal("error", true);
    find("retry", HTMLElement).onclick = () => act(action);
  }
}

/**
 * The same for a person's action, which clears the banner.
 * @type {(action: () => unknown) => void}
 */
export const act = (action) => {
  reveal("error", false);
  void attempt(action);
};

/** @type {(id: string, type: string, action: () => unknown) => void} */
export const on = (id, type, action) => {
  find(id, HTMLElement).addEventListener(type, (event) => {
    event.preventDefault();
    act(action);
  });
};

/** @type {(text: string, action: () => unknown) => HTMLElement} */
export const button = (text, action) => {
  const made = make("button", "", text);
  made.setAttribute("type", "button");
  made.addEventListener("click", () => act(action));
  return made;
};

/** @type {(game: string, sgf: string) => void} */
export const download = (game, sgf) => {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
  link.download = `${game.split(":{")[0].replace(":", "-")}.sgf`;
  link.click();
};
