// Move the bound's three inputs. The library has worked out every combination beforehand.

import { bar, element, labelled, toolbar } from "./page.js";

/**
 * @typedef {{key: string, label: string, values: number[], start: number}} Slider
 * @typedef {{sliders: Slider[], names: string[], table: number[][][][]}} BoundSpec
 */

/** @param {BoundSpec} spec @param {import("./page.js").Address} address */
export function boundView({ sliders, names, table }, address) {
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
    const [examples, prior, mismatch] = controls.map(({ input, box }, i) => {
      const value = `${sliders[i].values[input.valueAsNumber]}`;
      box.children[0].textContent = `${sliders[i].label}: ${value}`;
      input.setAttribute("aria-valuetext", value);
      return input.valueAsNumber;
    });
    const terms = table[examples][prior][mismatch];
    const top = Math.max(1, ...terms.map(Math.abs));
    const bars = terms.map((nats, i) => {
      const made = bar(names[i], Math.abs(nats) / top, nats.toFixed(2).replace("-", "−"));
      made.classList.toggle("refund", nats < 0);
      return made;
    });
    const [priorCost, loss] = [terms[0], terms[terms.length - 1]];
    const verdict =
      loss <= priorCost
        ? "The loss is within the prior's cost alone, as the corollary promises for matched inputs."
        : "The loss has passed the prior's cost: the corollary doesn't cover these inputs. The theorem's bound still holds.";
    output.replaceChildren(...bars, element("p", { role: "status" }, verdict));
  }
  show();
  return [toolbar(...controls.map(({ box }) => box)), output];
}
