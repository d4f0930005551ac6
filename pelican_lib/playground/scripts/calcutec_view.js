// Build or edit a few-shot prompt, and see what a Calcutec model makes of it.

import { openModel, reply } from "./asking.js";
import { calcutecQuestion, isPronoun, pieces } from "./calcutec.js";
import { attentionPanel, chainPanels, oddsPanel } from "./calcutec_panels.js";
import { button, element, labelled, menu, restartable, toolbar } from "./page.js";

/**
 * @typedef {{name: string, demonstrations: string[], queries: string[]}} Task
 * @typedef {import("./calcutec.js").World &
 *   {tasks: Task[], models: {name: string, label: string}[]}} CalcutecSpec
 */

const FORMATS = ["chains of thought", "plain"];
const SHOTS = ["0", "2", "4", "6", "8", "12", "16"];

/** @param {CalcutecSpec} spec @param {import("./page.js").Address} address @param {string} folder */
export async function calcutecView(spec, address, folder) {
  const input = element("textarea", { rows: "6", spellcheck: "false", autocapitalize: "none" });
  const output = element("div", { class: "result" });
  const inWords = element("input", { type: "checkbox" });
  const heads = { chosen: "" };
  let query = 0;

  const run = restartable(output, async (signal) => {
    const question = calcutecQuestion(spec, input.value);
    const model = await openModel(spec.models[models.selectedIndex].name, folder);
    signal.throwIfAborted();
    const found = await reply(model, question, signal);
    output.replaceChildren(
      oddsPanel(spec, question.prompt, found),
      chainPanels(spec, question.prompt, found.written, inWords.checked),
      attentionPanel(model, question.prompt, found, heads),
    );
  });
  const ask = (text = input.value) => {
    if (text !== input.value) input.value = text;
    address.set({ prompt: text, model: models.value });
    run();
  };
  const composed = () => {
    const { demonstrations, queries } = spec.tasks[tasks.selectedIndex];
    const shown = demonstrations.slice(0, Number(shots.value));
    const lines = format.selectedIndex ? shown.map((d) => d.replace(/->.*->/, "->")) : shown;
    return [...lines, queries[query % queries.length]].join(" ;\n");
  };
  const compose = () => ask(composed());
  const rename = (/** @type {Record<string, string>} */ names) =>
    ask(input.value.replace(/\br\d+\b/g, (word) => names[word] ?? word));

  const tasks = menu(
    spec.tasks.map(({ name }) => name),
    null,
    compose,
  );
  const [shots, format] = [menu(SHOTS, "4", compose), menu(FORMATS, null, compose)];
  const models = menu(
    spec.models.map(({ label }) => label),
    address.get("model"),
    () => ask(),
  );
  input.value = address.get("prompt") ?? composed();
  input.addEventListener("input", () => ask());
  inWords.addEventListener("change", run);
  await run();

  const rare = button("Rare pronouns", () => rename({ r1: "r3", r2: "r4", r3: "r1", r4: "r2" }));
  return [
    toolbar(
      labelled("Task", tasks),
      labelled("Demonstrations", shots),
      labelled("Written as", format),
      labelled("Model trained on", models),
    ),
    labelled("The prompt, which you can edit", input),
    toolbar(
      button("Another query", () => ask(withQuery(input.value, (query++, composed())))),
      button("Flip the labels", () => rename({ r1: "r2", r2: "r1", r3: "r4", r4: "r3" })),
      button("Shuffle the labels", () => ask(shuffleLabels(input.value))),
      ...(spec.words.includes("r4") ? [rare] : []),
      element("label", { class: "tick" }, inWords, " In plain words"),
    ),
    output,
  ];
}

/** The demonstrations of one prompt, with the query of another. @param {string} text @param {string} other */
function withQuery(text, other) {
  const [query] = pieces(other.split(/\s+/), ";").slice(-1);
  return `${text.slice(0, text.lastIndexOf(";") + 1)}\n${query.join(" ")}`.trim();
}

/** @param {string} text */
function shuffleLabels(text) {
  const left = (text.match(/\b\w+\b/g) ?? []).filter((word) => /\d$/.test(word) && isPronoun(word));
  const draw = () => left.splice(Math.floor(Math.random() * left.length), 1)[0];
  return text.replace(/\br\w*\d\b/g, draw);
}
