// A worker round the WebAssembly engine. Its first message has the program and the model, and each
// later one a question.

/**
 * @typedef {{memory: WebAssembly.Memory, reserve: (length: number) => number, start: (seed: number) => void,
 *   ask: () => number, answer: () => number}} Engine
 */

self.onmessage = ({ data: { program, model } }) => {
  const instance = new WebAssembly.Instance(program, { host: { milliseconds: () => performance.now() } });
  const engine = /** @type {Engine} */ (instance.exports);
  const hand = (/** @type {Uint8Array} */ bytes) => {
    const at = engine.reserve(bytes.length) >>> 0;
    new Uint8Array(engine.memory.buffer, at).set(bytes);
  };
  hand(model);
  engine.start(crypto.getRandomValues(new Uint32Array(1))[0]);
  self.onmessage = ({ data }) => {
    hand(new TextEncoder().encode(data));
    const [length, at] = [engine.ask(), engine.answer() >>> 0];
    self.postMessage(new TextDecoder().decode(new Uint8Array(engine.memory.buffer, at, length)));
  };
};
