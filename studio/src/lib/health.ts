import type { Problem, Table, Writer } from "../api/types";
import { duration } from "./format";

export const HEALTHS = ["ok", "stale", "failed", "suspended"] as const;
export type Health = (typeof HEALTHS)[number];

// The server finds the problems, as it does for `ingot status`. This only sorts them into colours.
function healthOfProblem({ kind }: Problem): Health {
  if (kind === "suspended") return "suspended";
  return kind === "stale" || kind === "never_refreshed" ? "stale" : "failed";
}

export function healthOf({ problems }: Table | Writer): Health {
  const found = problems.map(healthOfProblem);
  return (["failed", "suspended", "stale"] as const).find((health) => found.includes(health)) ?? "ok";
}

export function freshness(table: Table): string {
  if (!table.isDynamic) return "";
  return table.lagSeconds === null ? "never refreshed" : `${duration(table.lagSeconds)} old`;
}
