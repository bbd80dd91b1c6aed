// A static site has no server to ask, so its search page loads an index.
// This ranks as site/src/search/query.rs and listed.rs do, and a test holds them against each other.
"use strict";

/** @typedef {[kind: number, name: string, href: string, summary: string, terms: string[][]]} Row */
/** @typedef {[name: string, version: string, marks: string[], rows: Row[]]} Release */
/** @typedef {{release: Release, row: Row, at: number}} Entry */
/** @typedef {{field: number, text: string, isExact: boolean}} Probe */

(() => {
  const [NAME, NAME_PART, DESCRIPTION] = [0, 1, 2];
  const [IN_RELEASE_NAME, IN_DESCRIPTION, PHRASES_SOUGHT, MOST_WORDS] = [4, 8, 100, 8];
  const results = /** @type {HTMLElement} */ (document.getElementById("results"));
  const fillers = (results.dataset.fillers ?? "").split(" ");
  const kinds = (results.dataset.kinds ?? "").split(" ");

  /** @type {(one: string, other: string) => number} */
  const compare = (one, other) => Number(one > other) - Number(one < other);
  const releases = /** @type {Release[]} */ (Reflect.get(window, "searchIndex") ?? []);
  releases.sort((one, other) => compare(one[0], other[0]));
  /** @type {Entry[]} */
  const index = releases
    .flatMap((release) => release[3].map((row) => ({ release, row })))
    .map((entry, at) => ({ ...entry, at }));

  /** @type {(text: string) => string[]} */
  const wordsOf = (text) => text.toLowerCase().match(/[\p{Alphabetic}\p{N}]+/gu) ?? [];

  /** @param {string} word */
  function stem(word) {
    const start = word.match(/^(?:([a-z]{4,})ies|([a-z]{4,}[^aeou\d])y|([a-z]+(?:ss|ch|sh)|[a-z]{2,}x)es|([a-z]{2,}[^sui\d])s)$/);
    const verb = word.match(/^([a-z]{4,})(?:ing|ed)$/)?.[1].replace(/(.)\1$/, "$1");
    return /^[a-z]+$/.test(word) ? (start?.slice(1).find(Boolean) ?? verb ?? word) : word;
  }

  /** @param {string} text */
  function parse(text) {
    const typed = text.trim().replace(/^\$+/, "");
    const words = wordsOf(typed);
    const kept = words.filter((word) => !fillers.includes(word));
    const telling = [...new Set(kept.length > 0 ? kept : words)].slice(0, MOST_WORDS);
    const isSingle = telling.length === 1 && (words.length === 1 || telling[0].length >= 3);
    return { typed, words, telling, isSingle, stems: isSingle ? [] : telling.map(stem) };
  }

  /** @type {(query: ReturnType<typeof parse>) => Probe[]} */
  function probes({ typed, words, telling, isSingle }) {
    /** @type {(fields: number[], texts: string[], isExact: boolean) => Probe[]} */
    const all = (fields, texts, isExact) => texts.flatMap((text) => fields.map((field) => ({ field, text, isExact })));
    const [whole, joined] = [typed.toLowerCase(), words.join("")];
    if (telling.length === 0) return all([NAME], whole ? [whole] : [], false);
    const short = telling.slice(0, -1).join("") + stem(telling[telling.length - 1]);
    const stemmed = short.length >= 3 ? short : joined;
    const spellings = [whole, joined, words.join("_")];
    const exact = [...all([NAME], spellings, true), ...all([NAME, NAME_PART], [joined, telling.join(""), stemmed], true)];
    return [
      ...(stemmed === joined ? [] : exact),
      ...all([NAME], spellings, false),
      ...all([NAME_PART], [joined], false),
      ...all(isSingle ? [NAME, NAME_PART, DESCRIPTION] : [NAME, NAME_PART], [stemmed], false),
    ];
  }

  /** @type {(row: Row, wanted: string) => number} */
  function costIn(row, wanted) {
    const costs = row[4].flatMap((terms, field) =>
      terms
        .filter((term) => (wanted.length < 3 ? term === wanted : term.startsWith(wanted)))
        .map((term) => (field === DESCRIPTION ? IN_DESCRIPTION : 2 * field) + Number(stem(term) !== wanted)),
    );
    return Math.min(...costs);
  }

  /** @type {(cost: number, summary: string, stems: string[]) => number} */
  function withPhrase(cost, summary, stems) {
    const said = wordsOf(summary).filter((word) => !fillers.includes(word));
    const hasPhrase = said.some((_, start) => stems.every((wanted, at) => said[start + at]?.startsWith(wanted)));
    if (!hasPhrase) return cost;
    return said.length === stems.length ? 0 : Math.min(cost, 4);
  }

  /** @param {ReturnType<typeof parse>} query */
  function ranked(query) {
    /** @type {(one: {entry: Entry}, other: {entry: Entry}) => number} */
    const byKind = (one, other) => one.entry.row[0] - other.entry.row[0] || one.entry.at - other.entry.at;
    const probed = probes(query).flatMap(({ field, text, isExact }) =>
      index
        .map((entry) => ({ entry, term: entry.row[4][field].filter((term) => (isExact ? term === text : term.startsWith(text))).sort()[0] }))
        .filter(({ term }) => term !== undefined)
        .sort((one, other) => compare(one.term, other.term) || byKind(one, other)),
    );
    const { stems } = query;
    /** @type {(entry: Entry, wanted: string) => number} */
    const cost = ({ row, release }, wanted) =>
      Math.min(costIn(row, wanted), costIn(release[3][0], wanted) < IN_DESCRIPTION ? IN_RELEASE_NAME : Infinity);
    /** @type {(one: {entry: Entry, sum: number}, other: {entry: Entry, sum: number}) => number} */
    const byCost = (one, other) => one.sum - other.sum || byKind(one, other);
    const withAll = index
      .filter(({ row }) => stems.some((wanted) => costIn(row, wanted) < Infinity))
      .map((entry) => ({ entry, sum: stems.reduce((sum, wanted) => sum + cost(entry, wanted), 0) }))
      .filter(({ sum }) => sum < Infinity)
      .sort(byCost)
      .map(({ entry, sum }, place) => ({ entry, sum: place < PHRASES_SOUGHT ? withPhrase(sum, entry.row[3], stems) : sum }))
      .sort(byCost);
    const found = [...new Set([...probed, ...withAll].map(({ entry }) => entry))];
    return found.sort((one, other) => Number(one.row[1] !== query.typed) - Number(other.row[1] !== query.typed));
  }

  /** @type {(word: string) => string[]} */
  const slips = (word) =>
    [...word, ""].flatMap((letter, at) => {
      const [start, rest, after] = [word.slice(0, at), word.slice(at), word.slice(at + 1)];
      const others = [..."abcdefghijklmnopqrstuvwxyz"].flatMap((other) => [start + other + rest, start + other + after]);
      return [...others, start + after, start + after.slice(0, 1) + letter + after.slice(1)];
    });

  /** @param {ReturnType<typeof parse>} query */
  function correction({ words, telling }) {
    const terms = [NAME, NAME_PART, DESCRIPTION].flatMap((field) => index.flatMap(({ row }) => row[4][field]).sort());
    const typo = telling.find((word) => /^[a-z]{4,20}$/.test(word) && !terms.some((term) => term.startsWith(stem(word))));
    const near = new Set(typo ? [typo, stem(typo)].filter((form) => form.length >= 4).flatMap(slips) : []);
    const meant = terms.find((term) => near.has(term));
    return meant && words.map((word) => (word === typo ? meant : word)).join(" ");
  }

  /** @type {(tag: string, className: string, ...children: (Node | string)[]) => HTMLElement} */
  function element(tag, className, ...children) {
    const made = document.createElement(tag);
    made.className = className;
    made.append(...children);
    return made;
  }

  /** @param {Entry} entry */
  function show({ release: [profile, version, marks], row: [kind, name, href, summary] }) {
    const link = Object.assign(element("a", "title", name), { href });
    const noun = kinds[kind].replace(/ies$/, "y").replace(/s$/, "").replace("_", " ");
    const badges = marks.map((mark) => element("span", "badge bad", mark));
    const home = element("span", "home", `${profile}:${version}`);
    const heading = element("div", "", link, element("span", `badge ${kinds[kind]}`, noun), ...badges, home);
    results.append(element("li", "", heading, element("p", "", summary)));
  }

  const text = new URLSearchParams(location.search).get("q") ?? "";
  /** @type {HTMLInputElement} */ (document.querySelector(".top input")).value = text;
  const isListing = text.trim() === "";
  let found = isListing ? index.filter(({ release, row }) => row === release[3][0]) : ranked(parse(text));
  const corrected = found.length === 0 && correction(parse(text));
  if (corrected) found = ranked(parse(corrected));
  const mostShown = isListing ? Infinity : 200;
  const cut = found.length > mostShown ? `, of which these are the best ${mostShown}` : "";
  document.getElementById("found")?.replaceChildren(`${found.length} found${corrected ? ` for “${corrected}”` : ""}${cut}.`);
  found.slice(0, mostShown).forEach(show);
})();
