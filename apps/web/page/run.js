// A training run's curves and games.

import { ask } from "./api.js";
import { Board } from "./board.js";
import { button, capital, chart, find, write } from "./elements.js";
import { review } from "./review.js";

let drawnGames = "";

/** @type {(curve: import("./api.js").Curve) => import("./api.js").Curve} */
const inMinutes = (curve) => curve.map(([seconds, value]) => [seconds / 60, value]);

/** @type {(game: import("./api.js").Run["recent"][0]) => Promise<HTMLElement>} */
const card = async ({ sgf, winner, moves }) => {
  const position = await ask("position", { record: sgf });
  const [made, holder] = [document.createElement("div"), document.createElement("div")];
  new Board(holder).show(position.svg, position.stones, {});
  const result = winner === "draw" ? "A draw" : `${capital(winner)} won`;
  made.className = "card";
  made.append(holder, button(`${result} after ${moves} moves. Review`, () => review({ record: sgf })));
  return made;
};

/** @type {(lead: import("./api.js").Lead | null, opponent: string) => string} */
const leadOver = (lead, opponent) => {
  if (!lead) return "";
  const whole = (/** @type {number} */ elo) => Math.round(elo).toLocaleString("en", { signDisplay: "exceptZero" });
  const { elo, elo_low: low, elo_high: high } = lead;
  let figure = `${whole(elo)} Elo, with a 95% interval of ${whole(low ?? 0)} to ${whole(high ?? 0)}`;
  if (low === null) figure = `below ${whole(high ?? 0)} Elo`;
  else if (high === null) figure = `above ${whole(low)} Elo`;
  return `Against ${opponent}, the newest model is ${figure}. `;
};

/** @returns {Promise<void>} */
export async function refresh() {
  const run = await ask("run");
  const counts = `${run.games.toLocaleString("en")} games, ${run.steps.toLocaleString("en")} steps`;
  const state = run.is_training ? "training" : "not training";
  write("run-status", `${run.game}, ${state}: ${(run.seconds / 60).toFixed(1)} minutes, ${counts}`);
  write("run-leads", leadOver(run.against_shipped, "the built-in net") + leadOver(run.against_init, "the model that it began with"));
  chart(find("ratings", HTMLElement), [inMinutes([[0, 0], ...run.ratings])]);
  for (const head of ["policy", "value"]) {
    const curves = [run.losses[`loss/${head}`], run.losses[`validation/${head}`]];
    chart(find(`${head}-loss`, HTMLElement), curves.map(inMinutes));
  }
  if (drawnGames !== JSON.stringify(run.recent)) {
    find("recent", HTMLElement).replaceChildren(...(await Promise.all(run.recent.map(card))));
    drawnGames = JSON.stringify(run.recent);
  }
}
