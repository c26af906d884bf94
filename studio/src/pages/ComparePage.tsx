import type { ReactNode } from "react";
import { useNavigate, useSearchParams } from "react-router-dom";
import { withQuery } from "../api/client";
import { Button, Select } from "../components/Button";
import { Difference } from "../components/Code";
import { Fault, Notice } from "../components/Notice";
import { useLibrary } from "../worksheets/library";
import { useDocuments, type Document } from "./documents";

/** One side of the comparison, which the address holds under two names. */
function useSide(
  documents: Document[],
  label: string,
  documentKey: string,
  versionKey: string,
): { text: string; choices: ReactNode } {
  const [parameters, setParameters] = useSearchParams();
  const choose = (values: Record<string, string>): void =>
    setParameters({ ...Object.fromEntries(parameters), ...values }, { replace: true });
  const document = documents.find(({ key }) => key === parameters.get(documentKey)) ?? documents[0];
  const version = parameters.get(versionKey) ?? "";
  const earlier = (document?.versions ?? [])
    .map(({ time }, i): [string, string] => [String(i), `${time} UTC`])
    .toReversed();
  const all = documents.map(({ key, name, kind }): [string, string] => [key, `${name} (${kind})`]);
  const choices = (
    <div className="bar">
      <Select
        label={label}
        value={document?.key ?? ""}
        options={all}
        choose={(key) => choose({ [documentKey]: key, [versionKey]: "" })}
      />
      <Select
        label={`${label}, as of`}
        value={version}
        options={[["", "Now"], ...earlier]}
        choose={(index) => choose({ [versionKey]: index })}
      />
    </div>
  );
  return { text: ((version !== "" && document?.versions[Number(version)]) || document)?.text ?? "", choices };
}

export function ComparePage(): ReactNode {
  const { documents, error } = useDocuments();
  const before = useSide(documents, "Before", "before", "version");
  const after = useSide(documents, "After", "after", "afterVersion");
  const library = useLibrary();
  const navigate = useNavigate();
  return (
    <section>
      <h1>Compare</h1>
      <Fault of={error} />
      <div className="halves">
        {before.choices}
        {after.choices}
      </div>
      {before.text === after.text && <Notice>The two are the same.</Notice>}
      <Difference before={before.text} after={after.text} />
      <Button once onPress={() => void navigate(withQuery("/sql", { sheet: library.add(before.text) }))}>
        Open the earlier text in a worksheet
      </Button>
    </section>
  );
}
