import type { Cell, Rows } from "../api/types";

export const number = (value: number): string => value.toLocaleString("en-US");

export const counted = (count: number, noun: string): string => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

export const percent = (part: number, whole: number): string =>
  whole === 0 ? "" : `${Math.floor((part / whole) * 1000) / 10}%`;

/** In UTC, as every time in the Studio is. Its column or caption says so. */
export const utc = (seconds: number): string => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");

export function duration(seconds: number): string {
  const units = [
    ["d", 86400],
    ["h", 3600],
    ["min", 60],
  ] as const;
  const [unit, size] = units.find(([, length]) => seconds >= 2 * length) ?? ["s", 1];
  return `${Math.max(0, Math.round(seconds / size))} ${unit}`;
}

export function records({ columns, rows }: Rows): Record<string, Cell>[] {
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column.name, row[i] ?? null])));
}

export function download(name: string, content: Blob): void {
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(content) });
  link.click();
  URL.revokeObjectURL(link.href);
}
