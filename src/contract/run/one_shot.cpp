#include "contract/run/one_shot.h"

#include "base/ranges.h"
#include "contract/materialize/history.h"
#include "contract/materialize/skipped_versions.h"
#include "contract/model/hook.h"
#include "contract/model/live_sources.h"
#include "contract/model/sources.h"
#include "contract/rules/events.h"
#include "contract/rules/outputs.h"
#include "contract/run/materializing.h"
#include "contract/run/report.h"
#include "contract/run/source_files.h"
#include "contract/steps/masking.h"
#include "contract/steps/steps.h"
#include "engine/remote_workers.h"
#include "ingest/files/file_rows.h"
#include "ingest/files/parquet.h"
#include "ingest/postgres/query_source.h"
#include "query/resolver.h"

namespace ingot::contract {
namespace {

using namespace carried;
using Keep = FileTarget::Keep;

/// What stands for a database in reports and the run log, where its URL might hold a secret.
std::string database_name(const Contract& contract) {
  return "database://" + contract["dataset"].text("query");
}

/// One attempt at a run, within one transaction.
class Attempt {
 public:
  Attempt(const Contract& contract, const Request& request, storage::Connection& connection,
          Report& report)
      : contract_(contract), request_(request), transaction_(connection), report_(report) {
    replaces_partitions = request.reprocessing.chooses_rows();
    if (report.time == Time()) report.time = transaction_.time();
  }

  /// False if the files hold nothing.
  bool validate_files(const SourceFiles& source_files, ingest::LoadMode load_mode) {
    if (request_.reprocessing.chooses_rows() && !request_.source_name)
      new_files_ =
          source_files.never_processed(contract_, RunLog(contract_, transaction_.connection()));
    ingest::FileRows source(transaction_, source_files.job, source_files.files, load_mode);
    if (!source.query) {
      append(report_.notices, source.finish());
      return false;
    }
    validate_rows(source.query,
                  {nullptr, nullptr, sql::name(catalog::kFileName), sql::name(catalog::kFileLine),
                   source_files.files.size() > 1},
                  load_mode);
    append(report_.notices, source.finish());
    return true;
  }

  /// False if the Delta or Iceberg table has not changed since `cursor`.
  bool validate_table(const std::string& format, const std::string& path,
                      const std::string& cursor) {
    const exchange::TaskResult fetched =
        exchange::run_task(transaction_, exchange::reading_task(format, path), nullptr, cursor);
    if (!fetched.rows) return false;
    const bool appends =
        (request_.materializes || request_.hands_over) &&
        (contract_.strategy == Strategy::Append || contract_.strategy == Strategy::None);
    if (!cursor.empty() && !fetched.is_addition && appends)
      throw invalid(path +
                        " has been rewritten since the last run, so its new rows cannot be told "
                        "from those that are in the target",
                    "Use a project, which compares the rows, or strategy: merge.");
    if (!cursor.empty() && !fetched.is_addition)
      report_.notices.push_back(path + " has not only been appended to, so all of it is read");
    report_.stamps[path] = fetched.cursor;
    validate_rows(fetched.rows,
                  {nullptr, nullptr, sql::string(path), sql::over(sql::call("row_number"), {})},
                  ingest::LoadMode::Staged);
    return true;
  }

  /// False if the query has no rows after the watermark `last`.
  bool validate_query(const sql::LiveSource& source, const std::string& last) {
    if (source.kind != sql::LiveSource::Kind::Query || source.settings.empty())
      throw contract_["source"].error(
          "a stream's position and a connection are kept in a warehouse, and --contract opens none",
          "Run the contract in a project.");
    connectors::postgres::Client client(
        ingest::checked_settings(source.settings, ""), connectors::postgres::Client::Mode::Queries,
        [this] { transaction_.connection().activity().throw_if_cancelled(); });
    const ingest::FetchedRows fetched =
        ingest::fetch_rows(transaction_, client,
                           {source.option("QUERY"), source.option("WATERMARK"), last,
                            ingest::SourceQuery::Boundary::Excluded},
                           {});
    if (!last.empty() && fetched.watermark == last) return false;
    const std::string name = database_name(contract_);
    report_.stamps[name] = fetched.watermark;
    validate_rows(fetched.rows,
                  {nullptr, nullptr, sql::string(name), sql::over(sql::call("row_number"), {})},
                  ingest::LoadMode::Staged);
    return true;
  }

  /// Reads rows that an earlier run validated. They keep the source in their lineage column.
  void take_validated(const std::string& good, const std::string& rejected) {
    const QueryPtr rows = FileTarget{good}.existing_rows(transaction_);
    const bool has_source =
        contains(mapped(transaction_.connection().describe(rows), std::mem_fn(&Field::name)),
                 source_column(contract_));
    validate_rows(rows,
                  {nullptr, nullptr, has_source ? sql::name(source_column(contract_)) : sql::null(),
                   sql::over(sql::call("row_number"), {})},
                  ingest::LoadMode::Staged);
    is_writing_validated_ = true;
    rejected_ = FileTarget{rejected}.existing_rows(transaction_);
  }

  void check() {
    const QueryPtr good =
        sql::select(names_of(validated_.columns), rows_, has_status(RowStatus::Good));
    report_.take_verdicts(
        transaction_
            .run(prepared(quality_query(contract_, validated_, rows_, good, read_, describer())))
            .all_rows());
  }

  /// Retries after a conflict with another writer, and reads the target again each time.
  void write() {
    constexpr int kTries = 4;
    const Strings notices = report_.notices;
    for (int tries = 1;; ++tries) {
      try {
        return try_to_write();
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Conflict || tries == kTries) throw;
        report_.notices = notices;
      }
    }
  }

  const Validated& validated() const { return validated_; }
  std::string id() {
    return transaction_.run(prepared(sql::select({run_id()}))).all_rows().at(0).at(0).value_or("");
  }

  bool replaces_partitions = false;

 private:
  void try_to_write() {
    AtomicWrite atomic_write;
    const QueryPtr bad = prepared(quarantined_rows(contract_, validated_, rows_));
    if (!request_.bad_path.empty())
      write_output(atomic_write, bad, request_.bad_path,
                   request_.is_spreadsheet_safe.value_or(true));
    if (!report_.stop && !request_.good_path.empty())
      write_output(atomic_write, good_output(), request_.good_path,
                   request_.is_spreadsheet_safe.value_or(false));
    if (request_.materializes) write_targets(atomic_write, bad);
    atomic_write.publish();
  }

  // Rows that Python will write later must say which of their values are unchanged.
  QueryPtr good_output() {
    const bool goes_to_python = request_.hands_over || request_.source_name;
    const bool has_unchanged =
        goes_to_python &&
        std::ranges::count(validated_.change_columns, kUnchanged, &Field::name) > 0 &&
        transaction_
                .run(sql::select({sql::call("count", {sql::name(kUnchanged)})}, rows_,
                                 has_status(RowStatus::Good)))
                .count() > 0;
    return prepared(good_rows(
        contract_, validated_, rows_,
        has_unchanged ? Exprs{sql::aliased(sql::name(kUnchanged), kUnchangedInFrames)} : Exprs()));
  }

  void validate_rows(const QueryPtr& source, Input input, ingest::LoadMode load_mode) {
    std::tie(input.rows, input.arrival, input.is_untracked) =
        std::tuple(finished(source), sql::integer(to_micros(transaction_.time())), true);
    input.reads_schema_blocks = transaction_.warehouse().capabilities().runs_own_functions;
    if (request_.source_name) input.file = sql::text_or_null(*request_.source_name);
    for (const auto& link : contract_["links"].list())
      link.blame([&] { input.links[link.need("name").text()] = read_link(link); });
    input.hook = [this](const QueryPtr& rows) { return run_hook(prepared(rows)); };
    if (request_.reprocessing.chooses_rows())
      input.prefilter = [this](Flow& flow) {
        keep_reprocessed(flow, request_.reprocessing, new_files_);
      };
    if (!contract_["external_logic"]) validated_ = validate(contract_, input, describer());
    // The source can be read only once, so it is stored if it is needed twice, as when rows must be
    // counted before they are reshaped.
    if (contract_["external_logic"] || validated_.is_reshaped || !request_.raw_path.empty() ||
        remote_workers()) {
      const plan::Relation stored = transaction_.store(source);
      if (remote_workers()) remote_workers()->distribute(stored.name.back());
      read_ = sql::integer(stored.rows);
      input.rows = finished(sql::select({sql::star()}, sql::table(stored.name)));
      validated_ = validate(contract_, input, describer());
      if (!request_.raw_path.empty()) write_raw(input.rows);
    }
    try {
      rows_ = finished(sql::select(
          {sql::star()},
          sql::table(
              transaction_.store(in_file_order(prepared(validated_.query), load_mode)).name)));
    } catch (const Error& error) {
      throw contract_["transformations"] ? with_advice_on_steps(error) : error;
    }
    report_.delete_values = validated_.delete_values;
  }

  void write_raw(const sql::TablePtr& rows) {
    const Fields own = filtered(
        transaction_.connection().describe(sql::select({sql::star()}, rows)),
        [](const Field& field) {
          return !field.name.starts_with("METADATA$") &&
                 !contains(Strings{ingest::kLoadError, ingest::kLoadText, ingest::kFileColumns},
                           field.name);
        });
    const QueryPtr raw = sql::select(names_of(own), rows);
    request_.wants_folders ? remote_workers()->write_folder(raw, request_.raw_path)
                           : exchange::write_parquet(transaction_, raw, request_.raw_path);
  }

  sql::TablePtr run_hook(const QueryPtr& rows) {
    exchange::Json task = hook_task(contract_);
    task.update({{"run_id", id()},
                 {"source_path", request_.source_name.value_or(request_.source.empty()
                                                                   ? task.value("source_path", "")
                                                                   : request_.source)}});
    const exchange::TaskResult fetched = exchange::run_task(transaction_, task, rows);
    report_.is_handled = fetched.is_handled;
    return finished(fetched.rows
                        ? fetched.rows
                        : sql::select({sql::star()}, sql::table(transaction_.store(rows).name)));
  }

  engine::RemoteWorkers* remote_workers() { return transaction_.engine().remote_workers(); }

  static sql::TablePtr finished(const QueryPtr& rows) {
    return sql::share(query::translated_table(rows, "_rows"));
  }

  QueryPtr prepared(const QueryPtr& query) {
    return query::prepare(transaction_, query,
                          {.dialect = sql::Dialect::DuckDB, .now = report_.time})
        .query;
  }

  Describe describer() {
    return [this](const QueryPtr& query) {
      return transaction_.connection().describe(prepared(query));
    };
  }

  // Only a staged load is sorted: sorting a large file would cost more than all its rules.
  static QueryPtr in_file_order(const QueryPtr& rows, ingest::LoadMode load_mode) {
    sql::Query query = *sql::select({sql::star()}, sql::subquery(rows));
    if (load_mode == ingest::LoadMode::Staged)
      query.order = {{sql::name(kFile)}, {sql::name(kLine)}};
    return sql::share(std::move(query));
  }

  sql::TablePtr read_link(const Value& link) {
    if (names_table(link))
      throw invalid("this link is a table, and --contract opens no warehouse",
                    "Give it a path, or run the contract in a project.");
    const std::string path = path_of(contract_, link.need("path").text(), "");
    if (const std::string format = open_format_at(link, path); !format.empty())
      return finished(exchange::run_task(transaction_, exchange::reading_task(format, path)).rows);
    const ingest::Job job = job_for(transaction_.connection(), path, link_options(contract_, link));
    ingest::FileRows rows(transaction_, job, job.location.list(), ingest::LoadMode::Staged);
    if (!rows.query)
      throw invalid("there are no rows at " + job.location.name(), "Check the path.");
    append(report_.notices, rows.finish());
    Fields columns = transaction_.connection().describe(rows.query);
    columns.resize(columns.size() - 2);
    return finished(
        sql::select(names_of(columns), sql::table(transaction_.store(rows.query).name)));
  }

  void write_output(AtomicWrite& atomic_write, const QueryPtr& rows,
                    const std::filesystem::path& path, bool is_safe) {
    if (request_.wants_folders) return remote_workers()->write_folder(rows, path);
    output_file(path, request_.output_format, is_safe)
        .write(transaction_, atomic_write, rows, Keep::Nothing);
  }

  Batch batch() {
    Batch rows(contract_, validated_, rows_, transaction_.time(),
               [this](const QueryPtr& query) { return prepared(query); });
    rows.is_reprocessed = replaces_partitions;
    return rows;
  }

  void report_skipped_versions(const QueryPtr& observed) {
    if (contract_.strategy != Strategy::Scd2) return;
    const Observations observations{sql::subquery(observed),
                                    transaction_.connection().describe(observed)};
    LocalWorkspace workspace(transaction_);
    if (const auto notice = skipped_versions_notice(workspace, contract_, observations))
      report_.notices.push_back(*notice);
  }

  void write_targets(AtomicWrite& atomic_write, const QueryPtr& bad) {
    std::optional<FileTarget> target = target_of(contract_, request_.target_path);
    std::optional<FileTarget> quarantine = quarantine_target_of(contract_);
    std::vector<std::filesystem::path> paths;
    for (const auto& written : {target, quarantine}) {
      if (written) paths.push_back(written->path);
    }
    atomic_write.lock(paths);
    if (!target && !report_.is_handled)
      report_.notices.emplace_back(
          "no target is written, as neither materialization.target_path nor --materialize-target "
          "names one");
    if (target && !report_.stop && !report_.is_handled) {
      target->is_spreadsheet_safe = request_.is_spreadsheet_safe.value_or(false);
      try {
        const Batch rows = batch();
        materialize(transaction_, atomic_write, contract_, *target, rows);
        report_skipped_versions(rows.observations);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::Data) throw;
        throw Error(
            ErrorKind::Data,
            fmt::format("the rows in {} do not fit the new ones: {}", target->path.string(),
                        error.message()),
            "Nothing was written. Keep the types that the target has, or name a new target.");
      }
    }
    const bool overwrites =
        contract_["quarantine"]["write_mode"].choice("append overwrite") == "overwrite";
    const bool has_own = report_.verdicts[0].quarantined > 0;
    if (has_own && is_writing_validated_ && !quarantine)
      throw Error(ErrorKind::Data,
                  counted(report_.verdicts[0].quarantined, "row") +
                      " cannot be merged, for a missing or repeated key or time",
                  "Nothing was written. Mend the rows, or give the contract a quarantine.target.");
    if (has_own && is_writing_validated_)
      report_.notices.push_back(counted(report_.verdicts[0].quarantined, "row") +
                                " cannot be merged, and went to the quarantine");
    if (!quarantine || (!has_own && !rejected_ && !overwrites)) return;
    quarantine->is_spreadsheet_safe = request_.is_spreadsheet_safe.value_or(true);
    quarantine->write(transaction_, atomic_write,
                      !rejected_ ? bad
                      : has_own  ? union_by_name(rejected_, bad)
                                 : rejected_,
                      overwrites ? Keep::Nothing : Keep::Everything);
  }

  const Contract& contract_;
  const Request& request_;
  storage::Transaction transaction_;
  Report& report_;
  Validated validated_;
  sql::TablePtr rows_;
  ExprPtr read_;
  Strings new_files_;
  /// The rows that an earlier run rejected.
  QueryPtr rejected_;
  bool is_writing_validated_ = false;
};

// Tries the fastest load mode, and falls back to a staged load, which can report each bad line.
std::unique_ptr<Attempt> validated_attempt(const Contract& contract, const Request& request,
                                           storage::Connection& connection,
                                           const SourceFiles& source_files, Report& report) {
  const auto attempt = [&](ingest::LoadMode load_mode) {
    auto made = std::make_unique<Attempt>(contract, request, connection, report);
    return made->validate_files(source_files, load_mode) ? std::move(made) : nullptr;
  };
  if (source_files.files.empty()) return nullptr;
  // A hook must not run twice.
  const ingest::LoadMode load_mode =
      contract["external_logic"]
          ? ingest::LoadMode::Staged
          : ingest::fastest_load_mode(source_files.files, source_files.job, connection.warehouse());
  try {
    if (load_mode == ingest::LoadMode::Direct)
      connection.run(sql::command::Set{"preserve_insertion_order", "false"});
    return attempt(load_mode);
  } catch (const Error& error) {
    ingest::Job job = source_files.job;
    job.notice = [&](const std::string& message) { report.notices.push_back(message); };
    if (!ingest::needs_staged_retry(error, load_mode, job)) throw;
  }
  return attempt(ingest::LoadMode::Staged);
}

nlohmann::ordered_json finish(const Contract& contract, Attempt* attempt, const std::string& source,
                              Report& report) {
  if (attempt) {
    attempt->check();
    attempt->write();
    return report_json(contract, report, attempt->validated(), attempt->id());
  }
  return report_of_empty_run(contract, source, report);
}

// Whether the files now count as processed. They do not after a run that only counts or previews.
bool marks_files_processed(const Contract& contract, const Request& request, const Report& report) {
  const bool has_target =
      contract["materialization"]["target_path path"] || contract["server"]["path"];
  return !report.stop && !request.hands_over &&
         (request.materializes || (!request.good_path.empty() && !has_target));
}

bool would_lose_bad_rows(const Contract& contract, const Request& request, const Report& report) {
  return post_ingestion(contract)["action"].text() == "delete" && !report.verdicts.empty() &&
         report.verdicts[0].quarantined > 0 && request.bad_path.empty() &&
         !(request.materializes && contract["quarantine"]["target"]);
}

}  // namespace

Report run_once(const Contract& contract, const Request& request, storage::Connection& connection) {
  Report report{.notices = contract.notices, .request = request};
  if (!request.target_path.empty() && !request.materializes)
    report.notices.emplace_back("--materialize-target has no effect without --materialize");
  if (contract["quarantine"]["table"])
    report.notices.emplace_back("quarantine.table has no effect outside a cloud warehouse");
  const RunLog log(contract, connection);
  const bool is_live = request.source.empty() && is_live_source(contract["source"]);
  const std::string path =
      is_live ? database_name(contract) : source_path(contract, request.source);
  std::optional<SourceFiles> source_files;
  std::unique_ptr<Attempt> attempt;
  if (is_live) {
    attempt = std::make_unique<Attempt>(contract, request, connection, report);
    if (!attempt->validate_query(live_source_of(contract),
                                 already_processed(contract, request, log)[path]))
      attempt.reset();
  } else if (const std::string format = open_format_at(contract["source"], path); !format.empty()) {
    attempt = std::make_unique<Attempt>(contract, request, connection, report);
    if (!attempt->validate_table(format, path, already_processed(contract, request, log)[path]))
      attempt.reset();
  } else {
    attempt = validated_attempt(contract, request, connection,
                                source_files.emplace(contract, request, connection,
                                                     already_processed(contract, request, log)),
                                report);
    report.stamps = request.source_name ? decltype(report.stamps)() : source_files->stamps();
  }
  // A watermark must not pass the rows that reprocessing left out.
  if (!source_files && request.reprocessing.chooses_rows()) report.stamps.clear();
  const nlohmann::ordered_json json = finish(contract, attempt.get(), path, report);
  attempt.reset();
  const bool is_done = marks_files_processed(contract, request, report);
  log_run(log, json, is_done ? report.stamps : decltype(report.stamps)(),
          connection.warehouse().now(), report);
  if (!is_done || !source_files) return report;
  append(report.notices, would_lose_bad_rows(contract, request, report)
                             ? Strings{"the source's files are not deleted, as their rejected rows "
                                       "are nowhere else; set quarantine.target or --output-bad"}
                             : source_files->delete_or_archive(contract, report.stamps));
  return report;
}

Report write_validated(const Contract& contract, const Request& given, const std::string& rejected,
                       const Report* earlier, storage::Connection& connection) {
  Report report =
      earlier ? Report{.time = earlier->time, .is_handled = earlier->is_handled} : Report();
  const Contract writer = contract.for_validated_rows(earlier ? earlier->delete_values : Strings());
  Request request = given;
  request.materializes = true;

  {
    Attempt attempt(writer, request, connection, report);
    attempt.replaces_partitions = earlier && earlier->request.reprocessing.chooses_rows();
    attempt.take_validated(request.source, rejected);
    finish(writer, &attempt, request.source, report);
  }
  if (!earlier || earlier->stamps.empty() || report.stop) return report;
  log_run(RunLog(contract, connection), nlohmann::ordered_json::parse(earlier->json),
          earlier->stamps, connection.warehouse().now(), report);
  if (post_ingestion(contract))
    append(report.notices, SourceFiles(contract, earlier->request, connection, {})
                               .delete_or_archive(contract, earlier->stamps));
  return report;
}

}  // namespace ingot::contract
