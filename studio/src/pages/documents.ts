import { withQuery } from "../api/client";
import { useDefinitions } from "../api/queries";
import type { Version } from "../api/types";
import { tableAddress } from "../lib/address";
import { useLibrary } from "../worksheets/library";

/** A definition or a worksheet: what can be searched and compared. */
export interface Document {
  key: string;
  name: string;
  kind: string;
  address: string;
  text: string;
  versions: Version[];
}

export function useDocuments(): { documents: Document[]; isLoading: boolean; error: Error | null } {
  const { data = [], isLoading, error } = useDefinitions("earlier");
  const sheets = useLibrary().sheets.useValue();
  const documents = [
    ...sheets.map((sheet) => ({
      ...sheet,
      key: `sheet ${sheet.id}`,
      kind: "worksheet",
      address: withQuery("/sql", { sheet: sheet.id }),
    })),
    ...data.map((one) => {
      const key = `${one.kind} ${one.name}`;
      return {
        ...one,
        key,
        address: one.hasPage ? tableAddress(one) : withQuery("/compare", { before: key, after: key }),
      };
    }),
  ];
  return { documents, isLoading, error };
}
