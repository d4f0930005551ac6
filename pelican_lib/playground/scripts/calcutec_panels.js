// What a Calcutec model's reply is shown as: its odds, its chain beside the truth, and its gaze.

import { checkChain, isPronoun, meanings, ruleText, trueProof } from "./calcutec.js";
import { bar, element, labelled, menu, stepLine } from "./page.js";

/** @typedef {import("./calcutec.js").World} World @typedef {import("./asking.js").Reply} Reply */

/** @param {World} world @param {string[]} prompt @param {Reply} reply */
export function oddsPanel(world, prompt, { written, odds }) {
  const [answer, truth] = [written[written.length - 1], trueProof(world, prompt)?.word];
  if (!isPronoun(answer)) {
    return element("p", { role: "status", class: "wrong" }, "The model stops without an answer.");
  }
  const pronouns = world.words.filter(isPronoun);
  const shown = pronouns.filter((word) => prompt.includes(word) || word === answer);
  const rivals = shown.length > 1 ? shown : pronouns;
  const total = rivals.reduce((sum, word) => sum + (odds.get(word) ?? 0), 0);
  const bars = rivals.map((word) => {
    const share = (odds.get(word) ?? 0) / total;
    return bar(word, share, `${(100 * share).toFixed(0)}%`);
  });
  const judged = !truth ? "" : truth === answer ? ", which is right" : ", which is wrong";
  const style = !truth ? "" : truth === answer ? "rule" : "wrong";
  const verdict = element("p", { role: "status", class: style }, `It answers ${answer}${judged}.`);
  return element("div", {}, verdict, ...bars);
}

/** @param {World} world @param {string[]} prompt @param {string[]} written @param {boolean} inWords */
export function chainPanels(world, prompt, written, inWords) {
  const [meant, proof] = [meanings(world, prompt), trueProof(world, prompt)];
  const say = (/** @type {string} */ step) => (inWords ? plainWords(step, meant) : step);
  const own = checkChain(world, prompt, written).map(({ step, status, reason }) =>
    stepLine({
      step: say(step),
      status,
      reason: status === "rule" ? `by the rule ${reason}` : reason,
    }),
  );
  const truth = proof
    ? [...proof.steps.map((rule) => say(ruleText(rule))), `${proof.word} stands for ${proof.atom}`]
    : ["These demonstrations give no verbalizer a meaning that follows from the query."];
  const steps = truth.map((text) => element("li", proof ? { class: "words" } : {}, text));
  return element(
    "div",
    { class: "columns" },
    element("div", {}, element("b", {}, "The model's steps"), element("ol", {}, ...own)),
    element("div", {}, element("b", {}, "The true proof"), element("ol", {}, ...steps)),
  );
}

/** @param {string} step @param {Map<string, string[]>} meant */
function plainWords(step, meant) {
  const [given, word] = step.split(" -> ");
  if (!word) return step;
  const name = (/** @type {string} */ each) => each.replace(/^x/, "fact ");
  const atoms = meant.get(word)?.map(name).join(" or ");
  const aside = isPronoun(word)
    ? `, a word that ${atoms ? `here means ${atoms}` : "has no meaning yet"}`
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
