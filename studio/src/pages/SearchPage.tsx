import type { ReactNode } from "react";
import { Link, useLocation, type Location } from "react-router-dom";
import { withQuery } from "../api/client";
import { Fault, Notice } from "../components/Notice";
import { counted } from "../lib/format";
import { useDocuments, type Document } from "./documents";

const MOST_SHOWN = 100;

/** The text may also be the rest of the path. URLSearchParams decodes it, as that accepts a stray %. */
export function searchedText({ pathname, search }: Location): string {
  return new URLSearchParams(search || `text=${pathname.slice("/search/".length)}`).get("text") ?? "";
}

function Excerpt({ text, words }: { text: string; words: string }): ReactNode {
  const lines = text
    .split("\n")
    .filter((line) => line.toLowerCase().includes(words))
    .map((line) => line.trim());
  const marked = (line: string, i: number): ReactNode => {
    const start = line.toLowerCase().indexOf(words);
    const end = start + words.length;
    return (
      <div key={i}>
        {line.slice(Math.max(0, start - 80), start)}
        <mark>{line.slice(start, end)}</mark>
        {line.slice(end, end + 80)}
      </div>
    );
  };
  return lines.length > 0 && <pre>{lines.slice(0, 5).map(marked)}</pre>;
}

/** `version` is an index into the document's versions, or negative for its present text. */
function Hit({ document, version, words }: { document: Document; version: number; words: string }): ReactNode {
  const earlier = document.versions[version];
  const comparison = withQuery("/compare", {
    before: document.key,
    version: earlier ? version : "",
    after: document.key,
  });
  return (
    <article>
      <h2>
        <Link to={earlier ? comparison : document.address}>{document.name}</Link>
        <small>
          {document.kind}
          {earlier ? (
            `, as it was at ${earlier.time} UTC`
          ) : (
            <>
              {" "}
              · <Link to={comparison}>compare</Link>
            </>
          )}
        </small>
      </h2>
      <Excerpt text={(earlier ?? document).text} words={words} />
    </article>
  );
}

export function SearchPage(): ReactNode {
  const words = searchedText(useLocation()).trim().toLowerCase();
  const { documents, isLoading, error } = useDocuments();
  const has = (text: string): boolean => text.toLowerCase().includes(words);
  const hits = documents.flatMap((document) => {
    if (has(document.name) || has(document.text)) return [{ document, version: -1 }];
    const version = document.versions.findLastIndex(({ text }) => has(text));
    return version < 0 ? [] : [{ document, version }];
  });
  return (
    <section>
      <h1>{isLoading ? "Searching…" : counted(hits.length, "result")}</h1>
      <Fault of={error} />
      {hits.slice(0, MOST_SHOWN).map((hit, i) => (
        <Hit key={i} {...hit} words={words} />
      ))}
      {hits.length > MOST_SHOWN && <Notice>These are the first {MOST_SHOWN}. Type more to narrow them down.</Notice>}
    </section>
  );
}
