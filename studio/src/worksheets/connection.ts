import { isOfKind, post } from "../api/client";
import type { Failure, Rows } from "../api/types";
import { store } from "../lib/stored";

/** `position` counts from the start of the text that was sent. */
export type StatementFailure = Failure & { message: string; position: number };
export type KeptRows = Rows & { index: number };
export type Outcome = { remarks: string[]; milliseconds: number } & (KeptRows | StatementFailure | object);

interface Answer {
  results: Outcome[];
  schema: string;
  transaction: "none" | "open" | "failed";
}

export interface Run extends Answer {
  /** Counts the worksheet's runs. */
  number: number;
  isRunning: boolean;
  /** The whole worksheet as it was, and where the part that was sent begins. */
  text: string;
  start: number;
  fault?: Error;
}

const IDLE: Run = { number: 0, isRunning: false, text: "", start: 0, results: [], schema: "", transaction: "none" };

/** A worksheet's session on the server, which keeps USE, SET and a transaction from run to run. */
export class Connection {
  readonly lastRun = store(IDLE);

  constructor(private readonly worksheet: string) {}

  // The browser's tab remembers the key, so that a reload does not silently start a session without the settings.
  private get key(): string {
    return sessionStorage.getItem(this.worksheet) ?? "";
  }

  private set key(key: string) {
    sessionStorage.setItem(this.worksheet, key);
  }

  get isBusy(): boolean {
    return this.lastRun.get().isRunning || this.lastRun.get().transaction !== "none";
  }

  address(part: string): string {
    return `connections/${this.key}/${part}`;
  }

  async run(text: string, start: number, end: number): Promise<void> {
    if (this.lastRun.get().isRunning) return;
    const update = (change: Partial<Run>): void => this.lastRun.set({ ...this.lastRun.get(), ...change });
    update({ number: this.lastRun.get().number + 1, isRunning: true, text, start, results: [], fault: undefined });
    try {
      this.key ||= (await post<{ key: string }>("connections")).key;
      update({ ...(await post<Answer>(this.address("run"), { sql: text.slice(start, end) })), isRunning: false });
    } catch (error) {
      // The script is not sent again by itself, as it may count on the lost session's settings.
      const hasEnded = isOfKind(error, "conflict");
      if (hasEnded) this.key = "";
      update({ isRunning: false, fault: error as Error, ...(hasEnded && { schema: "", transaction: "none" }) });
    }
  }

  /** A request that fails here leaves nothing to be done: the run reports its own end, and the server closes idle connections. */
  async send(command: "cancel" | "close"): Promise<void> {
    if (this.key) await post(this.address(command)).catch(() => undefined);
  }
}

const connections = new Map<string, Connection>();

export function connectionOf(worksheet: string): Connection {
  const connection = connections.get(worksheet) ?? new Connection(worksheet);
  connections.set(worksheet, connection);
  return connection;
}

/** Rolls back the open transactions. It must come before the user changes, as only their own user may. */
export async function closeConnections(): Promise<void> {
  await Promise.all([...connections.values()].map((connection) => connection.send("close")));
  connections.clear();
  sessionStorage.clear();
}

const busyConnections = (): Connection[] => [...connections.values()].filter(({ isBusy }) => isBusy);

addEventListener("beforeunload", (event) => busyConnections().length > 0 && event.preventDefault());
addEventListener("pagehide", () => busyConnections().forEach((connection) => void connection.send("close")));
