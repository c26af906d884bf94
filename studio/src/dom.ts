import type { Result, Table } from "./api";

type Child = Node | string | false | undefined;

function filled<E extends Element>(element: E, attributes: Record<string, string | number>, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children.filter((child) => child !== false && child !== undefined));
  return element;
}

/** Strings become text, never markup. */
export function html(tag: string, attributes: Record<string, string | number> = {}, ...children: Child[]): HTMLElement {
  return filled(document.createElement(tag), attributes, children);
}

export function svg(tag: string, attributes: Record<string, string | number> = {}, ...children: Child[]): SVGElement {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A double click is one press, and so is a key that is held down. */
export function button(label: string, press: () => void, attributes: Record<string, string> = {}): HTMLElement {
  const element = html("button", attributes, label);
  element.addEventListener("click", (event) => {
    if (event.detail <= 1) press();
  });
  element.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
  return element;
}

/** Replaces the children, and keeps the reader's place in a grid among them. */
export function refill(element: HTMLElement, ...children: (Node | string)[]): void {
  const { scrollLeft = 0, scrollTop = 0 } = element.querySelector(".grid") ?? {};
  element.replaceChildren(...children);
  element.querySelector(".grid")?.scrollTo(scrollLeft, scrollTop);
}

export function notice(kind: "error" | "warning" | "note", text: string): HTMLElement {
  return html("p", { class: `notice ${kind}`, role: kind === "error" ? "alert" : "note" }, text);
}

export function failure(error: unknown): HTMLElement {
  return notice("error", error instanceof Error ? error.message : String(error));
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function age(seconds: number): string {
  if (seconds < 10) return `${seconds.toFixed(1)} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  if (seconds < 7200) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

/** One of the four colours. */
export function health(table: Table): string {
  if (table.state === "ok" || table.state === "suspended") return table.state;
  return table.state === "stale" || table.state === "never_refreshed" ? "stale" : "failed";
}

export function freshness(table: Table): string {
  if (table.state !== "ok" && table.state !== "stale") return table.state.replaceAll("_", " ");
  return table.lagSeconds === null ? "" : `${age(table.lagSeconds)} old`;
}

export function grid(result: Result): HTMLElement {
  if (result.error !== undefined) return notice("error", `${result.error} ${result.hint ?? ""}`);
  const columns = result.columns ?? [];
  const style = (index: number): string => (columns[index]?.isNumber ? "number" : "");
  const heads = columns.map((column, i) => html("th", { class: style(i) }, column.name, html("small", {}, column.type)));
  const cell = (value: string | null, i: number): HTMLElement =>
    html("td", { class: `${style(i)} ${value === null ? "quiet" : ""}`, title: value ?? "" }, value ?? "NULL");
  const rows = (result.rows ?? []).map((row) => html("tr", {}, ...row.map(cell)));
  const table = html("table", {}, html("thead", {}, html("tr", {}, ...heads)), html("tbody", {}, ...rows));
  return html("div", { class: "grid" }, table, rows.length === 0 && html("p", { class: "quiet" }, "No rows."));
}

export function textGrid(names: string[], rows: string[][]): HTMLElement {
  return grid({ columns: names.map((name) => ({ name, type: "", isNumber: false })), rows });
}

/** The address of a table's page. The name finds the table after it has been replaced. */
export function tableAddress({ id, name }: { id: number; name: string }): string {
  return `#/tables/${id}/${encodeURIComponent(name)}`;
}
