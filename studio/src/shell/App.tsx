import { useLayoutEffect, useState, type ReactNode } from "react";
import { Navigate, Route, Routes } from "react-router-dom";
import { isOfKind } from "../api/client";
import { GraphContext, useGraphQuery } from "../api/queries";
import { Notice } from "../components/Notice";
import { utc } from "../lib/format";
import { unsavedKeys } from "../lib/stored";
import { theme } from "../lib/theme";
import { ActivityPage } from "../pages/ActivityPage";
import { ComparePage } from "../pages/ComparePage";
import { SearchPage } from "../pages/SearchPage";
import { UploadPage } from "../pages/UploadPage";
import { PipelinePage } from "../pipeline/PipelinePage";
import { TablePage } from "../table/TablePage";
import { WorksheetsPage } from "../worksheets/WorksheetsPage";
import { Header } from "./Header";
import { SignIn } from "./SignIn";

function Pages(): ReactNode {
  return (
    <Routes>
      <Route path="/" element={<PipelinePage />} />
      <Route path="/tables/:id/*" element={<TablePage />} />
      <Route path="/sql" element={<WorksheetsPage />} />
      <Route path="/upload" element={<UploadPage />} />
      <Route path="/activity" element={<ActivityPage />} />
      <Route path="/search/*" element={<SearchPage />} />
      <Route path="/compare" element={<ComparePage />} />
      <Route path="*" element={<Navigate to="/" replace />} />
    </Routes>
  );
}

export function App(): ReactNode {
  const { data: graph, error, dataUpdatedAt } = useGraphQuery();
  const [isSwitchingUser, setSwitchingUser] = useState(false);
  const colours = theme.useValue();
  const hasUnsaved = unsavedKeys.useValue().length > 0;
  useLayoutEffect(() => document.documentElement.setAttribute("data-theme", colours), [colours]);
  if (isOfKind(error, "signed out")) return <SignIn />;
  if (isSwitchingUser) return <SignIn back={() => setSwitchingUser(false)} />;
  return (
    <>
      <Header graph={graph} switchUser={() => setSwitchingUser(true)} />
      <main className={error ? "offline" : undefined}>
        {error && (
          <Notice level="error">
            {error.message} {graph && `This page shows how things stood at ${utc(dataUpdatedAt / 1000)} UTC.`}
          </Notice>
        )}
        {hasUnsaved && (
          <Notice level="error">
            This browser’s storage is full, so your latest edits are not saved. Download or delete some worksheets.
          </Notice>
        )}
        {graph && (
          <GraphContext value={graph}>
            <Pages />
          </GraphContext>
        )}
      </main>
    </>
  );
}
