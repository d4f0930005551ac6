// Filter the ledger's rows, open the one that the address names, and copy a row's commands.

import { button, element, labelled, menu, toolbar } from "./page.js";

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

  /** @param {Element | null} [named] A row to show whatever the filters say. */
  function filter(named) {
    const chosen = rows.filter((row) =>
      menus.every(({ key, choice }) => ["any", row.dataset[key]].includes(choice.value)),
    );
    for (const row of rows) row.hidden = !chosen.includes(row) && row !== named;
    for (const part of new Set(rows.map((row) => row.closest("section")))) {
      if (part) part.hidden = !part.querySelector(".claim:not([hidden])");
    }
    const isExtra = rows.filter((row) => !row.hidden).length > chosen.length;
    const extra = isExtra ? ", and the one that the address names" : "";
    count.textContent = `${chosen.length} of ${rows.length} rows${extra}`;
  }
  function reveal() {
    const row = document.getElementById(location.hash.slice(1))?.closest("details");
    if (!row) return;
    filter(row);
    row.open = true;
    row.scrollIntoView();
  }
  filter();
  for (const entry of document.querySelectorAll(".claim dd:has(> code)")) addCopyButton(entry);
  addEventListener("hashchange", reveal);
  requestAnimationFrame(reveal);
  return [toolbar(...menus.map(({ label, choice }) => labelled(label, choice)), count)];
}

/** @param {Element} entry Commands that are run in turn. */
function addCopyButton(entry) {
  const commands = [...entry.querySelectorAll("code")].map((code) => code.textContent);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(commands.join(" &&\n"));
      copy.textContent = "Copied";
    } catch {
      copy.textContent = "The browser won't copy from this page";
    }
  });
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  copy.className = "copy";
  entry.prepend(copy);
}
