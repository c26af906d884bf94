import {
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
  type CompletionSource,
} from "@codemirror/autocomplete";
import { sql, type SQLNamespace } from "@codemirror/lang-sql";
import { syntaxHighlighting } from "@codemirror/language";
import { setDiagnostics } from "@codemirror/lint";
import { Compartment, Prec, type Extension, type SelectionRange } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { basicSetup } from "codemirror";
import { useEffect, useEffectEvent, useImperativeHandle, useRef, type ReactNode, type Ref } from "react";
import { useDefinitions } from "../api/queries";
import type { Definition } from "../api/types";

export interface Mark {
  position: number;
  message: string;
}

export interface EditorHandle {
  selection: () => SelectionRange | undefined;
  goTo: (position: number) => void;
}

interface Props {
  id: string;
  text: string;
  /** The connection's database and schema, whose tables need no prefix. */
  schema: string;
  mark?: Mark;
  edit: (text: string) => void;
  run: () => void;
  ref: Ref<EditorHandle>;
}

const language = new Compartment();
/** Each worksheet's selection, for when it is opened again. */
const selections = new Map<string, SelectionRange>();

// No completion is selected until the user picks one, so Enter starts a new line.
const completion = [
  autocompletion({ selectOnOpen: false, icons: false }),
  keymap.of([
    {
      key: "Tab",
      run: (view) => acceptCompletion(view) || (moveCompletionSelection(true)(view) && acceptCompletion(view)),
    },
  ]),
];

function languageFor(definitions: Definition[], current: string): Extension {
  const [database, schema] = (current || "ingot.public").split(".");
  const relations = definitions.filter(
    ({ columns, hasPage, kind }) => columns.length > 0 && (hasPage || kind === "view"),
  );
  const nameOf = (path: string[]): string =>
    path
      .slice(path[0] === database ? 1 : 0)
      .map((part) => part.replaceAll(".", "\\."))
      .join(".");
  const namespace: SQLNamespace = Object.fromEntries(relations.map(({ path, columns }) => [nameOf(path), columns]));
  const support = sql({ schema: namespace, defaultSchema: schema, upperCaseKeywords: true });
  return [support, support.language.data.of({ autocomplete: bareColumns(relations) })];
}

/** Offers the columns of the tables that the text names. The library offers one only after its table's name and a dot. */
function bareColumns(relations: Definition[]): CompletionSource {
  return (context) => {
    const word = context.matchBefore(/[\w.]+/);
    if (!word || word.text.includes(".")) return null;
    const words = new Set(context.state.doc.toString().toLowerCase().match(/\w+/g));
    const columns = relations
      .filter(({ path }) => words.has(path.at(-1)?.toLowerCase() ?? ""))
      .flatMap((relation) => relation.columns);
    return {
      from: word.from,
      options: [...new Set(columns)]
        .filter((label) => /^\w+$/.test(label))
        .map((label) => ({ label, type: "property", boost: 1 })),
    };
  };
}

export function Editor({ id, text, schema, mark, edit, run, ref }: Props): ReactNode {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const definitions = useDefinitions("present").data;
  const onEdit = useEffectEvent(edit);
  const firstText = useEffectEvent(() => text);
  // A key that is held down runs the text once.
  const onKey = useEffectEvent((event: KeyboardEvent): boolean => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return false;
    if (!event.repeat) run();
    return true;
  });

  useEffect(() => {
    const [doc, selection] = [firstText(), selections.get(id)];
    const extensions = [
      Prec.highest(EditorView.domEventHandlers({ keydown: (event) => onKey(event) })),
      EditorView.updateListener.of((update) => update.docChanged && onEdit(update.state.doc.toString())),
      EditorView.contentAttributes.of({ "aria-label": "SQL", tabindex: "0" }),
      [completion, basicSetup, language.of([]), syntaxHighlighting(classHighlighter)],
    ];
    const editor = new EditorView({
      doc,
      selection: selection && selection.to <= doc.length ? selection : undefined,
      extensions,
      parent: parent.current ?? undefined,
    });
    view.current = editor;
    return () => {
      selections.set(id, editor.state.selection.main);
      editor.destroy();
    };
  }, [id]);

  // The text may also be edited in another tab, or go back to an earlier version.
  useEffect(() => {
    const doc = view.current?.state.doc;
    if (doc && doc.toString() !== text) view.current?.dispatch({ changes: { from: 0, to: doc.length, insert: text } });
  }, [text]);

  useEffect(
    () => view.current?.dispatch({ effects: language.reconfigure(languageFor(definitions ?? [], schema)) }),
    [id, definitions, schema],
  );

  const { position, message } = mark ?? {};
  useEffect(() => {
    const state = view.current?.state;
    if (!state) return;
    const from = Math.min(position ?? 0, state.doc.length);
    const diagnostics = message
      ? [{ from, to: state.wordAt(from)?.to ?? from, severity: "error" as const, message }]
      : [];
    view.current?.dispatch(setDiagnostics(state, diagnostics));
  }, [id, position, message]);

  useImperativeHandle(ref, () => ({
    selection: () => view.current?.state.selection.main,
    goTo: (anchor) => {
      view.current?.dispatch({
        selection: { anchor: Math.min(anchor, view.current.state.doc.length) },
        scrollIntoView: true,
      });
      view.current?.focus();
    },
  }));
  return <div ref={parent} className="editor" />;
}
