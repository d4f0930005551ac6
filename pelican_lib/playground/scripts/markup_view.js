// Type a sum or a command, and watch each model write its steps.

import { openModel, reply } from "./asking.js";
import { answerOf, arrange, checkSteps, readCommand, readSum } from "./markup.js";
import { commandKey, sumKey, whyWrong } from "./markup_words.js";
import { button, element, labelled, restartable, stepLine, toolbar } from "./page.js";

/**
 * @typedef {{name: string, label: string, variant: import("./markup.js").Variant}} Player
 * @typedef {{kind: "sum" | "command", most: number, models: Player[],
 *   examples: Record<string, string>}} MarkupSpec
 * @typedef {ReturnType<typeof pose>} Posed
 */

/** @param {MarkupSpec} spec @param {string} text @param {Player} player */
export function pose(spec, text, { variant }) {
  const isSum = spec.kind === "sum";
  const problem = (isSum ? readSum : readCommand)(text, variant, spec.most);
  const { answer, counts, rationale } = problem;
  const key = isSum
    ? sumKey(text, variant, rationale[0])
    : commandKey(variant, rationale[0], counts[0]);
  return { ...arrange(problem, variant), answer, counts, key };
}

/** @param {MarkupSpec} spec @param {import("./page.js").Address} address @param {string} folder */
export function markupView(spec, address, folder) {
  const input = element("input", { type: "text", spellcheck: "false", autocapitalize: "none" });
  input.value = address.get(spec.kind) ?? Object.values(spec.examples)[0];
  const output = element("div", { class: "result" });

  const run = restartable(output, async (signal) => {
    const posed = spec.models.map((player) => pose(spec, input.value, player));
    const panels = spec.models.map(({ label }, i) => modelPanel(label, posed[i]));
    // All verdicts come before any steps, since a phone shows the models one below the other.
    output.replaceChildren(
      element("div", { class: "columns" }, ...panels.map(({ summary }) => summary)),
      element("div", { class: "columns" }, ...panels.map(({ working }) => working)),
    );
    const models = await Promise.all(spec.models.map(({ name }) => openModel(name, folder)));
    signal.throwIfAborted();
    for (const panel of panels) panel.start();
    for (const [i, panel] of panels.entries()) {
      const { written } = await reply(models[i], posed[i].question, signal, panel.advance);
      panel.finish(written, answerOf(written, spec.kind === "sum"));
    }
  });
  const ask = (/** @type {string} */ text) => {
    if (text !== input.value) input.value = text;
    address.set({ [spec.kind]: text });
    run();
  };
  input.addEventListener("input", () => ask(input.value));
  const tries = Object.entries(spec.examples).map(([name, text]) => button(name, () => ask(text)));
  run(); // Not awaited: until this view returns, the page shows the result of another example.
  const name = spec.kind === "sum" ? `A sum, of up to ${spec.most} digits` : "A SCAN command";
  return [labelled(name, input), toolbar(...tries), output];
}

/** One model's verdict and its steps, as they come. @param {string} label @param {Posed} posed */
function modelPanel(label, posed) {
  const verdict = element("p", { role: "status" }, "Loading the model…");
  const max = `${posed.steps.flat().length}`;
  const progress = element("progress", { max, "aria-label": `${label}: progress` });
  const list = element("ol");
  const key = element("p", { class: "key" }, element("small", {}, posed.key));
  return {
    summary: element("div", {}, element("b", {}, label), verdict, progress),
    working: element("div", {}, element("b", {}, `${label}: the steps`), key, list),
    start() {
      verdict.textContent = "Working…";
    },
    /** @param {string[]} written */
    advance(written) {
      progress.value = written.length;
      list.replaceChildren(...lines(posed, written, false));
    },
    /** @param {string[]} written @param {string} given */
    finish(written, given) {
      const isRight = given === posed.answer;
      list.replaceChildren(...lines(posed, written, true));
      verdict.className = isRight ? "rule" : "wrong";
      verdict.textContent = isRight ? `Right: ${given}` : `Wrong: ${given || "no answer"}`;
      if (isRight) progress.remove();
      else progress.replaceWith(element("p", {}, `The right answer is ${posed.answer}.`));
    },
  };
}

/** A step that is half written isn't wrong yet. @param {Posed} posed @param {string[]} written @param {boolean} ended */
function lines({ steps, counts }, written, ended) {
  const checked = checkSteps(steps, written);
  if (!ended && steps.slice(0, checked.length).flat().length > written.length) checked.pop();
  const rest = written.slice(steps.slice(0, checked.length).flat().length).join(" ");
  const explained = checked.map(({ step, status }, index) => {
    const reason = status === "wrong" ? whyWrong(steps, index, step.split(" "), counts) : "";
    return stepLine({ step, status, reason });
  });
  return [...explained, element("li", { class: "words rest" }, rest)];
}
