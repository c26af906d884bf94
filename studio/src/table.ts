import { diffLines } from "diff";
import { ask, type Graph, type Page, type Result, type Table, type TableDetails, type Version } from "./api";
import { charts } from "./charts";
import { button, counted, failure, freshness, grid, health, html, notice, refill, tableAddress, textGrid } from "./dom";
import { code } from "./editor";

function overview(table: Table, details: TableDetails): HTMLElement {
  const recent = details.refreshes.slice(0, 8).map((refresh) => [
    new Date(refresh.end * 1000).toLocaleString("sv"),
    refresh.action ?? refresh.state,
    `+${refresh.inserted} −${refresh.deleted}`,
    `${refresh.milliseconds} ms`,
    refresh.note,
  ]);
  const columns = details.columns.map((column) => [column.name, column.type, column.comment]);
  return html(
    "div",
    {},
    ...details.warnings.map((warning) => notice("warning", warning)),
    recent.length > 0 && charts(details.refreshes, table.targetSeconds),
    html(
      "div",
      { class: "halves" },
      table.isDynamic && html("div", {}, html("h2", {}, "Definition"), code(details.definition)),
      html("div", {}, html("h2", {}, "Columns"), textGrid(["Name", "Type", "Comment"], columns)),
    ),
    recent.length > 0 && html("div", {}, html("h2", {}, "Latest refreshes"), textGrid(["Time", "Action", "Rows", "Took", "Note"], recent)),
  );
}

function difference(before: Version | undefined, after: Version): HTMLElement {
  const parts = diffLines(`${(before ?? after).text}\n`, `${after.text}\n`);
  const lines = parts.map((part) => html(part.added ? "ins" : part.removed ? "del" : "span", {}, part.value));
  return html("div", {}, html("h2", {}, `${after.time} UTC`), html("pre", {}, ...lines));
}

interface Quarantine {
  reasons: Result;
  rows: Result;
}

function quarantine({ reasons, rows }: Quarantine, chosen: string, choose: (reason: string) => void): HTMLElement {
  const choice = ([reason, count]: (string | null)[]): HTMLElement =>
    button(`${count} · ${reason}`, () => choose(reason === chosen ? "" : (reason ?? "")), { "aria-pressed": String(reason === chosen) });
  return html("div", {}, html("div", { class: "reasons" }, ...(reasons.rows ?? []).map(choice)), grid(rows));
}

function tabsOf(table: Table): string[] {
  return ["Overview", "Rows", ...(table.quarantined === null ? [] : ["Quarantine"]), ...(table.isDynamic ? ["Stages", "Versions"] : [])];
}

function tabContent(tab: string, table: Table, details: TableDetails): HTMLElement {
  if (tab === "Rows") return grid(details.sample);
  if (tab === "Stages") return html("pre", {}, details.stages.join("\n"));
  if (tab === "Versions") return html("div", {}, ...details.versions.map((version, i) => difference(details.versions[i - 1], version)).reverse());
  return overview(table, details);
}

function heading(table: Table): (Node | string)[] {
  const line = [counted(table.rows, "row"), table.target && `target ${table.target.toLowerCase()}`, table.quarantined !== null && `${table.quarantined} quarantined`];
  return [
    html("h1", {}, table.name, html("span", { class: `chip ${health(table)}` }, freshness(table) || "table")),
    html("p", { class: "quiet" }, line.filter(Boolean).join(" · ")),
    table.problem && notice("error", table.problem),
  ];
}

/** The page follows its table by id through a rename, and by name when another table replaces it. */
export function tablePage(id: number, name: string): Page {
  const [facts, actions, faults, tabs, body] = [html("div"), html("div", { class: "bar" }), html("div"), html("nav", { class: "tabs" }), html("div")];
  let table: Table | undefined;
  let chosen = "Overview";
  let reason = "";
  /** Whether the body is known to be behind the table. */
  let isBehind = false;
  let isLoading = false;

  const content = async (shown: Table): Promise<HTMLElement> => {
    if (chosen !== "Quarantine") return tabContent(chosen, shown, await ask<TableDetails>(`tables/${id}`));
    const found = await ask<Quarantine>(`tables/${id}/quarantine?reason=${encodeURIComponent(reason)}`);
    if (reason === "" || found.reasons.rows?.some(([known]) => known === reason)) return quarantine(found, reason, (next) => choose(chosen, next));
    reason = "";
    return content(shown);
  };
  // One request at a time, so that a slow answer never replaces a later one.
  const load = async (): Promise<void> => {
    if (!table || isLoading) return;
    const tab = chosen;
    [isLoading, isBehind] = [true, false];
    try {
      const element = await content(table);
      if (table && tab === chosen) refill(body, element);
      isLoading = false;
      if (isBehind) await load();
    } catch (error) {
      [isLoading, isBehind] = [false, true];
      if (table) body.replaceChildren(failure(error));
    }
  };
  const choose = (tab: string, nextReason = ""): void => {
    if (tab !== chosen) body.replaceChildren();
    [chosen, reason, isBehind] = [tab, nextReason, true];
    tabs.replaceChildren(...(table ? tabsOf(table) : []).map((label) => button(label, () => choose(label), { "aria-pressed": String(label === tab) })));
    void load();
  };
  const action = (label: string): HTMLElement =>
    button(label, () => {
      ask(`tables/${id}`, { action: label.toLowerCase() })
        .then(() => faults.replaceChildren(), (error: unknown) => faults.replaceChildren(failure(error)))
        .finally(() => choose(chosen, reason));
    });

  const update = (graph: Graph): void => {
    const before = table;
    table = graph.tables.find((candidate) => candidate.id === id) ?? graph.tables.find((candidate) => candidate.name === name);
    if (!table) {
      for (const part of [actions, tabs, body]) part.replaceChildren();
      return facts.replaceChildren(notice("error", "This table no longer exists."));
    }
    if (table.id !== id || table.name !== name) history.replaceState(null, "", tableAddress(table));
    ({ id, name } = table);
    facts.replaceChildren(...heading(table));
    if (table.state !== before?.state || table.id !== before.id) {
      actions.replaceChildren(...(table.isDynamic ? [action("Refresh"), action(table.state === "suspended" ? "Resume" : "Suspend")] : []));
      return choose(chosen, reason);
    }
    const wasRefreshed = (table.lagSeconds ?? Infinity) < (before.lagSeconds ?? Infinity);
    isBehind ||= table.revision !== before.revision || (chosen === "Overview" && wasRefreshed);
    // A reader who points at a chart is not disturbed.
    if (isBehind && !body.querySelector(".uplot:hover")) void load();
  };
  return { element: html("section", {}, html("div", { class: "heading" }, facts, actions), faults, tabs, body), update };
}
