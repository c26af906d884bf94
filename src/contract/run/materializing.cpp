#include "contract/run/materializing.h"

#include "base/ranges.h"
#include "contract/materialize/history.h"
#include "contract/materialize/surrogate_keys.h"
#include "contract/run/keyed_rows.h"

namespace ingot::contract {
namespace {

namespace fs = std::filesystem;
using Keep = FileTarget::Keep;

FileFormat format_of(const Value& written, const fs::path& path) {
  const std::string extension =
      lower((path.extension() == ".gz" ? path.stem() : path).extension().string());
  if (is_one_of(written.text(), "delta iceberg") && !is_one_of(extension, ".csv .parquet"))
    return same_name(written.text(), "delta") ? FileFormat::Delta : FileFormat::Iceberg;
  const bool is_readable = is_one_of(written.text("csv"), "csv parquet");
  if (!is_readable && !is_one_of(extension, ".csv .parquet"))
    throw written.error(written.text() + " cannot be written",
                        "Write format: parquet, csv, delta or iceberg.");
  return same_name(written && is_readable ? "." + written.text() : extension, ".csv")
             ? FileFormat::Csv
             : FileFormat::Parquet;
}

FileTarget target_at(const std::string& written, const Value& place, const Value& format) {
  const bool is_remote = is_url(written) && format_of(format, written) > FileFormat::Parquet;
  if ((is_url(written) && !is_remote) || written.starts_with("table:"))
    throw place.error(written + " is not a local path",
                      "Name a file or a folder, or write format: delta or iceberg. For tables, use "
                      "a project, or --engine snowflake or bigquery.");
  const fs::path path = is_remote ? fs::path(exchange::open_table_place("", written))
                                  : fs::path(written).lexically_normal();
  return {path, format_of(format, path)};
}

FileTarget observations_of(const FileTarget& target) {
  if (is_url(target.path.string()))
    return {.path = target.path.string() + "_observations",
            .format = target.format,
            .is_auxiliary = true};
  return {target.path.parent_path() / ("." + target.path.filename().string() + ".observations")};
}

// The observations are published first. If the run dies before the target is, the next run
// derives the target from them.
void write_keyed(storage::Transaction& transaction, AtomicWrite& atomic_write,
                 const Contract& contract, const FileTarget& target, const Batch& batch) {
  LocalWorkspace workspace(transaction);
  const FileTarget state = observations_of(target);
  const exchange::TaskResult observed = state.read(transaction);
  const exchange::TaskResult existing = target.read(transaction);
  auto [rows, observations] =
      keyed_rows(workspace, contract,
                 {target.path, existing.rows, observed.rows, target.format == FileFormat::Csv,
                  target.is_spreadsheet_safe},
                 batch);
  if (observations)
    state.write(transaction, atomic_write, observations, Keep::Nothing, &observed.cursor);
  if (const QueryPtr outdated =
          existing.rows ? outdated_keys(contract, workspace.describe(rows), existing.rows,
                                        workspace.describe(existing.rows))
                        : nullptr)
    rows = with_stored_keys(contract, rows, sql::subquery(outdated, "_outdated"));
  sql::Query sorted = *sql::select({sql::star()}, sql::subquery(rows));
  for (const auto& column : key_columns(contract)) sorted.order.push_back({column});
  if (contract.strategy == Strategy::Scd2)
    sorted.order.push_back({sql::name(history_columns(contract)[kVersionNumber])});
  target.replace(transaction, atomic_write, sql::share(std::move(sorted)), existing,
                 contract.primary_key);
}

}  // namespace

std::optional<FileTarget> target_of(const Contract& contract, const std::string& path) {
  const Value& materialization = contract["materialization"];
  const Value& own = materialization["target_path path"] ? materialization["target_path path"]
                                                         : contract["server"]["path"];
  if (path.empty() && !own) return std::nullopt;
  FileTarget target = target_at(
      path.empty() ? own.text() : path, own,
      materialization["format"] ? materialization["format"] : contract["server"]["format"]);
  target.partition_by = materialization["partition_by"].texts();
  if (!target.path.has_filename()) target.path = target.path.parent_path();
  if (target.format > FileFormat::Parquet) return target;
  if (target.partition_by.empty() &&
      (fs::is_directory(target.path) || !target.path.has_extension()))
    target.path /= target.format == FileFormat::Csv ? "data.csv" : "data.parquet";
  return target;
}

std::optional<FileTarget> quarantine_target_of(const Contract& contract) {
  const Value& written = contract["quarantine"]["target"];
  if (!written) return std::nullopt;
  FileTarget target = target_at(written.text(), written, contract["quarantine"]["format"]);
  if (target.format > FileFormat::Parquet) return target;
  if (fs::is_directory(target.path) || !target.path.has_filename()) target.path /= "data";
  if (!target.path.has_extension())
    target.path += target.format == FileFormat::Csv ? ".csv" : ".parquet";
  return target;
}

void materialize(storage::Transaction& transaction, AtomicWrite& atomic_write,
                 const Contract& contract, const FileTarget& target, const Batch& batch) {
  require_partition_columns(contract, transaction.connection().describe(batch.rows));
  if (contract.is_keyed()) return write_keyed(transaction, atomic_write, contract, target, batch);
  const bool replaces = replaces_partitions(contract, batch.is_reprocessed) ||
                        contract.strategy == Strategy::Overwrite;
  target.write(transaction, atomic_write, batch.rows,
               replaces ? Keep::OtherPartitions : Keep::Everything);
}

}  // namespace ingot::contract
