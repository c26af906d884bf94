export interface Problem {
  kind: string;
  /** Empty for a user who may not see it, as it can quote a row. */
  message: string;
}

interface CatalogObject {
  id: number;
  name: string;
  comment: string;
  problems: Problem[];
  state: string;
  reads: number[];
}

export interface Table extends CatalogObject {
  kind: "table" | "dynamic table" | "contract" | "quarantine" | "step";
  isDynamic: boolean;
  layer: string;
  /** Null where a row policy hides the count. */
  rows: number | null;
  /** Changes whenever its rows, its quarantine or its definition may have. */
  revision: string;
  lastRefresh: number;
  target: string;
  targetSeconds: number;
  lagSeconds: number | null;
  pending: number;
  quarantined: number | null;
}

/** A pipe or a task. */
export interface Writer extends CatalogObject {
  kind: "pipe" | "task";
  source?: string;
  schedule?: string;
  isPaused: boolean;
  writes: number[];
}

export interface Activity {
  id: number;
  kind: string;
  object: number;
  text: string;
  milliseconds: number;
  isCancelling: boolean;
}

export interface Graph {
  warehouse: string;
  /** Tells apart warehouses whose files have one name. */
  warehouseKey: string;
  user: string;
  role: string;
  /** Changes with any definition. */
  epoch: number;
  tables: Table[];
  others: Writer[];
  running: Activity[];
}

export type Cell = string | null;

export interface Column {
  name: string;
  type?: string;
  isNumber?: boolean;
}

export interface Rows {
  columns: Column[];
  rows: Cell[][];
  total: number;
  /** Whether there are rows beyond `total`. */
  isCut: boolean;
}

export interface Failure {
  error: string;
  hint?: string;
}

/** A part of an answer that may fail by itself. */
export type RowsOrFailure = Rows | Failure;

export interface Refresh {
  end: number;
  dataTime: number;
  state: string;
  action: string | null;
  milliseconds: number;
  inserted: number;
  deleted: number;
  executor: string | null;
  note: string;
}

export interface Version {
  time: string;
  text: string;
}

export interface TableDetails {
  definition: string;
  columns: { name: string; type: string; comment: string }[];
  stages: string[];
  warnings: string[];
  /** The latest first. */
  refreshes: Refresh[];
  versions: Version[];
}

export interface Definition {
  id: number;
  name: string;
  path: string[];
  kind: string;
  hasPage: boolean;
  columns: string[];
  text: string;
  versions: Version[];
}
