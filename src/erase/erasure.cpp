#include "erase/erasure.h"

#include <utility>

#include "access/audit_log.h"
#include "base/ranges.h"
#include "erase/erased_rows.h"
#include "lineage/lineage.h"
#include "query/system_views.h"
#include "refresh/nodes/results.h"
#include "sql/build.h"
#include "storage/clones.h"
#include "storage/file/checkpoint.h"
#include "storage/file/warehouse_file.h"
#include "storage/purge.h"
#include "storage/tables.h"
#include "storage/writer.h"

namespace ingot::erase {
namespace {

using catalog::Kind;
using catalog::Object;
using catalog::ObjectId;
using catalog::ObjectPtr;
using lineage::keeps_own_rows;
using lineage::Lineage;
using storage::Transaction;

// The rows of a contract with a strategy are computed from the observations that it keeps, so those
// are erased instead.
ObjectPtr table_to_erase(const catalog::Catalog& catalog, const sql::Name& name,
                         const catalog::SearchPath& path) {
  const ObjectPtr table = catalog.get(name, Kind::Table, path);
  if (!table->has_rows())
    throw invalid(fmt::format("{} is a {}, and holds no rows", name.text(), to_string(table->kind)),
                  "Erase from the tables that it reads.", name.offset);
  const ObjectPtr kept = catalog.child(table->parent, "_" + table->name + "_kept");
  return kept && !table->dynamic().contract.empty() ? kept : table;
}

// A condition for the rows that no refresh would bring back; null if that is true of all rows.
sql::ExprPtr own_rows(Transaction& transaction, const Object& table) {
  if (table.kind == Kind::Table || table.dynamic().mode == catalog::RefreshMode::Custom)
    return nullptr;
  const sql::ExprPtr frozen = refresh::frozen_condition(
      transaction, table,
      transaction.catalog().progress(table.id).data_timestamp.value_or(transaction.time()));
  return frozen ? sql::same(frozen, sql::boolean(true)) : sql::boolean(false);
}

constexpr const char* kReportColumns = "name outcome rows:BIGINT detail";

// A graph that has failed keeps its tasks' return values for RETRY LAST.
void forget_return_values(Transaction& transaction, const Strings& words) {
  const auto has_word = [&](const auto& value) {
    return std::ranges::any_of(words, [&](const std::string& word) {
      return value.second.find(word) != std::string::npos;
    });
  };
  std::vector<catalog::Edit> edits;
  for (const auto& [id, object] : transaction.catalog().objects()) {
    catalog::Progress progress = transaction.catalog().progress(id);
    if (progress.graph_run && std::erase_if(progress.graph_run->return_values, has_word) > 0)
      edits.push_back({id, progress});
  }
  for (const auto& edit : edits) transaction.edit(edit);
}

/// One run of ERASE. Each step commits by itself, and the whole can be run again: the rows stay in
/// the table's history, where they can be found, until the last of their copies has gone.
class Erasure {
 public:
  Erasure(const Context& context, const sql::Erase& statement)
      : context_(context),
        statement_(statement),
        table_(table_to_erase(*context.connection.warehouse().catalog(), statement.table,
                              context.environment.path())) {
    trace(context.connection.warehouse().catalog());
  }

  query::RowsBuilder run() {
    const ErasedRows rows = remove_live_rows();
    try {
      refresh::until_not_overtaken(refresh::kMostAttempts, [&] { erase_copies(rows); });
      rewrite_remote_rows();
      storage::rewrite_file(context_.connection.warehouse(), context_.connection.activity());
    } catch (const Error& error) {
      throw Error(error.kind(), "the rows are deleted, but traces remain: " + error.message(),
                  std::string(trim(error.hint() + " Then run this ERASE again.")));
    }
    report_unreached(rows);
    return report_;
  }

 private:
  void trace(storage::CatalogPtr catalog) {
    catalog_ = std::move(catalog);
    graph_ = context_.refresher.graph(*catalog_);
    lineage_ = std::make_unique<Lineage>(*catalog_, *graph_, table_->id);
  }

  // The lease keeps the scheduler from the tables downstream until their history is purged.
  void erase_copies(const ErasedRows& rows) {
    const refresh::LeasedTables leased = context_.refresher.reserve(
        context_.connection, [&](const catalog::Catalog& catalog, const refresh::Graph& graph) {
          return storage::Lease::Tables{
              graph.with_ancestors(Lineage(catalog, graph, table_->id).downstream)};
        });
    trace(std::make_shared<const catalog::Catalog>(leased.catalog()));
    report_ = query::RowsBuilder(kReportColumns);
    if (!rows.empty()) erase_downstream(rows, leased);
    const Lineage::Ids refreshed = lineage_->downstream;
    if (!rows.empty()) copy_into_clones();
    scrub(rows, refreshed);
    if (!rows.empty()) erase_from_readers_of_history(rows, leased);
  }

  // ERASE does not reach live clones, so they get their own copies of the rows first. Each is
  // copied in a transaction of its own, which may wait for a writer.
  void copy_into_clones() {
    for (const ObjectId table : tables_to_scrub()) {
      for (const ObjectId clone : context_.connection.warehouse().catalog()->sharers_of(table)) {
        Transaction transaction(context_.connection);
        transaction.lock(clone);
        storage::materialize(transaction, clone);
        transaction.commit();
      }
    }
  }

  // Delta keeps deleted rows in its files, and their bounds in its log. So each table goes into a
  // new folder, and a checkpoint removes the old ones.
  void rewrite_remote_rows() {
    storage::Connection& connection = context_.connection;
    if (connection.warehouse().capabilities().keeps_rows_in_file) return;
    for (const ObjectId id : tables_to_scrub())
      storage::relocate_table(connection, id, engine::Placement::BySize);
    constexpr double kTimeoutMs = 30'000;
    for (const Stopwatch watch;
         !storage::try_checkpoint(connection, std::chrono::milliseconds(500));) {
      if (watch.milliseconds() > kTimeoutMs)
        throw Error(ErrorKind::Conflict, "another transaction stays open",
                    "End it; sys.activity lists what is running.");
    }
  }

  std::string name_of(ObjectId id) const { return catalog_->display_name(id); }

  void add_to_report(const std::string& name, const char* outcome, std::optional<int64_t> rows,
                     const std::string& detail) {
    report_.add({sql::string(name), sql::string(outcome), rows ? sql::integer(*rows) : sql::null(),
                 sql::string(detail)});
  }

  sql::ExprPtr condition_on(Transaction& transaction, const Object& table) const {
    return query::stored_condition(transaction, table, statement_.where, context_.environment);
  }

  ErasedRows remove_live_rows() {
    Transaction transaction(context_.connection);
    transaction.lock(table_->id);
    storage::materialize(transaction, table_->id);
    const sql::ExprPtr condition = condition_on(transaction, *table_);
    ErasedRows rows(transaction, table_, condition);
    const sql::ExprPtr own = own_rows(transaction, *table_);
    if (own &&
        remove_where(transaction, table_->id, sql::all_of({condition, sql::negation(own)})) > 0) {
      const Strings origins = mapped(lineage_->origins, [&](ObjectId id) { return name_of(id); });
      throw invalid(
          name_of(table_->id) + " computes these rows, and a refresh would bring them back",
          origins.empty() ? "Delete them in its source, refresh it, and run ERASE again."
                          : fmt::format("Erase them from {}, which reaches this table too.",
                                        join(origins, " or ")),
          statement_.table.offset);
    }
    removed_[table_->id] = remove_where(transaction, table_->id, condition);
    version_ = transaction.catalog().state(table_->id).version;
    transaction.commit();
    return rows;
  }

  // Skips a REFRESH USING table that reads no CHANGES, as it would add its rows once more.
  void refresh_downstream(const refresh::LeasedTables& leased) {
    const storage::CatalogPtr latest = context_.connection.warehouse().catalog();
    refresh::LeasedTables wanted = leased;
    std::erase_if(wanted.tables, [&](ObjectId id) {
      const catalog::Progress progress = latest->progress(id);
      return !latest->is_live(id) || !progress.data_timestamp ||
             (progress.frontier.empty() &&
              latest->get(id).dynamic().mode == catalog::RefreshMode::Custom);
    });
    const auto results =
        context_.refresher.refresh(context_.connection, wanted, refresh::Trigger::Manual);
    context_.connection.use_time_zone(time_zone_);
    for (const auto& [record, error] : results) {
      if (error && error->condition() == Condition::Preempted)
        throw refresh::overtaken(error->message());
    }
    refresh::require_success(leased.catalog(), results);
    for (const auto& [record, error] : results) removed_[record.table] += record.rows_deleted;
  }

  bool is_any_behind() const {
    const auto latest = context_.connection.warehouse().catalog();
    const auto is_behind = [&](const auto& input) {
      const auto& [id, state] = input;
      if (id == table_->id) return state.version < version_;
      return contains(lineage_->downstream, id) && state.version < latest->state(id).version;
    };
    return std::ranges::any_of(lineage_->downstream, [&](ObjectId id) {
      return latest->is_live(id) && std::ranges::any_of(latest->progress(id).frontier, is_behind);
    });
  }

  int64_t remove_copies(const ErasedRows& rows, const Object& table, bool has_same_columns) {
    Transaction transaction(context_.connection);
    transaction.lock(table.id);
    int64_t removed =
        table.dynamic().contract.empty() ? 0 : rows.remove_observations(transaction, table);
    if (has_same_columns)
      removed += rows.remove_by_values(transaction, table, own_rows(transaction, table));
    transaction.commit();
    removed_[table.id] += removed;
    return removed;
  }

  // Refreshes the tables downstream and removes the copies that they keep, until nothing changes.
  void erase_downstream(const ErasedRows& rows, const refresh::LeasedTables& leased) {
    const std::set<ObjectId> carriers = lineage_->carrying(context_.connection, rows.columns());
    for (size_t round = 0; round <= lineage_->downstream.size() + 1; ++round) {
      refresh_downstream(leased);
      int64_t removed = 0;
      for (const ObjectId id : lineage_->downstream) {
        if (keeps_own_rows(catalog_->get(id)))
          removed += remove_copies(rows, catalog_->get(id), carriers.contains(id));
      }
      if (removed == 0 && !is_any_behind()) return;
    }
    throw invalid("the tables downstream do not settle",
                  "Suspend or drop those that feed each other.");
  }

  // A table that reads an earlier version loses the rows only after the history is purged, so it is
  // refreshed again.
  void erase_from_readers_of_history(const ErasedRows& rows, const refresh::LeasedTables& leased) {
    const auto is_refreshed_in_full = [&](ObjectId id) {
      return !catalog_->progress(id).full_reason.empty() &&
             catalog_->get(id).dynamic().task.empty();
    };
    if (std::ranges::none_of(lineage_->downstream, is_refreshed_in_full)) return;
    erase_downstream(rows, leased);
    Transaction transaction(context_.connection);
    for (const ObjectId id : std::set(lineage_->downstream.begin(), lineage_->downstream.end()))
      transaction.lock(id);
    for (const ObjectId id : lineage_->downstream) {
      if (transaction.catalog().find(id)) storage::purge_all_history(transaction, id);
    }
    transaction.commit();
  }

  /// Whether a dropped table has rows that meet the condition. Unset if the condition does not fit
  /// the table.
  std::optional<bool> holds_rows(Transaction& transaction, ObjectId dropped) const try {
    const ObjectPtr table = catalog_->find(dropped);
    storage::materialize(transaction, dropped);
    return !ErasedRows(transaction, table, condition_on(transaction, *table)).empty();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Invalid && error.kind() != ErrorKind::Data) throw;
    return std::nullopt;
  }

  std::set<ObjectId> tables_to_scrub() const {
    const Lineage::Ids all = concatenated(concatenated(lineage_->predecessors, lineage_->dropped),
                                          concatenated({table_->id}, lineage_->downstream));
    return {all.begin(), all.end()};
  }

  // Locks the lineage, which may have grown since the tables `refreshed` were refreshed. A new
  // table that was filled after the rows had gone needs nothing more.
  void lock_lineage(Transaction& transaction, const Lineage::Ids& refreshed) {
    trace(transaction.peek());
    const std::set<ObjectId> locked = tables_to_scrub();
    for (const ObjectId id : locked) transaction.lock(id);
    transaction.lock(storage::kNames);
    trace(transaction.peek());
    for (const ObjectId id : tables_to_scrub()) {
      if (!locked.contains(id) && !transaction.try_lock(id))
        throw refresh::overtaken("another transaction has changed the catalog");
    }
    const auto may_have_copies = [&](ObjectId id) {
      return !contains(refreshed, id) && keeps_own_rows(catalog_->get(id));
    };
    if (std::ranges::any_of(lineage_->downstream, may_have_copies))
      throw refresh::overtaken("a new table reads the rows");
  }

  // Purges the rows from histories, dropped tables and logs.
  void scrub(const ErasedRows& rows, const Lineage::Ids& refreshed) {
    Transaction transaction(context_.connection);
    lock_lineage(transaction, refreshed);
    if (!rows.empty() && is_any_behind()) throw refresh::overtaken("a new table has read the rows");
    // The erasure is noted twice: before the commit for transactions that wait for kNames, and
    // after it for caches of the logs.
    context_.connection.warehouse().note_erasure();
    const Lineage::Ids dropped = concatenated(lineage_->predecessors, lineage_->dropped);
    if (!rows.empty()) storage::materialize_sharers(transaction, table_->id);
    const int64_t versions = rows.remove_from_history(transaction, version_);
    add_to_report(name_of(table_->id), "ERASED", removed_[table_->id],
                  counted(versions - std::min(versions, removed_[table_->id]), "row") +
                      " of its history too");
    // The published copy must be written whole, as the next change would lack the deletions.
    catalog::Progress progress = transaction.catalog().progress(table_->id);
    progress.published = {};
    if (versions > 0) progress.erased_through = transaction.catalog().state(table_->id).version;
    // Stages of the table's own rows have copies of them. Its next refresh builds them again.
    const bool has_stages = !std::exchange(progress.measured, {}).plan.empty();
    if (has_stages) {
      storage::drop_stages(transaction, table_->id);
      progress.stage_rows.clear();
    }
    if (has_stages || versions > 0 || !table_->table().publication.path.empty())
      transaction.edit({table_->id, progress});

    for (const ObjectId id : rows.empty() ? Lineage::Ids() : lineage_->downstream) {
      storage::purge_all_history(transaction, id);
      add_to_report(name_of(id), "ERASED", removed_[id], "all its history too");
    }
    const bool had_rows =
        !rows.empty() || std::ranges::any_of(lineage_->predecessors, [&](ObjectId id) {
          return holds_rows(transaction, id).value_or(true);
        });
    for (const ObjectId id : had_rows ? dropped : Lineage::Ids()) {
      storage::purge_object(transaction, id);
      add_to_report(name_of(id), "ERASED", std::nullopt,
                    catalog_->get(id).table().is_standby
                        ? "another build of it, which a deploy had kept"
                        : "a dropped table, which can no longer be undropped");
    }
    const Strings words = rows.words();
    files_ = transaction.journal().redact(words);
    forget_return_values(transaction, words);
    for (const ObjectId id : rows.empty() ? Lineage::Ids() : lineage_->downstream)
      transaction.journal().redact_errors_of(id);
    transaction.commit();
    // Superseded entries of the journal may hold such values too.
    Transaction compaction(context_.connection);
    compaction.lock(storage::kNames);
    compaction.note_side_effect();
    compaction.journal().compact(Time());
    compaction.commit();
    access::AuditLog::of(context_.connection.warehouse()).redact(words);
    context_.connection.warehouse().note_erasure();
  }

  // Why a table that the lineage does not reach may still hold the rows; empty if there is no such
  // reason.
  std::string reason_to_suspect(const Object& table) const {
    if (!table.has_rows() || !catalog_->find(table.id) || table.table().is_standby) return "";
    if (!catalog_->is_live(table.id)) {
      Transaction transaction(context_.connection);
      return transaction.catalog().find(table.id) &&
                     holds_rows(transaction, table.id).value_or(false)
                 ? "a dropped table with such rows; UNDROP it, and run ERASE on it"
                 : "";
    }
    const auto is_purged = [&](const auto& input) { return !catalog_->find(input.first); };
    return !contains(lineage_->downstream, table.id) &&
                   std::ranges::any_of(catalog_->progress(table.id).frontier, is_purged)
               ? "its rows came from a table that is gone; refresh or drop it"
               : "";
  }

  void report_unreached(const ErasedRows& rows) {
    const auto missed = [&](const std::string& name, const std::string& detail) {
      add_to_report(name, "NOT_REACHED", std::nullopt, detail);
    };
    const std::set<ObjectId> carriers = lineage_->carrying(context_.connection, rows.columns());
    for (const ObjectId id : concatenated({table_->id}, lineage_->downstream)) {
      const Object& table = catalog_->get(id);
      const bool is_reached = id == table_->id || carriers.contains(id) ||
                              (!table.dynamic().contract.empty() && removed_[id] > 0);
      if (keeps_own_rows(table) && (!is_reached || (rows.empty() && id != table_->id)))
        missed(name_of(id), "it keeps rows of its own; run ERASE on it");
      if (!table.table().publication.path.empty())
        missed(table.table().publication.path,
               "the published copy of " + name_of(id) + ", with its old versions");
    }
    for (const ObjectId id : lineage_->origins) missed(name_of(id), "a source; run ERASE on it");
    for (const ObjectId id : lineage_->clones) missed(name_of(id), "a clone; run ERASE on it");
    for (const ObjectId id : lineage_->streams)
      missed(name_of(id), catalog_->get(id).stream().source == table_->id
                              ? "what was read from this stream; it does not show the deletions"
                              : "what was read from this stream; it may have to be created again");
    files_.insert(rows.files().begin(), rows.files().end());
    for (const auto& file : files_) missed(file, "a landing file");
    const auto latest = context_.connection.warehouse().catalog();
    for (const auto& [id, table] : latest->objects()) {
      if (const std::string doubt = reason_to_suspect(*table); !doubt.empty())
        missed(name_of(id), doubt);
    }
    if (!context_.connection.warehouse().capabilities().keeps_rows_in_file)
      missed("(Spark)",
             "its logs, whose errors may quote values, and a bucket's old versions of files");
    missed("(others)", "backups, exported files, and tables that a query once filled");
  }

  const Context& context_;
  const sql::Erase& statement_;
  /// The session's time zone, to restore after a refresh has changed it on the connection.
  std::string time_zone_ = context_.connection.time_zone();
  ObjectPtr table_;
  storage::CatalogPtr catalog_;
  std::shared_ptr<const refresh::Graph> graph_;
  std::unique_ptr<const Lineage> lineage_;
  /// The first version of the table that lacks the rows.
  catalog::Version version_ = 0;
  std::map<ObjectId, int64_t> removed_;
  std::set<std::string> files_;
  query::RowsBuilder report_{kReportColumns};
};

}  // namespace

query::RowsBuilder erase_rows(const Context& context, const sql::Erase& statement) {
  std::unique_lock only_one(context.connection.warehouse().erasure_mutex, std::defer_lock);
  // ThreadSanitizer in GCC 12 sees only waits on the system clock.
  while (!only_one.try_lock_until(std::chrono::system_clock::now() + std::chrono::milliseconds(20)))
    context.connection.activity().throw_if_cancelled();
  return Erasure(context, statement).run();
}

}  // namespace ingot::erase
