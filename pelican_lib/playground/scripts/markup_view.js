// Type a sum or a command, and watch each model write its steps.

import { openModel, reply } from "./asking.js";
import { answerOf, arrange, checkSteps, readCommand, readSum } from "./markup.js";
import { button, element, labelled, restartable, stepLine, toolbar } from "./page.js";

/**
 * @typedef {{name: string, label: string, variant: import("./markup.js").Variant}} Player
 * @typedef {{kind: "sum" | "command", most: number, models: Player[],
 *   examples: Record<string, string>}} MarkupSpec
 */

/** @param {MarkupSpec} spec @param {string} text @param {Player} player */
export function pose(spec, text, { variant }) {
  const read = spec.kind === "sum" ? readSum : readCommand;
  const problem = read(text, variant, spec.most);
  return { ...arrange(problem, variant), answer: problem.answer };
}

/** @param {MarkupSpec} spec @param {import("./page.js").Address} address @param {string} folder */
export async function markupView(spec, address, folder) {
  const input = element("input", { type: "text", spellcheck: "false", autocapitalize: "none" });
  input.value = address.get(spec.kind) ?? Object.values(spec.examples)[0];
  const output = element("div", { class: "columns result" });

  const run = restartable(output, async (signal) => {
    const posed = spec.models.map((player) => pose(spec, input.value, player));
    const models = await Promise.all(spec.models.map(({ name }) => openModel(name, folder)));
    signal.throwIfAborted();
    const columns = spec.models.map(({ label }) => column(label));
    output.replaceChildren(...columns.map(({ box }) => box));
    for (const [i, { question, steps, answer }] of posed.entries()) {
      const { list, verdict } = columns[i];
      const show = (/** @type {string[]} */ so) => list.replaceChildren(...lines(steps, so, false));
      const { written } = await reply(models[i], question, signal, show);
      const given = answerOf(written, spec.kind === "sum");
      list.replaceChildren(...lines(steps, written, true));
      verdict.className = given === answer ? "rule" : "wrong";
      verdict.textContent = given === answer ? `Right: ${given}` : `Wrong: ${given || "no answer"}`;
    }
  });
  const ask = (/** @type {string} */ text) => {
    if (text !== input.value) input.value = text;
    address.set({ [spec.kind]: text });
    run();
  };
  input.addEventListener("input", () => ask(input.value));
  const tries = Object.entries(spec.examples).map(([name, text]) => button(name, () => ask(text)));
  await run();
  const name = spec.kind === "sum" ? `A sum, of up to ${spec.most} digits` : "A SCAN command";
  return [labelled(name, input), toolbar(...tries), output];
}

/** @param {string} label */
function column(label) {
  const [verdict, list] = [element("p", { role: "status" }, "…"), element("ol")];
  return { verdict, list, box: element("div", {}, element("b", {}, label), verdict, list) };
}

/** A step that is half written isn't wrong yet. @param {string[][]} steps @param {string[]} written @param {boolean} ended */
function lines(steps, written, ended) {
  const checked = checkSteps(steps, written);
  if (!ended && steps.slice(0, checked.length).flat().length > written.length) checked.pop();
  const rest = written.slice(steps.slice(0, checked.length).flat().length).join(" ");
  return [...checked.map(stepLine), element("li", { class: "words rest" }, rest)];
}
