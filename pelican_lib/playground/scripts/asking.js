// Fetch a model when it is first needed, and let it answer without freezing the page.

import { Reader, softmax } from "./model.js";

/**
 * @typedef {{network: import("./model.js").Network, words: string[], context: number}} Model
 * @typedef {{prompt: string[], room: number, ends: string[], choices: string[]}} Question
 * @typedef {{written: string[], odds: Map<string, number>, attention: number[][][]}} Reply
 * @typedef {{step: string, status: "rule" | "leap" | "wrong" | "undecided", reason: string}} Checked
 */

/** What the reader typed can't be used. The message is for them. */
export class Refusal extends Error {}

const SLICE_MS = 40;
/** @type {Map<string, Promise<Model>>} */
const opened = new Map();

/**
 * Weights come as a script, since a page that was opened from disk can fetch nothing else.
 * @param {string} name @param {string} folder
 */
export function openModel(name, folder) {
  const found = opened.get(name) ?? fetchModel(name, folder);
  opened.set(name, found);
  found.catch(() => opened.delete(name));
  return found;
}

/** @param {string} name @param {string} folder @returns {Promise<Model>} */
async function fetchModel(name, folder) {
  const stored = () => /** @type {any} */ (globalThis).pelicanModels?.[name];
  if (!stored()) {
    const script = Object.assign(document.createElement("script"), { src: `${folder}${name}.js` });
    await new Promise((resolve, reject) => {
      script.onload = resolve;
      script.onerror = () => reject(new Refusal("The model's weights could not be loaded."));
      document.head.append(script);
    });
  }
  return JSON.parse(stored(), (_, value) => (value?.floats ? floats(value.floats) : value));
}

/** @param {string} base64 */
function floats(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Float32Array(bytes.buffer);
}

/**
 * Always take the likeliest word. `odds` and `attention` are those behind the last one.
 * @param {Model} model @param {Question} question
 * @param {AbortSignal} [signal] @param {(written: string[]) => void} [watch]
 * @returns {Promise<Reply>}
 */
export async function reply(model, { prompt, room, ends, choices }, signal, watch) {
  const { words, context } = model;
  if (prompt.length > context) {
    throw new Refusal(`The input has ${prompt.length} tokens, and the limit is ${context}.`);
  }
  const [reader, text] = [new Reader(model.network), [...prompt]];
  const last = Math.min(prompt.length + room, context + 1);
  for (let place = 0, rested = performance.now(); ; place++) {
    const logits = reader.read(words.indexOf(text[place]));
    if (place + 1 === text.length) {
      const score = (/** @type {string} */ word) => logits[words.indexOf(word)];
      const best = (choices.length ? choices : words).reduce((a, b) =>
        score(b) > score(a) ? b : a,
      );
      if (text.push(best) === last || ends.includes(best)) {
        const odds = new Map(softmax([...logits]).map((chance, id) => [words[id], chance]));
        return { written: text.slice(prompt.length), odds, attention: reader.attention };
      }
    }
    if (performance.now() - rested > SLICE_MS) {
      watch?.(text.slice(prompt.length));
      await new Promise((resolve) => setTimeout(resolve));
      signal?.throwIfAborted();
      rested = performance.now();
    }
  }
}

/** The text without its padding, unless there is none or far too much. @param {string} text */
export function typed(text) {
  if (!text.trim()) throw new Refusal("The input is empty.");
  if (text.length > 100000) throw new Refusal("The input is too long.");
  return text.trim();
}

/** @param {string[]} words @param {string[]} known */
export function refuseStrange(words, known) {
  const strange = words.find((word) => !known.includes(word));
  if (strange) throw new Refusal(`“${strange.slice(0, 40)}” is not a word that this model knows.`);
  return words;
}
