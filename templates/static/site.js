// Conveniences only: every registry page works without this script.
"use strict";

const searchBox = document.querySelector(".top input");

for (const control of document.querySelectorAll(".top kbd, .copyable button, .filter")) {
  control.hidden = false;
}

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input:not([type=radio]), select, textarea");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    searchBox.focus();
    searchBox.select();
  } else if (event.key === "Escape") {
    document.querySelector(".switcher")?.removeAttribute("open");
  }
});

document.addEventListener("click", (event) => {
  if (!event.target.closest(".switcher")) {
    document.querySelector(".switcher")?.removeAttribute("open");
  }
  const button = event.target.closest(".copyable button");
  if (button) copy(button);
});

async function copy(button) {
  const code = button.previousElementSibling;
  let isCopied = true;
  try {
    await navigator.clipboard.writeText(code.textContent);
  } catch {
    // Browsers offer the clipboard only to HTTPS and loopback.
    getSelection().selectAllChildren(code);
    isCopied = document.execCommand("copy");
  }
  button.textContent = isCopied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 2000);
}

document.querySelector(".filter")?.addEventListener("input", (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  for (const row of document.querySelectorAll(".list tr")) {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
  }
});

// On a phone the tabs scroll sideways, and the current one may be out of sight.
const tabs = document.querySelector(".tabs");
tabs?.scrollTo({ left: (tabs.querySelector("[aria-current]")?.offsetLeft ?? 0) - 60 });

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

// A static site has no server to ask, so its search page carries an index.
function searchStaticSite(index) {
  const mostShown = 200;
  searchBox.value = new URLSearchParams(location.search).get("q") ?? "";
  const query = searchBox.value.trim().toLowerCase();
  if (!query) return;
  const words = query.split(/[\s:]+/);
  const rank = ([name, , , release, description]) => {
    const lower = name.toLowerCase();
    const hasAll = (text) => words.every((word) => text.includes(word));
    const all = `${name} ${release} ${description}`.toLowerCase();
    return [lower === query, lower.startsWith(query), hasAll(lower), hasAll(all)].indexOf(true);
  };
  const found = index.map((row) => [rank(row), row]).filter(([place]) => place >= 0);
  found.sort((one, other) => one[0] - other[0] || one[1][0].localeCompare(other[1][0]));
  const cut = found.length > mostShown ? `, of which these are the best ${mostShown}` : "";
  document.getElementById("found").textContent = `${found.length} found${cut}.`;
  for (const [, [name, kind, noun, release, description, href]] of found.slice(0, mostShown)) {
    const link = Object.assign(element("a", "title", name), { href });
    const badge = element("span", `badge ${kind}`, noun);
    const heading = element("div", "", link, badge, element("span", "home", release));
    const result = element("li", "", heading, element("p", "", description));
    document.getElementById("results").append(result);
  }
}

if (window.searchIndex) searchStaticSite(window.searchIndex);
