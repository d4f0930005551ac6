// What a Calcutec model's reply is shown as: its odds, its chain beside the truth, and its gaze.

import { isPronoun, ruleText } from "./calcutec.js";
import { checkChain } from "./calcutec_judging.js";
import { bar, element, labelled, menu, stepLine } from "./page.js";

/**
 * @typedef {import("./calcutec.js").World} World @typedef {import("./asking.js").Reply} Reply
 * @typedef {import("./calcutec_tasks.js").Grounded} Grounded
 */

// An answer with less of the odds than this is shown as a guess, whether right or wrong.
const SURE = 0.75;

/** @param {World} world @param {string[]} prompt @param {Grounded} truth @param {Reply} reply */
export function oddsPanel(world, prompt, truth, { written, odds }) {
  const answer = written[written.length - 1];
  const basis = element("p", { class: "basis" }, truth.basis);
  if (!isPronoun(answer)) {
    const stopped = "The model stops without an answer.";
    return element("div", {}, element("p", { role: "status", class: "wrong" }, stopped), basis);
  }
  const pronouns = world.words.filter(isPronoun);
  const shown = pronouns.filter((word) => prompt.includes(word) || word === answer);
  const rivals = shown.length > 1 ? shown : pronouns;
  const total = rivals.reduce((sum, word) => sum + (odds.get(word) ?? 0), 0);
  const share = (/** @type {string} */ word) => (odds.get(word) ?? 0) / total;
  const bars = rivals.map((word) => bar(word, share(word), `${(100 * share(word)).toFixed(0)}%`));
  const [style, text] = verdictOn(answer, share(answer), truth.answer);
  return element("div", {}, element("p", { role: "status", class: style }, text), basis, ...bars);
}

/** A class and a sentence. @param {string} answer @param {number} share @param {string | null} right */
function verdictOn(answer, share, right) {
  if (!right) return ["neutral", `It ${share < SURE ? "guesses" : "answers"} ${answer}.`];
  if (share < SURE) {
    const luck = answer === right ? "happens to be right" : "is wrong";
    return ["neutral", `It is unsure, and guesses ${answer}, which ${luck}.`];
  }
  if (answer === right) return ["rule", `It answers ${answer}, which is right.`];
  return ["wrong", `It answers ${answer}, which is wrong.`];
}

/**
 * @param {World} world @param {import("./calcutec.js").Paragraph} query @param {Grounded} truth
 * @param {string[]} written @param {boolean} inWords
 */
export function chainPanels(world, query, truth, written, inWords) {
  const say = (/** @type {string} */ step) => (inWords ? plainWords(step, truth.meanings) : step);
  const own = checkChain(world, query, truth, written).map(({ step, status, reason }) =>
    stepLine({
      step: say(step),
      status,
      reason: status === "rule" ? `by the rule ${reason}` : reason,
    }),
  );
  const isOnly = truth.answer && truth.solutions.length === 1;
  const proofs = truth.solutions.flatMap(({ verbalizer, atom, steps }) => {
    const meaning = `${verbalizer} stands for ${atom}`;
    const lines = [...steps.map((rule) => say(ruleText(rule))), meaning];
    return [
      element("b", {}, isOnly ? "The true proof" : `The proof if ${meaning}`),
      element("ol", {}, ...lines.map((text) => element("li", { class: "words" }, text))),
    ];
  });
  return element(
    "div",
    { class: "columns" },
    element("div", {}, element("b", {}, "The model's steps"), element("ol", {}, ...own)),
    element("div", { class: "proofs" }, ...proofs),
  );
}

/** @param {string} step @param {Map<string, string[]>} meant */
function plainWords(step, meant) {
  const [given, word] = step.split(" -> ");
  if (!word) return step;
  const name = (/** @type {string} */ each) => each.replace(/^x/, "fact ");
  const atoms = meant.get(word)?.map(name).join(" or ");
  const aside = isPronoun(word)
    ? `, a word that ${atoms ? `here means ${atoms}` : "has no known meaning"}`
    : "";
  return `From ${given.split(" ").map(name).join(" and ")} follows ${name(word)}${aside}.`;
}

/**
 * @param {import("./asking.js").Model} model @param {string[]} prompt @param {Reply} reply
 * @param {{chosen: string}} heads The reader's choice, which outlasts the reply.
 */
export function attentionPanel({ network }, prompt, { written, attention }, heads) {
  const words = [...prompt, ...written.slice(0, -1)];
  const views = new Map([["the last layer's heads", attention[attention.length - 1]]]);
  attention.forEach((layer, l) =>
    layer.forEach((head, h) => {
      views.set(`layer ${l}, head ${h}${network.local[l] ? " (local)" : ""}`, [head]);
    }),
  );
  const text = element("p", { class: "words gaze" });
  const paint = () => {
    const chosen = views.get((heads.chosen = choice.value)) ?? [];
    const weights = words.map(
      (_, i) =>
        chosen.reduce((sum, head) => sum + (head.at(i - words.length) ?? 0), 0) / chosen.length,
    );
    const top = Math.max(...weights);
    text.replaceChildren(
      ...words.flatMap((word, i) => {
        const shade = {
          style: `--look: ${weights[i] / top}`,
          title: `${(100 * weights[i]).toFixed(0)}%`,
        };
        return [element("span", shade, word), word === ";" ? element("br") : " "];
      }),
    );
  };
  const choice = menu([...views.keys()], heads.chosen, paint);
  paint();
  return element("div", {}, labelled("Where it looks, just before its last word", choice), text);
}
