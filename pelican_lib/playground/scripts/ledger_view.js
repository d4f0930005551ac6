// Filter the ledger's rows, and open the one that the address names.

import { element, labelled, menu, toolbar } from "./page.js";

const FILTERS = { paper: "Paper", verdict: "Verdict", whose: "Claimed by" };

/** @param {unknown} _ @param {import("./page.js").Address} address */
export function ledgerView(_, address) {
  const rows = [...document.querySelectorAll("details")].filter((row) => row.matches(".claim"));
  const count = element("p", { role: "status" });
  const menus = Object.entries(FILTERS).map(([key, label]) => {
    const options = ["any", ...new Set(rows.map((row) => row.dataset[key] ?? ""))];
    const choice = menu(options, address.get(key), () => {
      address.set({ [key]: choice.value });
      filter();
    });
    return { key, label, choice };
  });

  function filter() {
    for (const row of rows) {
      row.hidden = !menus.every(({ key, choice }) =>
        ["any", row.dataset[key]].includes(choice.value),
      );
    }
    for (const part of new Set(rows.map((row) => row.closest("section")))) {
      if (part) part.hidden = !part.querySelector(".claim:not([hidden])");
    }
    count.textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length} rows`;
  }
  function reveal() {
    const row = document.getElementById(location.hash.slice(1))?.closest("details");
    if (!row) return;
    row.open = true;
    row.scrollIntoView();
  }
  filter();
  addEventListener("hashchange", reveal);
  requestAnimationFrame(reveal);
  return [toolbar(...menus.map(({ label, choice }) => labelled(label, choice)), count)];
}
