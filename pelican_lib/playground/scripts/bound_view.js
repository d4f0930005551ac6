// Move the bound's three inputs. The library has worked out every combination beforehand.

import { bar, element, labelled } from "./page.js";

/**
 * @typedef {{key: string, label: string, values: number[], start: number}} Slider
 * @typedef {{sliders: Slider[], names: string[], table: number[][][][], matched: number}} BoundSpec
 *   `matched` is the share at which the inputs are the target's own.
 */

// One scale for every setting, so that a term which changes is seen to move.
const FULL_BAR_NATS = 20;

/** @param {BoundSpec} spec @param {import("./page.js").Address} address */
export function boundView({ sliders, names, table, matched }, address) {
  const output = element("div", { class: "result", "aria-busy": "false" });
  const controls = sliders.map(({ key, label, values, start }) => {
    const input = element("input", { type: "range", min: "0", max: `${values.length - 1}` });
    const asked = values.map(String).indexOf(address.get(key) ?? "");
    input.value = `${asked < 0 ? start : asked}`;
    input.addEventListener("input", () => {
      address.set({ [key]: `${values[input.valueAsNumber]}` });
      show();
    });
    return { input, box: labelled(label, input) };
  });

  function show() {
    const [examples, prior, share] = controls.map(({ input, box }, i) => {
      const value = `${sliders[i].values[input.valueAsNumber]}`;
      box.children[0].textContent = `${sliders[i].label}: ${value}`;
      input.setAttribute("aria-valuetext", value);
      return input.valueAsNumber;
    });
    const terms = table[examples][prior][share];
    const bars = terms.map((nats, i) => {
      const length = Math.abs(nats) / FULL_BAR_NATS;
      const made = bar(names[i], Math.min(length, 1), nats.toFixed(2).replace("-", "−"));
      made.classList.toggle("refund", nats < 0);
      made.classList.toggle("overflows", length > 1);
      return made;
    });
    const isWithin = terms[terms.length - 1] <= terms[0];
    const verdict = boundVerdict(isWithin, sliders[2].values[share] === matched);
    const scale = element("small", {}, `A full bar is ${FULL_BAR_NATS} nats.`);
    output.replaceChildren(...bars, scale, element("p", { role: "status" }, verdict));
  }
  show();
  return [element("div", { class: "sliders" }, ...controls.map(({ box }) => box)), output];
}

/** @param {boolean} isWithin @param {boolean} isMatched */
function boundVerdict(isWithin, isMatched) {
  if (!isWithin) {
    return "The loss has passed the prior's cost: the corollary doesn't cover these inputs. The theorem's bound still holds.";
  }
  return isMatched
    ? "The loss is within the prior's cost alone, as the corollary promises for matched inputs."
    : "The loss is within the prior's cost here, but these inputs are mismatched, so the corollary doesn't say that it must be.";
}
