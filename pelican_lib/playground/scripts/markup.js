// Write a sum or a command in the model's symbols, with its right steps. This mirrors tagged.py,
// and terse.py for a model that was trained without `tagged`.

import { Refusal, refuseStrange, typed } from "./asking.js";

/**
 * @typedef {{markup: boolean, rationale: boolean, inverted: boolean, tagged: boolean}} Variant
 * @typedef {{instruction: string[], rationale: string[][], output: string[][],
 *   answer: string, counts: number[]}} Problem `counts` has the repetitions of each part.
 */

/** A to Z, then AA, AB and so on. @type {(place: number) => string} */
const letter = (place) =>
  (place < 26 ? "" : letter(Math.floor(place / 26) - 1)) + String.fromCharCode(65 + (place % 26));

// The rule of numerals.py and addition.py. One table of cases tests both.
const TYPED_SUM = /^(?:add(?: the numbers)? )?([^+]+?) ?(?:\+|and) ?([^+]*\d)[ =?.]*(?:->)?$/i;
const TAGGED = /^(?:[A-Z]{1,2} ?\d ?)+$/;
const WHOLE = [
  /^\d+(?:_\d+)*$/,
  /^\d(?: \d)+$/, // as the prompts spell a number
  /^[1-9]\d{0,2}([, '’])\d{3}(?:\1\d{3})*$/,
  /^[1-9]\d?(?:,\d\d)+,\d{3}$/, // lakhs and crores
];
const LONGEST_TYPED = 2000;

/** @param {string} text */
function isWholeNumber(text) {
  if (!TAGGED.test(text)) return WHOLE.some((form) => form.test(text));
  const tags = [...(text.match(/[A-Z]+/g) ?? [])].reverse();
  return tags.every((tag, place) => tag === letter(place));
}

/** The digits of a typed sum's two numbers. @param {string} text */
export function parseSum(text) {
  const plain = typed(text)
    .replace(/[！-～]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0))
    .replace(/\s+/g, " ");
  if (plain.length > LONGEST_TYPED) throw new Refusal("The sum is too long.");
  const numbers = plain.match(TYPED_SUM)?.slice(1);
  if (!numbers?.every(isWholeNumber)) {
    const quoted = `“${plain.slice(0, 40)}”`;
    throw new Refusal(`${quoted} is not a sum of two whole numbers, such as 4758 + 4742.`);
  }
  return numbers.map((number) => `${BigInt(number.replace(/\D/g, ""))}`);
}

/** @param {string} text @param {Variant} variant @param {number} most @returns {Problem} */
export function readSum(text, { markup, tagged }, most) {
  const [a, b] = parseSum(text);
  const length = Math.max(a.length, b.length);
  if (length > most) throw new Refusal(`This model takes ${most} digits at most, not ${length}.`);

  const tag = (/** @type {number} */ place) => (markup ? [letter(place)] : []);
  const spell = (/** @type {string} */ n) =>
    [...n].flatMap((d, i) => [...tag(n.length - 1 - i), d]);
  /** @type {(place: number, x?: string, y?: string) => string[]} */
  const fetched = (place, x, y) =>
    tagged
      ? [...tag(place), x ?? "_", ...tag(place).map((word) => word.toLowerCase()), y ?? "_"]
      : [...tag(place), x ?? "0", y ?? "0"];
  const rationale = [];
  let carry = 0;
  for (let place = 0; place < length; place++) {
    const [x, y] = [a, b].map((number) => number.at(-1 - place));
    const total = carry + Number(x ?? 0) + Number(y ?? 0);
    carry = Math.floor(total / 10);
    rationale.push([...fetched(place, x, y), `c${carry}`, ...tag(place), `${total % 10}`]);
  }
  const last = [...(tagged ? fetched(length) : []), ...(carry ? [...tag(length), "1"] : [])];
  if (last.length) rationale.push(last);
  const answer = `${BigInt(a) + BigInt(b)}`;
  const instruction = [...spell(a), "+", ...spell(b).map((word) => word.toLowerCase())];
  return { instruction, rationale, output: [spell(answer)], answer, counts: [] };
}

const SPOKEN = "walk look run jump turn opposite around left right twice thrice and after";
const PHRASE =
  /^(walk|look|run|jump|turn)(?:(?: (opposite|around))? (left|right))?(?: (twice|thrice))?$/;

/** @param {string} text @param {Variant} variant @returns {Problem} */
export function readCommand(text, { markup, tagged }) {
  const words = typed(text)
    .toLowerCase()
    .replace(/[.! ]+$/, "")
    .split(/\s+/);
  const phrases = refuseStrange(words, SPOKEN.split(" "))
    .join(" ")
    .split(/ (?:and|after) /);
  const parts = phrases.map((phrase) => {
    const [whole, verb, manner, side, times] = phrase.match(PHRASE) ?? [];
    if (!whole || phrases.length > 2 || (verb === "turn" && !side)) {
      throw new Refusal("That is not a SCAN command, such as “jump left twice after walk”.");
    }
    const moves = [side, manner === "opposite" && side, verb !== "turn" && verb];
    const unit = moves.flatMap((word) => (word ? [word.toUpperCase()] : []));
    const factors = [manner === "around" ? 4 : 1, { twice: 2, thrice: 3 }[times] ?? 1];
    return { unit, factors, count: factors[0] * factors[1] };
  });
  if (words.includes("after")) parts.reverse();
  /** @type {(count: number, part: number) => string} */
  const counter = (count, part) => (tagged && markup && part ? `${count}'` : `${count}`);
  const output = parts.flatMap(({ unit, count }, part) =>
    Array.from({ length: count }, (_, done) =>
      markup ? [...(part && !done ? ["||"] : []), ...unit, counter(done + 1, part)] : unit,
    ),
  );
  return {
    instruction: words,
    rationale: parts.map(({ unit, factors, count }, part) =>
      tagged
        ? [...factors.map((n) => `x${n}`), counter(count, part), ...unit]
        : [...unit, `${count}`],
    ),
    output,
    answer: parts.flatMap(({ unit, count }) => Array(count).fill(unit).flat()).join(" "),
    counts: parts.map(({ count }) => count),
  };
}

/** The question, and the right completion step by step. @param {Problem} problem @param {Variant} variant */
export function arrange({ instruction, rationale, output }, variant) {
  const steps = [...(variant.rationale ? rationale : []), ...output].map((step) => [...step]);
  steps[steps.length - output.length].unshift(">");
  steps[steps.length - 1].push(variant.inverted ? "=" : ".");
  const room = steps.flat().length + (variant.inverted ? rationale.flat().length + 1 : 0) + 8;
  const prompt = ["^", ...instruction, "="];
  return { question: { prompt, room, ends: [".", "="], choices: [] }, steps };
}

/**
 * Each step beside the right one, up to the first that is wrong.
 * @param {string[][]} steps @param {string[]} written
 * @returns {import("./asking.js").Checked[]}
 */
export function checkSteps(steps, written) {
  /** @type {import("./asking.js").Checked[]} */
  const checked = [];
  let place = 0;
  for (const right of steps) {
    const step = written.slice(place, (place += right.length)).join(" ");
    if (step !== right.join(" ")) {
      return [...checked, { step, status: "wrong", reason: `not ${right.join(" ")}` }];
    }
    checked.push({ step, status: "rule", reason: "" });
  }
  return checked;
}

/** The digits or the actions of an output that was finished. @param {string[]} written @param {boolean} isSum */
export function answerOf(written, isSum) {
  const rest = written.includes(">") ? written.slice(written.indexOf(">") + 1) : [];
  const output = rest.slice(
    0,
    Math.max(
      0,
      rest.findIndex((word) => "^+=>.".includes(word)),
    ),
  );
  if (isSum) return output.join("").replace(/\D/g, "");
  return output
    .filter((word) => !/^[\d|']+$/.test(word))
    .join(" ")
    .toUpperCase();
}
