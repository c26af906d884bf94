#include "ingest/postgres/replication.h"

#include "base/ranges.h"
#include "ingest/files/open_file.h"
#include "ingest/load_mode.h"
#include "ingest/postgres/chosen_tables.h"
#include "ingest/postgres/transaction_reader.h"

namespace ingot::ingest {
namespace {

/// Changes that arrive within this time share a commit.
constexpr double kBatchMs = 50;
/// Some changes of a table's definition send nothing, so the catalog is read this often.
constexpr Duration kBetweenChecks = std::chrono::seconds(2);
/// How often the position is stored while only other tables change.
constexpr Duration kBetweenIdleCommits = std::chrono::seconds(10);
constexpr int kMostDivergences = 100;
constexpr const char* kBadEncoding = "22021";

// The name is the same after a crash, and differs from that of any other warehouse's pipe.
std::string slot_name(const catalog::Object& pipe) {
  constexpr size_t kLongestName = 30;
  std::string name = lower(pipe.name.substr(0, kLongestName));
  std::ranges::replace_if(
      name, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
  return fmt::format("ingot_{}_{:x}", name, to_micros(pipe.created) + pipe.id);
}

/// Keeps replicas equal to their tables.
///
/// All replicas always show one position of the source's log. One that cannot follow the changes
/// gets a new snapshot, and the others are taken to that snapshot's position in the same commit.
class Replication final : public Source {
 public:
  explicit Replication(SourceJob definition) : Source(std::move(definition)) {
    for (const auto& option : job.statement.options) {
      if (option.key != "PUBLICATION")
        throw invalid("REPLICATE has no option " + option.key, "It takes TABLES and PUBLICATION.");
    }
  }

  void shape(Transaction& transaction) override {
    if (!connection().warehouse().options().is_scratch) pg::require_replication(client());
    const ChosenTables chosen = choose_tables(client(), job, transaction.catalog());
    for (const auto& table : chosen.tables)
      Replica(job, transaction.catalog(), table, chosen.replicas.at(table.oid), "")
          .add_missing_columns(transaction);
  }

  void read(Goal goal) override {
    if (goal == Goal::Present) next_check_ = {};
    for (int divergences = 1;; ++divergences) {
      try {
        if (now() >= next_check_) check();
        return goal == Goal::Present ? catch_up() : read_batch();
      } catch (const Diverged& diverged) {
        if (divergences == kMostDivergences)
          throw invalid("the source's tables keep changing their definitions",
                        "Try again when that is over.");
        reader_.reset();
        stale_[diverged.table] = diverged.reason;
        next_check_ = {};
      } catch (const pg::ServerError& error) {
        // Text that is not UTF-8 stays in the log after its row is corrected, so only a new
        // snapshot can get past it.
        if (error.state() != kBadEncoding || slot_.position == 0) throw;
        reader_.reset();
        store_slot(0);
        next_check_ = {};
      }
    }
  }

  // While the pipe reads, the source is ahead only by what it has not yet sent.
  void measure() override {
    const Time time = now();
    const auto slot = latest()->progress(job.pipe->id).slot;
    if (!slot) return static_cast<void>(client());
    const pg::SlotStatus status = pg::slot_status(client(), slot->name);
    const pg::Lsn position = reader_ ? reader_->position() : slot->position;
    state.retained_bytes = status.retained_bytes;
    state.backlog = position == 0
                        ? std::nullopt
                        : std::optional<int64_t>(status.end - std::min(status.end, position));
    if (!lag_probe_) lag_probe_ = {time, status.end};
    pass_lag_probe(position);
  }

 private:
  pg::Client& client() {
    return client_ ? *client_
                   : client_.emplace(job.settings, pg::Client::Mode::Queries, interrupt());
  }
  std::string publication() const {
    const std::string given = job.statement.option("PUBLICATION");
    return given.empty() ? slot_.name : given;
  }
  TransactionReader& reader() {
    return reader_ ? *reader_ : reader_.emplace(job.settings, interrupt(), slot_, publication());
  }

  void pass_lag_probe(pg::Lsn position) {
    if (!lag_probe_ || position < lag_probe_->second) return;
    state.complete_until = lag_probe_->first;
    lag_probe_.reset();
  }

  void commit(Transaction& transaction, pg::Lsn position) {
    caller.interrupt();
    catalog::Progress progress = transaction.catalog().progress(job.pipe->id);
    progress.slot.emplace(slot_).position = position;
    transaction.edit({job.pipe->id, progress});
    transaction.commit();
    slot_.position = position;
    last_commit_ = now();
    if (reader_) reader_->confirm(position);
  }

  void store_slot(pg::Lsn position) {
    Transaction transaction(connection());
    commit(transaction, position);
  }

  // The slot is recorded before it is made, so that DROP PIPE finds it after any crash.
  void adopt_slot() {
    const std::optional<catalog::Slot> stored = latest()->progress(job.pipe->id).slot;
    slot_ = {stored ? stored->name : slot_name(*job.pipe), job.settings.written,
             job.settings.folder, pg::system_of(job.settings, interrupt())};
    const bool is_same_server =
        stored && stored->system == slot_.system && pg::slot_status(client(), slot_.name).is_usable;
    if (stored && stored->connection != slot_.connection && !is_same_server) {
      if (const auto failure = try_to_drop(*stored, interrupt())) caller.notice(one_line(*failure));
    }
    slot_.position = stored && stored->system == slot_.system ? stored->position : 0;
    if (!stored || stored->connection != slot_.connection || stored->system != slot_.system)
      store_slot(slot_.position);
  }

  // A slot that is ahead was read by a later state of this warehouse, which is then a restored
  // backup.
  void forget_position_if_lost() {
    if (slot_.position == 0) return;
    const pg::SlotStatus status = pg::slot_status(client(), slot_.name);
    if (status.is_usable && status.confirmed <= slot_.position && status.end >= slot_.position &&
        pg::published_tables(client(), publication()))
      return;
    caller.notice(fmt::format(
        "the slot {} or its publication is lost, so the tables are compared with a new snapshot",
        slot_.name));
    reader_.reset();
    store_slot(0);
  }

  pg::Memberships publish(const std::vector<pg::SourceTable>& tables) {
    const std::optional<pg::Memberships> published = pg::published_tables(client(), publication());
    const auto is_in = [&](const pg::SourceTable& table) { return published->contains(table.oid); };
    if (published && (publication() != slot_.name ||
                      (published->size() == tables.size() && std::ranges::all_of(tables, is_in))))
      return *published;
    pg::publish_tables(client(), publication(), tables);
    return pg::published_tables(client(), publication()).value_or(pg::Memberships());
  }

  void load_replicas(const std::vector<pg::SourceTable>& tables) {
    const storage::CatalogPtr catalog = latest();
    replicas_.clear();
    for (const auto& table : tables) {
      const Replica& replica =
          replicas_
              .try_emplace(table.oid, job, *catalog, table, chosen_.replicas.at(table.oid),
                           memberships_[table.oid])
              .first->second;
      const std::string reason = slot_.position == 0 ? "" : replica.staleness(*catalog, table);
      if (slot_.position == 0 || !reason.empty()) stale_.emplace(table.oid, reason);
    }
    std::erase_if(stale_, [&](const auto& entry) { return !replicas_.contains(entry.first); });
  }

  // The changes of a table that has left the pipe are skipped, so its return needs a snapshot.
  void release_former_replicas() {
    for (const auto& table : tables_filled_by(*latest(), job.pipe->id)) {
      const auto is_it = [&](const auto& entry) { return entry.second.id() == table->id; };
      if (!latest()->replicating_pipe(table->id) || std::ranges::any_of(replicas_, is_it)) continue;
      Transaction transaction(connection());
      transaction.lock(table->id);
      release_replica(transaction, job, table->id);
      transaction.commit();
      caller.notice(latest()->display_name(table->id) +
                    " is no longer replicated, and keeps its rows");
    }
  }

  /// Compares the source's catalog and slot with the replicas, and takes any snapshot that is due.
  void check() {
    if (slot_.name.empty()) pg::require_replication(client());
    chosen_ = choose_tables(client(), job, *latest());
    if (slot_.name.empty()) adopt_slot();
    forget_position_if_lost();
    state.fault = join(mapped(chosen_.faults, one_line), " ");
    memberships_ = publish(chosen_.tables);
    load_replicas(chosen_.tables);
    release_former_replicas();
    if (!stale_.empty() || slot_.position == 0) take_snapshot();
    next_check_ = now() + kBetweenChecks;
  }

  // TRUNCATE and a rewrite hide rows even from an older snapshot. The locks block both for the rest
  // of the snapshot.
  std::vector<pg::SourceTable> tables_in(pg::Snapshot& snapshot) {
    for (const auto& table : chosen_.tables) {
      if (stale_.contains(table.oid))
        snapshot.client.run(
            fmt::format("LOCK TABLE {} IN ACCESS SHARE MODE", table.quoted(snapshot.client)));
    }
    std::vector<pg::SourceTable> tables =
        pg::describe_tables(snapshot.client, {chosen_.tables.begin(), chosen_.tables.end()});
    for (size_t i = 0; i < chosen_.tables.size(); ++i) {
      if (i == tables.size() || tables[i].definition != chosen_.tables[i].definition ||
          (tables[i].is_rewritten && stale_.contains(tables[i].oid)))
        throw Diverged(chosen_.tables[i].oid, "its definition in PostgreSQL has changed");
    }
    return tables;
  }

  void take_snapshot() {
    const Time time = now();
    if (slot_.position != 0 && stale_.size() == replicas_.size()) {
      // No replica needs the old log, which could not be read under a newer publication.
      reader_.reset();
      store_slot(0);
    }
    const bool is_first = slot_.position == 0;
    if (is_first) pg::drop_slot(client(), slot_.name, interrupt());
    pg::require_free_slot(client());
    pg::Snapshot snapshot(
        job.settings, interrupt(),
        is_first ? slot_.name : fmt::format("ingot_snapshot_{:x}", to_micros(time)),
        is_first ? pg::Snapshot::Slot::Kept : pg::Snapshot::Slot::Temporary);
    const std::vector<pg::SourceTable> tables = tables_in(snapshot);
    const AnyOrder any_order(connection());
    while (!try_to_commit(snapshot, is_first)) reader_.reset();
    state.complete_until = time;
    stale_.clear();
    load_replicas(tables);
  }

  /// Returns false if a column had to be widened.
  bool try_to_commit(pg::Snapshot& snapshot, bool is_first) {
    const auto oids = mapped(stale_, [](const auto& entry) { return entry.first; });
    ReplicationBatch batch(connection(), replicas_, {oids.begin(), oids.end()});
    while (!is_first && reader().position() < snapshot.position)
      reader().read_toward(batch, replicas_, snapshot.position);
    Transaction& transaction = batch.flush();
    transaction.lock_names_at_commit([](const catalog::Catalog& /*next*/) {});
    Strings notices;
    bool fits = true;
    for (const auto& [oid, reason] : stale_) {
      Replica& replica = replicas_.at(oid);
      connection().activity().report("Copying " + replica.source().text(), 0, 1);
      if (replica.has_had_snapshot() && !reason.empty())
        notices.push_back(
            fmt::format("{} is compared with a new snapshot, as {}", replica.name(), reason));
      const std::optional<Strings> changes = copied(transaction, replica, snapshot.client);
      fits = fits && changes;
      for (const auto& change : changes.value_or(Strings()))
        notices.push_back(replica.name() + " " + change);
    }
    if (!fits) return false;
    commit(transaction, snapshot.position);
    for (const auto& notice : notices) caller.notice(notice);
    return true;
  }

  static std::optional<Strings> copied(Transaction& transaction, Replica& replica,
                                       pg::Client& client) try {
    return replica.copy(transaction, client);
  } catch (const Error& error) {
    throw error.within("copying " + replica.source().text());
  }

  // A column may have been dropped and added again, which the announced columns do not show.
  void require_unchanged(const std::set<int64_t>& announced) {
    std::vector<pg::TableName> names;
    for (const int64_t oid : announced) {
      if (replicas_.contains(oid)) names.push_back(replicas_.at(oid).source());
    }
    if (names.empty()) return;
    for (const auto& table : pg::describe_tables(client(), names)) {
      const std::string reason = replicas_.at(table.oid).staleness(*latest(), table);
      if (!reason.empty()) throw Diverged(table.oid, reason);
    }
  }

  void finish(ReplicationBatch& batch) {
    require_unchanged(reader().take_announced());
    commit(batch.flush(), reader().position());
  }

  void catch_up() {
    const Time time = now();
    const pg::Lsn target = pg::current_position(client());
    while (slot_.position < target) {
      ReplicationBatch batch(connection(), replicas_, {});
      while (reader().position() < target && !batch.is_large())
        reader().read_toward(batch, replicas_, target);
      finish(batch);
    }
    if (reader_) reader_->await_reply();
    measure();
    state.complete_until = time;
  }

  void read_batch() {
    ReplicationBatch batch(connection(), replicas_, {});
    const Stopwatch watch;
    while (watch.milliseconds() < kBatchMs && !batch.is_large())
      reader().read(
          batch, replicas_,
          Duration(std::max<int64_t>(0, std::llround((kBatchMs - watch.milliseconds()) * 1000))));
    const bool is_due =
        reader().is_confirmation_wanted() || now() - last_commit_ > kBetweenIdleCommits;
    if (!batch.is_empty()) {
      finish(batch);
    } else if (is_due) {
      reader().position() > slot_.position ? store_slot(reader().position())
                                           : reader().confirm(slot_.position);
      last_commit_ = now();
    }
    pass_lag_probe(reader().position());
  }

  std::optional<pg::Client> client_;
  catalog::Slot slot_;
  ChosenTables chosen_;
  pg::Memberships memberships_;
  Replicas replicas_;
  /// The tables that need a snapshot, each with its reason. The reason is empty if the slot is new.
  std::map<int64_t, std::string> stale_;
  std::optional<TransactionReader> reader_;
  Time next_check_;
  Time last_commit_;
  /// A time, and the end of the log at that time. Once it is reached, the tables are complete up to
  /// that time.
  std::optional<std::pair<Time, pg::Lsn>> lag_probe_;
};

}  // namespace

std::unique_ptr<Source> replication_of(SourceJob job) {
  return std::make_unique<Replication>(std::move(job));
}

std::optional<Error> try_to_drop(const catalog::Slot& slot,
                                 const connectors::Interrupt& interrupt) try {
  pg::Client client({slot.connection, slot.folder}, pg::Client::Mode::Queries, interrupt);
  pg::drop_slot(client, slot.name, interrupt);
  pg::drop_publication(client, slot.name);
  return std::nullopt;
} catch (const Error& error) {
  if (error.kind() == ErrorKind::Cancelled) throw;
  return invalid(
      fmt::format("the slot {} is not dropped, so PostgreSQL keeps its log: {}", slot.name,
                  error.message()),
      fmt::format(
          "Run this there: SELECT pg_drop_replication_slot('{0}'); DROP PUBLICATION IF EXISTS {0};",
          slot.name));
}

}  // namespace ingot::ingest
