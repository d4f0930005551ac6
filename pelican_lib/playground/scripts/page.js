// The parts that every view is made of. Text only ever enters the page as text.

import { Refusal } from "./asking.js";

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string>} attributes @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** @param {string} text @param {HTMLElement} control */
export const labelled = (text, control) => element("label", {}, element("span", {}, text), control);

/** @param {(Node | string)[]} controls */
export const toolbar = (...controls) => element("div", { class: "controls" }, ...controls);

/** @param {string[]} options @param {string | null} chosen @param {() => void} onChange */
export function menu(options, chosen, onChange) {
  const made = element("select", {}, ...options.map((each) => element("option", {}, each)));
  if (chosen !== null && options.includes(chosen)) made.value = chosen;
  made.addEventListener("change", onChange);
  return made;
}

/** @param {string} text @param {() => void} onClick */
export function button(text, onClick) {
  const made = element("button", { type: "button" }, text);
  made.addEventListener("click", onClick);
  return made;
}

/** @param {string} name @param {number} share From 0 to 1. @param {string} value */
export function bar(name, share, value) {
  const meter = element(
    "span",
    { class: "meter" },
    element("span", { style: `width: ${100 * share}%` }),
  );
  return element(
    "div",
    { class: "bar" },
    element("span", {}, name),
    meter,
    element("b", {}, value),
  );
}

const MARKS = { rule: "✓", leap: "↷", wrong: "✗", undecided: "?" };
const TYPING_PAUSE_MS = 700;

/** @param {import("./asking.js").Checked} checked */
export function stepLine({ step, status, reason }) {
  const mark = element("span", { role: "img", "aria-label": status }, MARKS[status]);
  const why = reason ? [element("small", {}, ` ${reason}`)] : [];
  return element(
    "li",
    { class: status },
    mark,
    " ",
    element("span", { class: "words" }, step),
    ...why,
  );
}

/** The example that the page's address holds. A notebook has no address of its own. */
export class Address {
  /** @param {boolean} shared */
  constructor(shared) {
    this.shared = shared;
  }

  /** @param {string} key */
  get(key) {
    return this.shared ? new URLSearchParams(location.search).get(key) : null;
  }

  /** @param {Record<string, string>} values */
  set(values) {
    if (!this.shared) return;
    const url = new URL(location.href);
    for (const [key, value] of Object.entries(values)) url.searchParams.set(key, value);
    // A server refuses a longer address, and the old one would bring back another example.
    if (url.href.length > 7000) for (const key of Object.keys(values)) url.searchParams.delete(key);
    history.replaceState(null, "", url);
  }
}

/**
 * A function that starts the work afresh, and drops any that is under way. The old result
 * fades until it is replaced. Half-typed input is no error, so a refusal waits for a pause.
 * @param {HTMLElement} output @param {(signal: AbortSignal) => Promise<void>} work
 */
export function restartable(output, work) {
  let latest = new AbortController();
  return async () => {
    latest.abort();
    const { signal } = (latest = new AbortController());
    output.setAttribute("aria-busy", "true");
    for (const old of output.children) old.classList.add("stale");
    try {
      await work(signal);
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof Refusal)) throw error;
      await new Promise((resolve) => setTimeout(resolve, TYPING_PAUSE_MS));
      if (signal.aborted) return;
      output.replaceChildren(element("p", { class: "refusal", role: "alert" }, error.message));
    }
    if (!signal.aborted) output.setAttribute("aria-busy", "false");
  };
}
