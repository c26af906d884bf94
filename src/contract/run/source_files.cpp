#include "contract/run/source_files.h"

#include <array>
#include <filesystem>
#include <set>

#include "base/ranges.h"
#include "contract/model/sources.h"
#include "contract/run/materializing.h"
#include "ingest/files/disposal.h"

namespace ingot::contract {
namespace {

constexpr std::time_t kDay = 86'400;

// The target's text columns are read as text, or inference would turn a cell such as 1.10 into 1.1.
// A column that a step or a rule names is exempt, as it may need its inferred type.
Strings text_columns_of_target(const Contract& contract, const Request& request,
                               storage::Connection& connection) {
  const auto target =
      request.materializes ? target_of(contract, request.target_path) : std::nullopt;
  if (!target || target->format == FileFormat::Csv || contract.strategy == Strategy::Overwrite)
    return {};
  storage::Transaction transaction(connection);
  const std::string logic =
      lower(spelled(contract["transformations"]) + spelled(contract["quality"]));
  Strings names;
  for (const auto& [name, type] : target->columns(transaction)) {
    if (type.is_text() && !contract.field(name) && logic.find(lower(name)) == std::string::npos)
      names.push_back(name + ":VARCHAR");
  }
  return names;
}

// A Python data frame arrives as a Parquet file, whatever the contract's own format is.
sql::FileOptions options_for(const Contract& contract, const Request& request,
                             storage::Connection& connection) {
  if (request.source_name) return {{"KEEP_BAD_LINES", {"TRUE"}}};
  sql::FileOptions options = source_options(contract);
  append(std::ranges::find(options, "TEXT_COLUMNS", &sql::FileOption::key)->values,
         text_columns_of_target(contract, request, connection));
  return options;
}

std::time_t day_in(const Value& date, std::time_t otherwise) {
  std::tm parts{};
  if (date && !strptime(date.text().c_str(), "%Y-%m-%d", &parts))
    throw date.error(fmt::format("'{}' is not a date", date.text()), "Write it as 2026-01-31.");
  return date ? timegm(&parts) : otherwise;
}

/// For each wanted day, the text that the names of its files contain.
Strings partition_names(const Value& partition, std::optional<int64_t> lookback, Time now) {
  const std::time_t last = day_in(partition["end_date"], to_micros(now) / 1'000'000);
  std::set<std::string> names;
  for (std::time_t day = day_in(
           partition["start_date"],
           last - kDay * lookback.value_or(
                             partition["lookback_days"] ? partition["lookback_days"].count() : 0));
       day <= last; day += kDay) {
    std::tm parts{};
    std::array<char, 256> text{};
    names.emplace(text.data(),
                  std::strftime(text.data(), text.size(), partition.need("format").text().c_str(),
                                gmtime_r(&day, &parts)));
  }
  return {names.begin(), names.end()};
}

}  // namespace

std::string source_path(const Contract& contract, const std::string& given) {
  if (given.empty() && names_table(contract["source"]))
    throw contract["source"].error("this source is a table, and --contract opens no warehouse",
                                   "Name files with --source, or run the contract in a project.");
  if (given.empty() && !contract["source"]["path"])
    throw invalid("the contract names no source", "Name the files with --source.");
  return path_of(contract, given.empty() ? contract["source"]["path"].text() : given, "");
}

std::string open_format_at(const Value& source, const std::string& path) {
  std::error_code missing;
  if (std::filesystem::is_directory(path + "/_delta_log", missing)) return "delta";
  return std::filesystem::is_regular_file(path, missing) && !path.ends_with(".metadata.json")
             ? ""
             : open_format_of(source);
}

bool is_incremental(const Value& source) {
  return source["load_mode"].text() == "incremental" &&
         !is_one_of(source["watermark_strategy"].text(), "lookback date_range");
}

Stamps already_processed(const Contract& contract, const Request& request, const RunLog& log) {
  const Value& source = contract["source"];
  if (!is_incremental(source) || request.source_name || request.reprocessing.chooses_rows())
    return {};
  if (!log.is_kept() && contract_variable("SKIP_INCREMENTAL_CHECK") != "1")
    throw source["load_mode"].error(
        "an incremental run needs a run log, to know the files that it has read",
        "Set metadata.run_log_dir.");
  return log.processed_files();
}

void keep_reprocessed(Flow& flow, const Reprocessing& wanted, const Strings& new_files) {
  const Value& target = flow.contract["materialization"];
  const auto date = [](const std::string& text) {
    return sql::cast(sql::text_or_null(text), Type("DATE"));
  };
  Exprs conditions;
  if (!wanted.from.empty() || !wanted.to.empty()) {
    if (!target["reprocess_date_column partition_by"])
      throw invalid("the contract has no date to reprocess by",
                    "Set materialization.reprocess_date_column.");
    const Field day = flow.column(target["reprocess_date_column partition_by"].list().at(0));
    conditions.push_back(
        formula("CAST(#1 AS DATE) BETWEEN coalesce(#2, DATE '0001-01-01') AND coalesce(#3, DATE "
                "'9999-12-31')",
                {as_time(value_of(day), day.type), date(wanted.from), date(wanted.to)}));
  }
  if (!wanted.values.empty()) {
    const Field key = flow.column({.kind = Value::Kind::Scalar, .scalar = wanted.column});
    conditions.push_back(
        sql::in_list(as_text(value_of(key), key.type), mapped(wanted.values, sql::string)));
  }
  ExprPtr is_left_out = sql::negation(sql::same(sql::all_of(conditions), sql::boolean(true)));
  if (!new_files.empty())
    is_left_out = formula(
        "CASE WHEN #1 AND #2 THEN error(#3 || #4) ELSE #1 END",
        {is_left_out, sql::in_list(sql::name(carried::kFile), mapped(new_files, sql::string)),
         sql::name(carried::kFile),
         sql::string(" is new, and its rows outside what is reprocessed would never be loaded; "
                     "first run the contract without reprocessing")});
  flow.exclude_rows(is_left_out, RowStatus::Filtered);
}

ingest::Job job_for(storage::Connection& connection, const std::string& path,
                    const sql::FileOptions& options) {
  ingest::Job job(connection, *connection.warehouse().catalog(),
                  {.table = {{"rows"}}, .files = {{.path = path}, {}, options}},
                  {.dialect = sql::Dialect::DuckDB}, nullptr);
  if (job.location.is_missing() ||
      (path.find_first_of("*?") != std::string::npos && job.location.list().empty()))
    throw invalid("there is no file or folder " + path, "Check the path.");
  return job;
}

SourceFiles::SourceFiles(const Contract& contract, const Request& request,
                         storage::Connection& connection, const Stamps& taken)
    : job(job_for(connection, source_path(contract, request.source),
                  options_for(contract, request, connection))),
      files(job.location.list()) {
  const Value& partition = contract["source"]["partition"];
  const std::optional<int64_t> lookback = request.reprocessing.lookback_days;
  if (lookback && !partition) throw invalid("lookback_days needs source.partition in the contract");
  if ((partition["lookback_days start_date"] || lookback) && !request.source_name &&
      !request.reprocessing.chooses_rows()) {
    const Strings days = partition_names(partition, lookback, connection.warehouse().now());
    std::erase_if(files, [&](const files::Listed& file) {
      return std::ranges::none_of(
          days, [&](const std::string& day) { return file.name.find(day) != std::string::npos; });
    });
  }
  std::erase_if(files, [&](const files::Listed& file) { return is_among(file, taken); });
}

bool SourceFiles::is_among(const files::Listed& file, const Stamps& stamps) const {
  const auto found = stamps.find(job.location.name_of(file));
  return found != stamps.end() && found->second == file.stamp;
}

Stamps SourceFiles::stamps() const {
  Stamps found;
  for (const auto& file : files) found[job.location.name_of(file)] = file.stamp;
  return found;
}

Strings SourceFiles::never_processed(const Contract& contract, const RunLog& log) const {
  if (!is_incremental(contract["source"]) && !post_ingestion(contract)) return {};
  const Stamps known = log.processed_files();
  return filtered(
      mapped(files, [&](const files::Listed& file) { return job.location.name_of(file); }),
      [&](const std::string& name) { return !known.contains(name); });
}

Strings SourceFiles::delete_or_archive(const Contract& contract, const Stamps& used) const {
  const Value& after = post_ingestion(contract);
  Strings failures;
  if (!after) return failures;
  const auto is_used = [&](const files::Listed& file) { return is_among(file, used); };
  for (const auto& stored : ingest::loaded_files(job.location.list(), is_used)) {
    const files::Listed& file = stored.file;
    try {
      if (!ingest::dispose_of(job.location, file)) throw invalid("it has changed");
    } catch (const Error& error) {
      if (after["cleanup_is_blocking"].flag(false))
        throw error.within(
            fmt::format("the rows are written, and {} stays", job.location.name_of(file)));
      failures.push_back(job.location.name_of(file) + " stays: " + error.message());
    }
  }
  return failures;
}

}  // namespace ingot::contract
