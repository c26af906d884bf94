import { ask, type Graph, type Page } from "./api";
import { sqlPage } from "./editor";
import { pipelinePage } from "./pipeline";
import { searchPage } from "./search";
import { tablePage } from "./table";
import "./style.css";

const POLL_MS = 1000;

let graph: Graph | undefined;
let page: Page | undefined;

function pageAt(hash: string, known: Graph): Page {
  const [, section, argument = "", name = ""] = hash.split("/");
  if (section === "sql") return sqlPage(known);
  if (section === "search" && argument) return searchPage(decodeURIComponent(argument));
  return section === "tables" ? tablePage(Number(argument), decodeURIComponent(name)) : pipelinePage();
}

function route(): void {
  if (!graph) return;
  page = pageAt(location.hash, graph);
  document.querySelector("main")?.replaceChildren(page.element);
  page.update?.(graph);
}

async function poll(): Promise<void> {
  const latest = document.hidden && graph ? graph : await ask<Graph>("graph").catch(() => undefined);
  document.querySelector("#connection")?.replaceChildren(latest ? "" : "The server does not answer");
  setTimeout(poll, POLL_MS);
  if (!latest) return;
  graph = latest;
  document.querySelector("#warehouse")?.replaceChildren(graph.warehouse);
  if (page) page.update?.(graph);
  else route();
}

const search = document.querySelector<HTMLInputElement>("#search");
search?.addEventListener("input", () => {
  const target = `#/search/${encodeURIComponent(search.value)}`;
  if (location.hash.startsWith("#/search")) location.replace(target);
  else location.assign(target);
});
addEventListener("hashchange", route);
void poll();
