// Judge each step of a model's chain of thought. This mirrors calcutec/checking.py.

import { forwardChain, isAtom, ruleText } from "./calcutec.js";

/**
 * @typedef {import("./calcutec.js").World} World @typedef {import("./calcutec.js").Truth} Truth
 * @typedef {import("./asking.js").Checked} Checked
 */

/**
 * Steps that the query has finished are not the model's, so they are not judged.
 * @param {World} world @param {import("./calcutec.js").Paragraph} query @param {Truth} truth
 * @param {string[]} written @returns {Checked[]}
 */
export function checkChain(world, query, truth, written) {
  const known = new Set(query.flat().filter(isAtom));
  const [given, concluded] = query[query.length - 1].join(" ").split(" ->");
  const opening = concluded ? [] : [given, "->"];
  const [paragraph] = [...opening, ...written].join(" ").split(/[;.]/);
  const steps = paragraph.split(",").map((step) => step.trim());
  return steps.filter(Boolean).map((step) => {
    const words = step.split(" ");
    const [status, reason] = judgeStep(world, words, known, truth);
    if (status !== "wrong") for (const atom of words.filter(isAtom)) known.add(atom);
    return { step, status, reason };
  });
}

/**
 * @param {World} world @param {string[]} step @param {Set<string>} known @param {Truth} truth
 * @returns {[Checked["status"], string]}
 */
function judgeStep(world, step, known, truth) {
  const [used, word] = [step.slice(0, -2), step[step.length - 1]];
  if (!used.length || step.indexOf("->") !== used.length || word === "->") {
    return ["wrong", "this is not a step"];
  }
  const unknown = used.find((each) => !known.has(each));
  if (unknown) return ["wrong", `${unknown} has not been shown`];
  if (!isAtom(word) && !truth.answer) return ["undecided", "the prompt has no one right answer"];
  const goals = isAtom(word)
    ? [...forwardChain(world, known).follows].filter((atom) => atom === word)
    : truth.solutions.filter(({ verbalizer }) => verbalizer === word).map(({ atom }) => atom);
  if (!goals.length) return ["wrong", `${word} doesn't follow`];
  const rule = world.rules.find(
    ([a, b, c]) => goals.includes(c) && used.includes(a) && used.includes(b),
  );
  if (!rule) return ["leap", `${word} does follow, but not by one rule from these`];
  const condition = goals.length > 1 ? `, if ${word} stands for ${rule[2]}` : "";
  return ["rule", `${ruleText(rule)}${condition}`];
}
