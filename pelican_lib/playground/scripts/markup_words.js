// Say in plain words what a model's symbols mean, and what is wrong with a step.

import { parseSum } from "./markup.js";

/** @typedef {import("./markup.js").Variant} Variant */

/** The key to a sum's steps, shown on its first one. @param {string} text @param {Variant} variant @param {string[]} step */
export function sumKey(text, { markup, rationale, tagged }, step) {
  const [x, y] = parseSum(text).map((number) => Number(number.at(-1)));
  const carry = Math.floor((x + y) / 10);
  const sentences = [
    rationale &&
      `Each line adds one column, from the right. “${step.join(" ")}” says that ` +
        `${x} + ${y} = ${x + y}: carry ${carry} (c${carry}) and write ${(x + y) % 10}.`,
    markup && "Letters name the columns: A is the units, B the tens.",
    markup && rationale && tagged && "Small letters mark the second number.",
    rationale && tagged && "“_” is a column with no digit.",
    "The answer stands between “>” and the last sign.",
  ];
  return sentences.filter(Boolean).join(" ");
}

/** The key to a command's steps. @param {Variant} variant @param {string[]} step @param {number} count */
export function commandKey({ markup, rationale, tagged }, step, count) {
  const unit = step.filter((word) => /^[A-Z]+$/.test(word)).join(" ");
  const times = count === 1 ? "once" : `${count} times`;
  const sentences = [
    rationale && `“${step.join(" ")}” is a plan: do ${unit} ${times}.`,
    rationale && tagged && "The first x is 4 for “around”, and the second is “twice” or “thrice”.",
    "The actions follow “>”, a repetition on each line.",
    markup && "Numbers count the repetitions, and “||” starts the second part.",
    markup && tagged && "Its numbers end in '.",
  ];
  return sentences.filter(Boolean).join(" ");
}

/**
 * Why a step is wrong.
 * @param {string[][]} steps The right ones, which end with the repetitions that `counts` counts.
 * @param {number} index @param {string[]} found @param {number[]} counts
 */
export function whyWrong(steps, index, found, counts) {
  const right = steps[index];
  const end = steps[steps.length - 1].at(-1);
  const repetitions = counts.flatMap((count) =>
    Array.from({ length: count }, (_, done) => ({ done, count })),
  );
  const repetition = repetitions[index - (steps.length - repetitions.length)];
  const differs = right.findIndex((word, place) => word !== found[place]);
  const expected = `“${right.join(" ")}”`;
  if (right[differs] === end) {
    return repetition ? `It should stop after ${repetition.count}.` : "It should stop sooner.";
  }
  if (found[differs] !== end) return `It should be ${expected}.`;
  if (!repetition) return `It stopped too soon: this should be ${expected}.`;
  return `It stopped after ${repetition.done} of ${repetition.count}: next is ${expected}.`;
}
