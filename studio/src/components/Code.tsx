import { StandardSQL } from "@codemirror/lang-sql";
import { classHighlighter, highlightCode } from "@lezer/highlight";
import { diffLines } from "diff";
import { useMemo, type ReactNode } from "react";

function highlighted(text: string): ReactNode[] {
  const parts: ReactNode[] = [];
  const add = (piece: string, classes: string): number =>
    parts.push(
      <span key={parts.length} className={classes}>
        {piece}
      </span>,
    );
  highlightCode(text, StandardSQL.language.parser.parse(text), classHighlighter, add, () => parts.push("\n"));
  return parts;
}

export function Code({ text, language }: { text: string; language: "sql" | "text" }): ReactNode {
  return <pre>{useMemo(() => (language === "sql" ? highlighted(text) : text), [text, language])}</pre>;
}

export function Difference({ before, after }: { before: string; after: string }): ReactNode {
  const parts = useMemo(() => diffLines(`${before.trimEnd()}\n`, `${after.trimEnd()}\n`), [before, after]);
  return (
    <pre className="difference">
      {parts.map(({ added, removed, value }, i) => {
        const Tag = added ? "ins" : removed ? "del" : "span";
        return <Tag key={i}>{value.replace(/^(?=.*\n)/gm, added ? "+ " : removed ? "− " : "  ")}</Tag>;
      })}
    </pre>
  );
}
