// Bring each playground to life when it comes into view. Until then it shows its first example.

import { boundView } from "./bound_view.js";
import { calcutecView } from "./calcutec_view.js";
import { ledgerView } from "./ledger_view.js";
import { markupView } from "./markup_view.js";
import { Address } from "./page.js";

/** @type {Record<string, (spec: any, address: Address, folder: string) => Node[] | Promise<Node[]>>} */
const VIEWS = {
  prompt: calcutecView,
  sum: markupView,
  command: markupView,
  bound: boundView,
  ledger: ledgerView,
};

// A notebook holds this script and the weights inline, and a book has them in one folder.
const scriptAddress = document.currentScript?.getAttribute("src") ?? "";

/** A shared link leads to its playground. After Back or a reload, the reader keeps their place. */
function followedLink() {
  const [visit] = performance.getEntriesByType("navigation");
  return /** @type {PerformanceNavigationTiming} */ (visit)?.type === "navigate" && !location.hash;
}

/** @param {HTMLElement} box */
function begin(box) {
  const spec = JSON.parse(box.dataset.spec ?? "");
  delete box.dataset.spec;
  const address = new Address(Boolean(scriptAddress));
  const isShared = address.get(spec.kind) !== null;
  const open = async () => {
    watcher.disconnect();
    const folder = scriptAddress.replace(/playground\.js.*$/, "");
    box.replaceChildren(...(await VIEWS[spec.kind](spec, address, folder)));
    if (isShared && followedLink()) box.scrollIntoView();
  };
  const watcher = new IntersectionObserver(
    (seen) => seen.some((each) => each.isIntersecting) && open(),
    { rootMargin: "400px" },
  );
  if (isShared || !spec.models) open();
  else watcher.observe(box);
}

function beginAll() {
  for (const box of document.querySelectorAll("div")) {
    if (box.matches(".playground[data-spec]")) begin(box);
  }
}

if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", beginAll);
else beginAll();
