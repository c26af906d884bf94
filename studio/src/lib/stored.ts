import { useSyncExternalStore } from "react";

export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  useValue: () => T;
}

/** A value outside React, which outlasts the pages that show it. */
export function store<T>(initial: T): Store<T> {
  let value = initial;
  const listeners = new Set<() => void>();
  const subscribe = (listener: () => void): (() => void) => {
    listeners.add(listener);
    return () => listeners.delete(listener);
  };
  return {
    get: () => value,
    set: (next) => {
      value = next;
      for (const listener of listeners) listener();
    },
    useValue: () => useSyncExternalStore(subscribe, () => value),
  };
}

/** Why the last value could not be saved; empty if it was. */
export const storageFault = store("");

/** A value that the browser keeps, and that its tabs share. */
export function stored<T>(key: string, initial: T): Store<T> & { key: string } {
  const read = (): T => (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? initial;
  const cached = store(read());
  addEventListener("storage", (event) => event.key === key && cached.set(read()));
  const set = (value: T): void => {
    cached.set(value);
    try {
      localStorage.setItem(key, JSON.stringify(value));
      storageFault.set("");
    } catch (error) {
      storageFault.set(String(error));
    }
  };
  return { ...cached, key, set };
}
