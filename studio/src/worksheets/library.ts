import { useGraph } from "../api/queries";
import type { Version } from "../api/types";
import { utc } from "../lib/format";
import { stored, type Store } from "../lib/stored";

export interface Worksheet {
  id: string;
  name: string;
  text: string;
  /** Its texts when it was run, the oldest first. */
  versions: Version[];
}

const MOST_VERSIONS = 30;
const FIRST: Worksheet = { id: "first", name: "Worksheet 1", text: "SHOW DYNAMIC TABLES;\n", versions: [] };

/** One user's worksheets in one warehouse. Each keystroke is saved in the browser. */
export class Library {
  readonly sheets: Store<Worksheet[]>;
  readonly lastOpened: Store<string>;

  constructor(key: string) {
    this.sheets = stored(key, [FIRST]);
    this.lastOpened = stored(`${key}.open`, FIRST.id);
  }

  add(text = ""): string {
    const sheets = this.sheets.get();
    let count = sheets.length + 1;
    while (sheets.some(({ name }) => name === `Worksheet ${count}`)) count += 1;
    const id = crypto.getRandomValues(new BigUint64Array(1)).join();
    this.sheets.set([...sheets, { id, name: `Worksheet ${count}`, text, versions: [] }]);
    return id;
  }

  edit(id: string, change: Partial<Worksheet>): void {
    this.sheets.set(this.sheets.get().map((sheet) => (sheet.id === id ? { ...sheet, ...change } : sheet)));
  }

  remove(id: string): void {
    this.sheets.set(this.sheets.get().filter((sheet) => sheet.id !== id));
    if (this.sheets.get().length === 0) this.add();
  }

  keepVersion(id: string): void {
    const sheet = this.sheets.get().find((one) => one.id === id);
    if (!sheet || sheet.versions.at(-1)?.text === sheet.text) return;
    this.edit(id, {
      versions: [...sheet.versions, { time: utc(Date.now() / 1000), text: sheet.text }].slice(-MOST_VERSIONS),
    });
  }
}

const libraries = new Map<string, Library>();

export function useLibrary(): Library {
  const { warehouseKey, user } = useGraph();
  const key = `ingot.worksheets.${warehouseKey}.${user}`;
  const library = libraries.get(key) ?? new Library(key);
  libraries.set(key, library);
  return library;
}
