// Read a prompt, and find the tasks that it fits. This mirrors calcutec/typed_prompts.py.

import { Refusal, refuseStrange, typed } from "./asking.js";

/**
 * @typedef {[string, string, string]} Rule Two antecedents, and the consequent.
 * @typedef {{words: string[], rules: Rule[], room: number}} World
 * @typedef {string[][]} Paragraph Steps, each a list of words.
 * @typedef {Map<string, string[]>} Meanings The atoms that each verbalizer may stand for.
 * @typedef {{verbalizer: string, atom: string, steps: Rule[]}} Solution
 * @typedef {{meanings: Meanings, solutions: Solution[], answer: string | null}} Truth
 */

const WHOLE_STEP = /^(x\d+ )+-> \w+$/;
const OPEN_STEP = /^x\d+( x\d+)*( ->( x\d+)?)?$/;

export const isPronoun = (/** @type {string} */ word) => word.startsWith("r");
export const isAtom = (/** @type {string} */ word) => word.startsWith("x");
export const ruleText = (/** @type {Rule} */ [a, b, c]) => `${a} ${b} -> ${c}`;
export const labelOf = (/** @type {Paragraph} */ paragraph) => paragraph.flat().at(-1) ?? "";
const byNumber = (/** @type {string} */ a, /** @type {string} */ b) => +a.slice(1) - +b.slice(1);

/** @param {World} world @param {string} text */
function wordsOf(world, text) {
  const plain = text.toLowerCase().replaceAll("→", "->");
  return refuseStrange([...(plain.match(/->|[,;.]|\w+|\S/gu) ?? [])], world.words);
}

/**
 * The demonstrations and, last, the query. A typo is refused with its line.
 * @param {World} world @param {string} text
 */
export function readPrompt(world, text) {
  typed(text);
  const paragraphs = [/** @type {Paragraph} */ ([])];
  for (const found of text.matchAll(/(\s*)([^,;.]*)([,;.]?)/g)) {
    const [, padding, written, mark] = found;
    const step = wordsOf(world, written);
    const fault = faultOf(step.join(" "), mark);
    if (fault) {
      const line = text.slice(0, found.index + padding.length).split("\n").length;
      throw new Refusal(`Line ${line}: ${fault}`);
    }
    paragraphs[paragraphs.length - 1].push(step);
    if (!mark) break;
    if (mark !== ",") paragraphs.push([]);
  }
  return paragraphs;
}

/** @param {string} step @param {string} mark What follows it: nothing, at the prompt's end. */
function faultOf(step, mark) {
  const quoted = `“${step.slice(0, 60)}”`;
  if (!mark && (!step || (WHOLE_STEP.test(step) && step.includes("r")))) {
    return "A prompt ends with its query, such as “x4 x6 x31 ->”.";
  }
  if (!step) return `“${mark}” has no step before it.`;
  if (!(mark ? WHOLE_STEP : OPEN_STEP).test(step)) {
    return `${quoted} is not one step, such as “x4 x6 -> x9”. Steps end in “,” or “;”.`;
  }
  if (mark === "," && step.includes("r")) {
    return `${quoted} ends a demonstration, so “;” must follow it.`;
  }
  return null;
}

/** @param {World} world @param {string} text @returns {import("./asking.js").Question} */
export function calcutecQuestion(world, text) {
  const lastStep = readPrompt(world, text).flat().at(-1) ?? [];
  const prompt = wordsOf(world, text);
  if (!lastStep.includes("->")) prompt.push("->");
  const pronouns = world.words.filter(isPronoun);
  const shown = pronouns.filter((word) => prompt.includes(word));
  if (shown.length && !prompt.includes(",") && prompt.at(-1) === "->") {
    return { prompt, room: 1, ends: [], choices: shown.length > 1 ? shown : pronouns };
  }
  return { prompt, room: world.room, ends: [...pronouns, ";", "."], choices: [] };
}

/** The atoms that a paragraph uses before it has derived them. @param {Paragraph} paragraph */
function premisesOf(paragraph) {
  const [given, derived] = [/** @type {Set<string>} */ (new Set()), new Set()];
  for (const step of paragraph) {
    const arrow = step.includes("->") ? step.indexOf("->") : step.length;
    for (const atom of step.slice(0, arrow)) if (!derived.has(atom)) given.add(atom);
    derived.add(step[arrow + 1]);
  }
  return given;
}

/**
 * All that follows, and for each derived atom the first rule that gives it at its least depth.
 * @param {World} world @param {Iterable<string>} premises
 */
export function forwardChain(world, premises) {
  const [follows, via] = [new Set(premises), /** @type {Map<string, Rule>} */ (new Map())];
  for (;;) {
    const fired = world.rules.filter(
      ([a, b, c]) => follows.has(a) && follows.has(b) && !follows.has(c),
    );
    if (!fired.length) return { follows, via };
    for (const rule of fired) if (!via.has(rule[2])) via.set(rule[2], rule);
    for (const rule of fired) follows.add(rule[2]);
  }
}

/** @param {World} world @param {Paragraph} paragraph */
export const followsFrom = (world, paragraph) => forwardChain(world, premisesOf(paragraph)).follows;

/**
 * A chain of thought shows its last rule. A plain demonstration may mean all that follows.
 * @param {World} world @param {Paragraph} paragraph
 */
function reachedBy(world, paragraph) {
  const derived = [...forwardChain(world, premisesOf(paragraph)).via.keys()];
  const used = paragraph[paragraph.length - 1];
  const shown = derived.filter((atom) =>
    world.rules.some(([a, b, c]) => c === atom && used.includes(a) && used.includes(b)),
  );
  return paragraph.length > 1 && shown.length ? shown : derived;
}

/**
 * What each verbalizer may stand for, going by the demonstrations, or nothing if no task fits.
 * @param {World} world @param {Paragraph[]} demonstrations @returns {Meanings}
 */
export function meaningsOf(world, demonstrations) {
  const labelled = demonstrations.filter((each) => isPronoun(labelOf(each)));
  const found = new Map();
  for (const word of new Set(labelled.map(labelOf))) {
    const others = labelled
      .filter((each) => labelOf(each) !== word)
      .flatMap((each) => [...followsFrom(world, each)]);
    const own = labelled
      .filter((each) => labelOf(each) === word)
      .map((each) => reachedBy(world, each).filter((atom) => !others.includes(atom)));
    if (own.some((atoms) => !atoms.length)) return new Map();
    const some = [...new Set(own.flat())];
    const all = some.filter((atom) => own.every((atoms) => atoms.includes(atom)));
    found.set(word, (all.length ? all : some).sort(byNumber));
  }
  return found;
}

/**
 * Every way to solve the query, shortest first, and the right answer if they agree on one.
 * @param {World} world @param {Paragraph} query @param {Meanings} meanings @returns {Truth}
 */
export function truthOf(world, query, meanings) {
  const { follows, via } = forwardChain(world, premisesOf(query));
  /** @type {(atom: string) => Rule[]} */
  const trace = (atom) => {
    const rule = via.get(atom);
    return rule ? [...new Set([...trace(rule[0]), ...trace(rule[1]), rule])] : [];
  };
  const solutions = [...meanings].flatMap(([verbalizer, atoms]) =>
    atoms
      .filter((atom) => follows.has(atom))
      .map((atom) => ({ verbalizer, atom, steps: trace(atom) })),
  );
  solutions.sort((a, b) => a.steps.length - b.steps.length);
  const answers = [...new Set(solutions.map(({ verbalizer }) => verbalizer))];
  const isSettled = answers.length === 1 && meanings.size > 1;
  return { meanings, solutions, answer: isSettled ? answers[0] : null };
}
