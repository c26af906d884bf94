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

/** The keys whose values could not be saved. */
export const unsavedKeys = store<string[]>([]);

/** A value that the browser keeps, and that its tabs share. */
export function stored<T>(key: string, initial: T): Store<T> & { key: string } {
  const read = (): T => (JSON.parse(localStorage.getItem(key) ?? "null") as T | null) ?? initial;
  const cached = store(read());
  addEventListener("storage", (event) => event.key === key && cached.set(read()));
  const set = (value: T): void => {
    cached.set(value);
    const others = unsavedKeys.get().filter((other) => other !== key);
    try {
      localStorage.setItem(key, JSON.stringify(value));
      if (others.length < unsavedKeys.get().length) unsavedKeys.set(others);
    } catch {
      unsavedKeys.set([...others, key]);
    }
  };
  return { ...cached, key, set };
}
