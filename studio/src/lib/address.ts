import { useSearchParams } from "react-router-dom";
import { withQuery } from "../api/client";

/** The id follows a table through a rename, and the name through its replacement. */
export function tableAddress({ id, name }: { id: number; name: string }, more: Record<string, string> = {}): string {
  return withQuery(`/tables/${id}`, { name, ...more });
}

/** A choice that is kept in the page's address, so that a reload or a link has it too. */
export function useParameter(name: string, usual = ""): [string, (value: string) => void] {
  const [parameters, setParameters] = useSearchParams();
  const set = (value: string): void => {
    const next = new URLSearchParams(parameters);
    if (value === usual) next.delete(name);
    else next.set(name, value);
    setParameters(next, { replace: true });
  };
  return [parameters.get(name) ?? usual, set];
}
