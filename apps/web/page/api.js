// The server's requests, and the types of its answers.

/**
 * @typedef {"black" | "white"} Colour
 * @typedef {{black: string[], white: string[]}} Stones
 * @typedef {{game?: string, record: string, coordinates?: string, visits?: number, swap?: boolean}} Question
 * @typedef {{game: string, goal: string, svg: string, stones: Stones, to_move: Colour,
 *   winner: string | null, swap: string | null, sgf: string, notes: string[], caveat: string | null}} Position
 * @typedef {{move: string, win_rate: number}} RatedMove
 * @typedef {{policy: Record<string, number>, win_rate: number, moves: (RatedMove & {visits: number})[]}} Hint
 * @typedef {{best: string, best_win_rate: number, line: string[]}} Advice
 * @typedef {RatedMove & Partial<Advice> & {number: number, colour: Colour, black_win_rate: number,
 *   loss: number, mistake: boolean, comment: string}} Reviewed
 * @typedef {Position & {comment: string, positions: Stones[], review: {players: string[], sides_swapped: boolean,
 *   first_black_win_rate: number, moves: Reviewed[], deciding: number[], swap_map: RatedMove[]}}} Review
 * @typedef {[number, number][]} Curve
 * @typedef {{elo: number, elo_low: number | null, elo_high: number | null, pairs: number}} Lead
 * @typedef {{against_shipped: Lead | null, against_init: Lead | null, game: string, is_training: boolean, seconds: number, steps: number, games: number,
 *   ratings: Curve, losses: Record<string, Curve>, recent: {sgf: string, winner: string, moves: number}[]}} Run
 * @typedef {{about: {game: string, kinds: string[], has_run: boolean}, run: Run, position: Position,
 *   move: RatedMove, hint: Hint, review: Review}} Answers
 */

/**
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {Question} [question]
 * @returns {Promise<Answers[Name]>}
 */
export async function ask(name, question) {
  const headers = { "content-type": "application/json" };
  const options = question && { method: "POST", headers, body: JSON.stringify(question) };
  const response = await fetch(`api/${name}`, options).catch(() => {
    throw new Error("The server does not answer. Check that hexzero serve is still running.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
