// Conveniences only: every registry page works without this script.
"use strict";

/** @typedef {[name: string, kind: string, noun: string, release: string, description: string, href: string]} Row */

/** @type {(selector: string) => NodeListOf<HTMLElement>} */
const all = (selector) => document.querySelectorAll(selector);

/** @type {(event: Event) => HTMLElement} */
const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

const searchBox = /** @type {HTMLInputElement} */ (document.querySelector(".top input"));

for (const control of all(".top kbd, .copyable button, .filter")) {
  control.hidden = false;
}

document.addEventListener("keydown", (event) => {
  const isTyping = targetOf(event).matches("input:not([type=radio]), select, textarea");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  } else if (event.key === "Escape") {
    document.querySelector(".switcher")?.removeAttribute("open");
  }
});

document.addEventListener("click", (event) => {
  if (!targetOf(event).closest(".switcher")) {
    document.querySelector(".switcher")?.removeAttribute("open");
  }
  const button = targetOf(event).closest(".copyable button");
  if (button) copy(button);
});

/** @param {Element} button */
async function copy(button) {
  const code = button.previousElementSibling ?? button;
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(code.textContent ?? "");
  } catch {
    // Browsers offer the clipboard only to HTTPS and loopback.
    getSelection()?.selectAllChildren(code);
    isCopied = document.execCommand("copy");
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.querySelector(".filter")?.addEventListener("input", (event) => {
  const wanted = /** @type {HTMLInputElement} */ (event.target).value.trim().toLowerCase();
  for (const row of all(".list tr")) {
    row.hidden = !row.textContent?.toLowerCase().includes(wanted);
  }
});

// On a phone the tabs scroll sideways, and the current one may be out of sight.
const tabs = document.querySelector(".tabs");
tabs?.scrollTo({ left: (all(".tabs [aria-current]")[0]?.offsetLeft ?? 0) - 60 });

/** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/**
 * A static site has no server to ask, so its search page carries an index.
 * @param {Row[]} index
 */
function searchStaticSite(index) {
  const mostShown = 200;
  searchBox.value = new URLSearchParams(location.search).get("q") ?? "";
  const query = searchBox.value.trim().toLowerCase();
  if (!query) return;
  const words = query.split(/[\s:]+/);
  /** @type {(row: Row) => number} */
  const rank = ([name, , , release, description]) => {
    const lower = name.toLowerCase();
    /** @type {(text: string) => boolean} */
    const hasAll = (text) => words.every((word) => text.includes(word));
    const whole = `${name} ${release} ${description}`.toLowerCase();
    return [lower === query, lower.startsWith(query), hasAll(lower), hasAll(whole)].indexOf(true);
  };
  const found = index.map((row) => ({ place: rank(row), row })).filter(({ place }) => place >= 0);
  found.sort((one, other) => one.place - other.place || one.row[0].localeCompare(other.row[0]));
  const cut = found.length > mostShown ? `, of which these are the best ${mostShown}` : "";
  document.getElementById("found")?.replaceChildren(`${found.length} found${cut}.`);
  for (const { row: [name, kind, noun, release, description, href] } of found.slice(0, mostShown)) {
    const link = Object.assign(element("a", "title", name), { href });
    const badge = element("span", `badge ${kind}`, noun);
    const heading = element("div", "", link, badge, element("span", "home", release));
    const result = element("li", "", heading, element("p", "", description));
    document.getElementById("results")?.append(result);
  }
}

if ("searchIndex" in window) searchStaticSite(/** @type {Row[]} */ (window.searchIndex));
