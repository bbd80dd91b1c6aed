// Conveniences only: every registry page works without this script.
"use strict";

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

const filter = /** @type {HTMLInputElement | null} */ (document.querySelector(".filter"));

function applyFilter() {
  const wanted = filter?.value.trim().toLowerCase() ?? "";
  const rows = [...all(".list tr")];
  for (const row of rows) {
    row.hidden = !row.textContent?.toLowerCase().includes(wanted);
  }
  const isEmpty = rows.every((row) => row.hidden);
  document.querySelector(".unmatched")?.replaceChildren(isEmpty ? "Nothing on this page matches." : "");
}

if (filter) {
  filter.addEventListener("input", applyFilter);
  // Going back restores the text after the page has loaded, and sends no input event.
  addEventListener("pageshow", () => setTimeout(applyFilter));
}

// On a phone the tabs scroll sideways, and the current one may be out of sight.
const tabs = document.querySelector(".tabs");
tabs?.scrollTo({ left: (all(".tabs [aria-current]")[0]?.offsetLeft ?? 0) - 60 });
