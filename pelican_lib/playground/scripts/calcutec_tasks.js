// The built-in prompts, and how far the task that the reader chose decides what is right.

import { followsFrom, labelOf, meaningsOf, truthOf } from "./calcutec.js";

/**
 * @typedef {{atoms: string[], demonstrations: string[], queries: string[]}} Task
 *   Each class is one of `atoms`, and the demonstrations call them r1 and r2.
 * @typedef {{task: Task, shots: number, isPlain: boolean, query: number, labels: string[]}} Choice
 *   `labels` holds the verbalizer of each class.
 * @typedef {import("./calcutec.js").Truth & {basis: string}} Grounded
 *   `basis` tells the reader where the truth comes from, or why there is none.
 */

/** @param {Task} task @param {string[]} labels */
export const taskName = ({ atoms }, labels) =>
  atoms.map((atom, i) => `${labels[i]} is ${atom}`).join(", ");

/** @param {string} text @param {Record<string, string>} names */
export const relabel = (text, names) =>
  text.replace(/\br\d+\b/gi, (word) => names[word.toLowerCase()] ?? word);

/** @param {Choice} choice */
export function builtInPrompt({ task, shots, isPlain, query, labels }) {
  const shown = task.demonstrations.slice(0, shots);
  const lines = isPlain ? shown.map((line) => line.replace(/->.*->/, "->")) : shown;
  const text = [...lines, task.queries[query % task.queries.length]].join(" ;\n");
  return relabel(text, { r1: labels[0], r2: labels[1] });
}

/** @param {string} text */
export function shuffleLabels(text) {
  const left = [...(text.match(/\br\d+\b/gi) ?? [])];
  const draw = () => left.splice(Math.floor(Math.random() * left.length), 1)[0];
  return text.replace(/\br\d+\b/gi, draw);
}

/**
 * The chosen task decides, so long as the demonstrations are its own. Otherwise only they can.
 * @param {import("./calcutec.js").World} world
 * @param {import("./calcutec.js").Paragraph[]} prompt @param {Choice} choice @returns {Grounded}
 */
export function groundTruth(world, prompt, { task, labels }) {
  const [demonstrations, query] = [prompt.slice(0, -1), prompt[prompt.length - 1]];
  const shown = demonstrations.map((each) => {
    const follows = followsFrom(world, each);
    return { label: labelOf(each), atoms: task.atoms.filter((atom) => follows.has(atom)) };
  });
  const hasItsInputs = shown.every(({ atoms }) => atoms.length === 1);
  const labelsOf = task.atoms.map((atom) =>
    shown.filter(({ atoms }) => atoms[0] === atom).map(({ label }) => label),
  );

  if (hasItsInputs && labelsOf.every((used, i) => used.every((word) => word === labels[i]))) {
    const truth = truthOf(world, query, new Map(labels.map((word, i) => [word, [task.atoms[i]]])));
    const count = truth.solutions.length ? "both classes" : "neither class";
    const untold = shown.length ? "" : " No demonstration tells the model so.";
    const aside = truth.answer ? untold : ` The query is in ${count}, so no answer is right.`;
    return { ...truth, basis: `In the chosen task ${taskName(task, labels)}.${aside}` };
  }
  if (hasItsInputs && labelsOf.some((used) => new Set(used).size > 1)) {
    const basis = "One class of the chosen task has two labels here, so no answer is right.";
    return { ...truthOf(world, query, new Map()), basis };
  }
  const truth = truthOf(world, query, meaningsOf(world, demonstrations));
  return { ...truth, basis: inferredBasis(truth) };
}

/** @param {import("./calcutec.js").Truth} truth */
function inferredBasis({ meanings, solutions, answer }) {
  if (!meanings.size) return "No meaning of the pronouns fits these lines, so no answer is right.";
  if (meanings.size === 1) return "Only one class is shown, so the prompt fits several tasks.";
  const meant = [...meanings].map(([word, atoms]) => `${word} is ${atoms.join(" or ")}`);
  const opening = `Going by the demonstrations, ${meant.join(", and ")}.`;
  if (!solutions.length) return `${opening} None of these follows from the query.`;
  if ([...meanings.values()].every((atoms) => atoms.length === 1)) {
    return answer ? opening : `${opening} The query is in more than one class.`;
  }
  const outcome = answer ? "agree" : "disagree";
  return `${opening} So the prompt fits several tasks, which ${outcome} on the answer.`;
}
