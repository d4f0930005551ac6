// Read Calcutec, and check a chain against the rules. This mirrors calcutec/checking.py.

import { Refusal, refuseStrange, typed } from "./asking.js";

/**
 * @typedef {[string, string, string]} Rule Two antecedents, and the consequent.
 * @typedef {{words: string[], rules: Rule[], room: number}} World
 * @typedef {import("./asking.js").Checked} Checked
 */

export const isPronoun = (/** @type {string} */ word) => word.startsWith("r");
export const ruleText = (/** @type {Rule} */ [a, b, c]) => `${a} ${b} -> ${c}`;
const byNumber = (/** @type {string} */ a, /** @type {string} */ b) => +a.slice(1) - +b.slice(1);

/** @param {World} world @param {string} text @returns {import("./asking.js").Question} */
export function calcutecQuestion(world, text) {
  const words =
    typed(text)
      .toLowerCase()
      .replaceAll("→", "->")
      .match(/->|[,;.]|\w+|\S/gu) ?? [];
  const prompt = refuseStrange([...words], world.words);
  const query = prompt.slice(prompt.findLastIndex((word) => ",;.".includes(word)) + 1);
  if (!query.length) throw new Refusal("A prompt ends with its query, such as “x4 x6 x31 ->”.");
  if (!query.includes("->")) prompt.push("->");
  const pronouns = world.words.filter(isPronoun);
  const shown = pronouns.filter((word) => prompt.includes(word));
  if (shown.length && !prompt.includes(",") && prompt.at(-1) === "->") {
    return { prompt, room: 1, ends: [], choices: shown.length > 1 ? shown : pronouns };
  }
  return { prompt, room: world.room, ends: [...pronouns, ";", "."], choices: [] };
}

/** The pieces between some punctuation. @param {string[]} words @param {string} marks */
export function pieces(words, marks) {
  const found = [/** @type {string[]} */ ([])];
  for (const word of words) {
    if (marks.includes(word)) found.push([]);
    else found[found.length - 1].push(word);
  }
  return found.filter((piece) => piece.length);
}

/** @param {string[]} paragraph */
function premisesOf(paragraph) {
  const end = paragraph.indexOf("->");
  return paragraph.slice(0, end < 0 ? undefined : end).filter((word) => word.startsWith("x"));
}

/**
 * Each atom that follows, with the first rule that gives it at its least depth.
 * @param {World} world @param {Iterable<string>} premises
 */
function derive(world, premises) {
  const [known, via] = [new Set(premises), /** @type {Map<string, Rule>} */ (new Map())];
  for (;;) {
    const fired = world.rules.filter(([a, b, c]) => known.has(a) && known.has(b) && !known.has(c));
    if (!fired.length) return via;
    for (const rule of fired) if (!via.has(rule[2])) via.set(rule[2], rule);
    for (const rule of fired) known.add(rule[2]);
  }
}

/**
 * The atoms that each verbalizer may stand for, going by the demonstrations.
 * @param {World} world @param {string[]} prompt
 */
export function meanings(world, prompt) {
  const shown = pieces(prompt, ";.")
    .slice(0, -1)
    .map((p) => ({ word: p[p.length - 1], atoms: [...derive(world, premisesOf(p)).keys()] }))
    .filter(({ word }) => isPronoun(word));
  return new Map(
    shown.map(({ word }) => {
      const own = shown.filter((each) => each.word === word);
      const others = shown.flatMap((each) => (each.word === word ? [] : each.atoms));
      const some = [...new Set(own.flatMap((each) => each.atoms))].filter(
        (a) => !others.includes(a),
      );
      const all = some.filter((atom) => own.every((each) => each.atoms.includes(atom)));
      return [word, (all.length ? all : some).sort(byNumber)];
    }),
  );
}

/**
 * The shortest proof from the query to some verbalizer's meaning.
 * @param {World} world @param {string[]} prompt
 */
export function trueProof(world, prompt) {
  const via = derive(world, premisesOf(pieces(prompt, ";.").at(-1) ?? []));
  /** @type {(atom: string) => Rule[]} */
  const trace = (atom) => {
    const rule = via.get(atom);
    return rule ? [...new Set([...trace(rule[0]), ...trace(rule[1]), rule])] : [];
  };
  const proofs = [...meanings(world, prompt)].flatMap(([word, atoms]) =>
    atoms.filter((atom) => via.has(atom)).map((atom) => ({ word, atom, steps: trace(atom) })),
  );
  return proofs.sort((a, b) => a.steps.length - b.steps.length).at(0);
}

/** @param {World} world @param {string[]} prompt @param {string[]} written @returns {Checked[]} */
export function checkChain(world, prompt, written) {
  const query = pieces(prompt, ";.").at(-1) ?? [];
  const [known, meant] = [new Set(premisesOf(query)), meanings(world, prompt)];
  return pieces(pieces([...query, ...written], ";.")[0], ",").map((words) => {
    const [status, reason] = judgeStep(world, words, known, meant);
    if (status !== "wrong" && !isPronoun(words[words.length - 1]))
      known.add(words[words.length - 1]);
    return { step: words.join(" "), status, reason };
  });
}

/**
 * @param {World} world @param {string[]} step @param {Set<string>} known
 * @param {Map<string, string[]>} meant @returns {[Checked["status"], string]}
 */
function judgeStep(world, step, known, meant) {
  const [used, word] = [step.slice(0, -2), step[step.length - 1]];
  if (!used.length || step.indexOf("->") !== used.length || word === "->") {
    return ["wrong", "this is not a step"];
  }
  const unknown = world.words.find((each) => used.includes(each) && !known.has(each));
  if (unknown) return ["wrong", `${unknown} has not been shown`];
  const goals = isPronoun(word) ? (meant.get(word) ?? []) : [word];
  const rule = world.rules.find(
    ([a, b, c]) => goals.includes(c) && used.includes(a) && used.includes(b),
  );
  if (rule) return ["rule", ruleText(rule)];
  const follows = derive(world, known);
  if (goals.some((goal) => follows.has(goal) || known.has(goal))) {
    return ["leap", `${word} does follow, but not by one rule from these`];
  }
  return ["wrong", `${word} doesn't follow`];
}
