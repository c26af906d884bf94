import { ask, type Definition, type Page } from "./api";
import { failure, html, notice, tableAddress } from "./dom";

function marked(line: string, words: string): HTMLElement {
  const at = line.toLowerCase().indexOf(words);
  const end = at + words.length;
  return html("div", {}, line.slice(Math.max(0, at - 80), at), html("mark", {}, line.slice(at, end)), line.slice(end, end + 80));
}

function hit(definition: Definition, words: string): HTMLElement {
  const lines = definition.text.split("\n").filter((line) => line.toLowerCase().includes(words));
  const name = definition.hasPage ? html("a", { href: tableAddress(definition) }, definition.name) : definition.name;
  return html(
    "article",
    {},
    html("h2", {}, name, html("small", {}, definition.kind)),
    lines.length > 0 && html("pre", {}, ...lines.slice(0, 5).map((line) => marked(line.trim(), words))),
  );
}

export function searchPage(text: string): Page {
  const element = html("section");
  const words = text.toLowerCase();
  ask<Definition[]>("definitions").then(
    (all) => {
      const found = all.filter((definition) => `${definition.name}\n${definition.text}`.toLowerCase().includes(words));
      element.replaceChildren(...(found.length ? found.map((definition) => hit(definition, words)) : [notice("note", "No definition has that.")]));
    },
    (error: unknown) => element.replaceChildren(failure(error)),
  );
  return { element };
}
