import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { ApiError, isOfKind } from "../api/client";
import type { Failure, Problem } from "../api/types";
import type { Health } from "../lib/health";

export function Notice({
  level = "note",
  children,
}: {
  level?: "note" | "warning" | "error";
  children: ReactNode;
}): ReactNode {
  return (
    <p className={`notice ${level}`} role={level === "error" ? "alert" : undefined}>
      {children}
    </p>
  );
}

export function Fault({ of }: { of: Error | Failure | null | undefined }): ReactNode {
  if (!of) return null;
  const [message, hint] =
    of instanceof Error ? [of.message, of instanceof ApiError ? of.hint : ""] : [of.error, of.hint];
  return (
    <Notice level="error">
      {message}
      {hint && <span className="hint">{hint}</span>}
    </Notice>
  );
}

export function Remarks({ of = [] }: { of?: string[] }): ReactNode {
  return of.map((remark, i) => (
    <Notice key={i} level="warning">
      {remark}
    </Notice>
  ));
}

export function Problems({ of }: { of: Problem[] }): ReactNode {
  return of.map(({ kind, message }, i) => (
    <Notice key={i} level={kind === "suspended" || kind === "stale" ? "warning" : "error"}>
      {message || kind.replaceAll("_", " ")}
    </Notice>
  ));
}

export function Chip({ health, children = health }: { health: Health; children?: ReactNode }): ReactNode {
  return <span className={`chip ${health}`}>{children}</span>;
}

/** A query's answer or its fault. While the server is away, the last answer stays, and the page's banner says why. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (answer: T) => ReactNode;
}): ReactNode {
  if (query.error && !(query.data && isOfKind(query.error, "unreachable"))) return <Fault of={query.error} />;
  return query.data === undefined ? (
    <p className="quiet" role="status">
      Loading…
    </p>
  ) : (
    children(query.data)
  );
}
