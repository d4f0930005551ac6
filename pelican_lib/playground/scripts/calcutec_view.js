// Build or edit a few-shot prompt, and see what a Calcutec model makes of it.

import { openModel, reply } from "./asking.js";
import { calcutecQuestion, readPrompt } from "./calcutec.js";
import { attentionPanel, chainPanels, oddsPanel } from "./calcutec_panels.js";
import { builtInPrompt, groundTruth, relabel, shuffleLabels, taskName } from "./calcutec_tasks.js";
import { button, element, labelled, menu, restartable, toolbar } from "./page.js";

/**
 * @typedef {import("./calcutec.js").World & {tasks: import("./calcutec_tasks.js").Task[],
 *   models: {name: string, label: string}[]}} CalcutecSpec
 */

const FORMATS = ["chains of thought", "plain"];
const SHOTS = ["0", "2", "4", "6", "8", "12", "16"];
const LABELS = ["r1 r2", "r2 r1", "r3 r4", "r4 r3"];
const FLIPPED = { r1: "r2", r2: "r1", r3: "r4", r4: "r3" };
const RARER = { r1: "r3", r2: "r4", r3: "r1", r4: "r2" };

/** @param {CalcutecSpec} spec @param {import("./page.js").Address} address @param {string} folder */
export function calcutecView(spec, address, folder) {
  const input = element("textarea", { spellcheck: "false", autocapitalize: "none" });
  const output = element("div", { class: "result" });
  const inWords = element("input", { type: "checkbox" });
  const heads = { chosen: "" };
  let labels = (LABELS.find((each) => each === address.get("labels")) ?? LABELS[0]).split(" ");
  let query = Number(address.get("query")?.match(/^\d{1,9}$/) ?? 0);
  let typedPrompt = address.get("typed") ?? "";
  let shownModel = "";

  const run = restartable(output, async (signal) => {
    const question = calcutecQuestion(spec, input.value);
    const prompt = readPrompt(spec, input.value);
    const truth = groundTruth(spec, prompt, choice());
    const { name } = spec.models[models.selectedIndex];
    if (name !== shownModel) {
      output.replaceChildren(element("p", { role: "status" }, "Loading the model…"));
      shownModel = "";
    }
    const model = await openModel(name, folder);
    signal.throwIfAborted();
    const found = await reply(model, question, signal);
    shownModel = name;
    output.replaceChildren(
      oddsPanel(spec, question.prompt, truth, found),
      chainPanels(spec, prompt[prompt.length - 1], truth, found.written, inWords.checked),
      attentionPanel(model, question.prompt, found, heads),
    );
  });

  const choice = () => ({
    task: spec.tasks[tasks.selectedIndex],
    shots: Number(shots.value),
    isPlain: format.value === "plain",
    query,
    labels,
  });
  /** Bring the controls and the answer up to date with a prompt. @param {string} text */
  function show(text) {
    if (text !== input.value) input.value = text;
    spec.tasks.forEach((task, i) => (tasks.options[i].text = taskName(task, labels)));
    restore.hidden = !typedPrompt || typedPrompt === text;
    edited.hidden = text === builtInPrompt(choice());
    fitHeight(input);
    run();
  }
  /** @param {string} text */
  function ask(text) {
    show(text);
    address.set({
      task: tasks.value,
      shots: shots.value,
      format: format.value,
      model: models.value,
      labels: labels.join(" "),
      query: `${query}`,
      prompt: text,
      typed: typedPrompt,
    });
  }
  const compose = () => ask(builtInPrompt(choice()));
  /** @param {Record<string, string>} names */
  function rename(names) {
    labels = labels.map((word) => names[word]);
    ask(relabel(input.value, names));
  }
  function nextQuery() {
    query += 1;
    const demonstrations = input.value.replace(/[^;.]*$/, "");
    ask(`${demonstrations}\n${builtInPrompt({ ...choice(), shots: 0 })}`.trim());
  }

  const taskNames = spec.tasks.map((task) => taskName(task, labels));
  const tasks = menu(taskNames, address.get("task"), compose);
  const shots = menu(SHOTS, SHOTS.find((each) => each === address.get("shots")) ?? "4", compose);
  const format = menu(FORMATS, address.get("format"), compose);
  const modelNames = spec.models.map(({ label }) => label);
  const models = menu(modelNames, address.get("model"), () => ask(input.value));
  const restore = button("Back to what I typed", () => ask(typedPrompt));
  const edited = element("small", {}, "This prompt is edited, so it differs from the menus' own.");

  input.addEventListener("input", () => ask((typedPrompt = input.value)));
  inWords.addEventListener("change", run);
  new ResizeObserver(() => requestAnimationFrame(() => fitHeight(input))).observe(output);
  show(address.get("prompt") ?? builtInPrompt(choice()));

  return [
    toolbar(
      labelled("Task", tasks),
      labelled("Demonstrations", shots),
      labelled("Written as", format),
      labelled("Model trained on", models),
    ),
    labelled("The prompt, which you can edit", input),
    edited,
    toolbar(
      button("Another query", nextQuery),
      button("Flip the labels", () => rename(FLIPPED)),
      button("Shuffle the labels", () => ask(shuffleLabels(input.value))),
      ...(spec.words.includes("r4") ? [button("Rare pronouns", () => rename(RARER))] : []),
      restore,
      element("label", { class: "tick" }, inWords, " In plain words"),
    ),
    output,
  ];
}

/** Show all of a prompt, since its query comes last. @param {HTMLTextAreaElement} box */
function fitHeight(box) {
  box.style.height = "0";
  box.style.height = `${box.scrollHeight + 2}px`; // with the border
}
