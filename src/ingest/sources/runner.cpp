#include "ingest/sources/runner.h"

#include <thread>

#include "base/ranges.h"
#include "ingest/files/open_file.h"
#include "ingest/kafka/topic_source.h"
#include "ingest/postgres/query_source.h"
#include "ingest/postgres/replication.h"

namespace ingot::ingest {
namespace {

using SourceKind = sql::LiveSource::Kind;

constexpr Duration kBetweenMeasures = std::chrono::seconds(1);

std::unique_ptr<Source> open_source(SourceJob job) {
  switch (job.statement.kind) {
    case SourceKind::Tables: return replication_of(std::move(job));
    case SourceKind::Query: return query_source_of(std::move(job));
    case SourceKind::Topic: break;
  }
  return topic_source_of(std::move(job));
}

/// A pipe's Source, which stays open while a server follows it.
struct SharedSource {
  std::timed_mutex mutex;
  /// The callers that wait for the mutex. `follow` yields to them, or it would take the mutex again
  /// at once.
  std::atomic<int> statements_waiting = 0;
  std::atomic<bool> is_followed = false;
  std::unique_ptr<Source> source;
};

class SharedSources {
 public:
  std::shared_ptr<SharedSource> of(ObjectId pipe) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<SharedSource> shared = sources_[pipe].lock();
    if (!shared) sources_[pipe] = shared = std::make_shared<SharedSource>();
    return shared;
  }

  /// Returns whether this is the process's first attempt to drop the pipe's slot.
  bool note_attempt_to_drop(ObjectId pipe) {
    const std::scoped_lock lock(mutex_);
    return attempted_.insert(pipe).second;
  }

 private:
  std::mutex mutex_;
  std::set<ObjectId> attempted_;
  std::map<ObjectId, std::weak_ptr<SharedSource>> sources_;
};

/// One caller's use of a pipe's source.
class SourceUser {
 public:
  SourceUser(storage::Connection& connection, ObjectId pipe, Notice notice)
      : connection_(connection),
        pipe_(pipe),
        notice_(std::move(notice)),
        shared_(connection.warehouse().shared<SharedSources>().of(pipe)) {}

  SharedSource& shared() const { return *shared_; }

  std::unique_lock<std::timed_mutex> lock() const {
    ++shared_->statements_waiting;
    const std::shared_ptr<void> leave(nullptr,
                                      [this](void* /*nothing*/) { --shared_->statements_waiting; });
    std::unique_lock held(shared_->mutex, std::defer_lock);
    while (!held.try_lock_for(std::chrono::milliseconds(20)))
      connection_.activity().throw_if_cancelled();
    return held;
  }

  /// Opens the source if it is not open. After a failure it is closed, and the fault is kept.
  void run(const std::function<void(Source&)>& work) const {
    const auto held = lock();
    try {
      work(source());
    } catch (const Error& error) {
      catalog::SourceState state = shared_->source ? shared_->source->state : stored_state();
      shared_->source.reset();
      state.fault = one_line(error);
      if (error.kind() != ErrorKind::Cancelled && error.kind() != ErrorKind::Conflict) save(state);
      throw;
    } catch (...) {
      // The source may have read past its last commit.
      shared_->source.reset();
      throw;
    }
  }

  /// Only a change of the fault is worth a write to the file.
  void save(const catalog::SourceState& state) const {
    Transaction transaction(connection_);
    if (!transaction.catalog().is_live(pipe_)) return;
    catalog::Progress progress = transaction.catalog().progress(pipe_);
    const bool has_same_fault = progress.source && progress.source->fault == state.fault;
    progress.source = state;
    transaction.note_side_effect();
    has_same_fault ? transaction.edit_in_memory(pipe_, progress)
                   : transaction.edit({pipe_, progress});
    transaction.commit();
  }

  catalog::SourceState stored_state() const {
    return connection_.warehouse().catalog()->progress(pipe_).source.value_or(
        catalog::SourceState());
  }

 private:
  Source& source() const {
    const storage::CatalogPtr catalog = connection_.warehouse().catalog();
    std::unique_ptr<Source>& open = shared_->source;
    if (!catalog->is_live(pipe_)) throw changed();
    if (open && !open->job.is_current(*catalog)) open.reset();
    if (open) {
      open->job.authorize(*catalog);
    } else {
      open = open_source(SourceJob(*catalog, catalog->find(pipe_)));
      open->state = stored_state();
      open->state.fault.clear();
    }
    open->caller = {&connection_, notice_, [&connection = connection_, &job = open->job] {
                      connection.activity().throw_if_cancelled();
                      if (!job.is_current(*connection.warehouse().catalog())) throw changed();
                    }};
    connection_.use_time_zone(open->job.pipe->definition.time_zone);
    return *open;
  }

  static Error changed() {
    return {ErrorKind::Conflict, "the pipe or its connection has been changed or dropped meanwhile",
            "Try again."};
  }

  storage::Connection& connection_;
  ObjectId pipe_;
  Notice notice_;
  std::shared_ptr<SharedSource> shared_;
};

/// Asks the source how far ahead it is, through a connection of its own.
catalog::SourceState measured(storage::Connection& connection, ObjectId pipe,
                              catalog::SourceState state) {
  const storage::CatalogPtr catalog = connection.warehouse().catalog();
  try {
    const std::unique_ptr<Source> source = open_source(SourceJob(*catalog, catalog->find(pipe)));
    source->caller = {&connection, nullptr, [&] { connection.activity().throw_if_cancelled(); }};
    source->state = state;
    source->measure();
    return source->state;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    state.fault = one_line(error);
    return state;
  }
}

// A slot that nothing reads keeps more and more WAL, so a failing pipe is still measured.
void measure_after_failure(storage::Connection& connection, const SourceUser& user, ObjectId pipe) {
  const catalog::SourceState failed = user.stored_state();
  const storage::CatalogPtr catalog = connection.warehouse().catalog();
  if (!catalog->is_live(pipe) || !catalog->progress(pipe).slot) return;
  catalog::SourceState state = measured(connection, pipe, failed);
  state.fault = failed.fault;
  user.save(state);
}

bool is_abandoned(const catalog::Catalog& catalog, const catalog::Object& object) {
  return object.kind == catalog::Kind::Pipe && catalog.progress(object.id).slot &&
         (!catalog.is_live(object.id) || object.pipe().live_source != SourceKind::Tables);
}

}  // namespace

void check_definition(storage::Connection& connection, const catalog::Catalog& catalog,
                      const catalog::ObjectPtr& pipe) {
  const SourceJob job(catalog, pipe);
  open_source(job);
  for (const sql::Name& name : job.statement.named_targets()) job.table(catalog, name);
  if (job.statement.kind == SourceKind::Topic) check_topic_load(connection, catalog, job);
}

void shape_tables(Transaction& transaction, const catalog::ObjectPtr& pipe, const Notice& notice) {
  const std::unique_ptr<Source> source = open_source(SourceJob(transaction.catalog(), pipe));
  storage::Connection& connection = transaction.connection();
  source->caller = {&connection, notice, [&] { connection.activity().throw_if_cancelled(); }};
  // A project's tests declare the tables, and need no server.
  const auto exists = [&](const sql::Name& name) {
    return source->job.table(transaction.catalog(), name) != nullptr;
  };
  const std::vector<sql::Name> named = source->job.statement.named_targets();
  if (connection.warehouse().options().is_scratch && !named.empty() &&
      std::ranges::all_of(named, exists))
    return;
  // A follower has shaped the tables already, and locking them would conflict with its commits.
  if (connection.warehouse().shared<SharedSources>().of(pipe->id)->is_followed &&
      source->job.is_current(*connection.warehouse().catalog()) &&
      std::ranges::all_of(named, exists) &&
      !tables_filled_by(transaction.catalog(), pipe->id).empty())
    return;
  source->shape(transaction);
}

SourceRun catch_up(storage::Connection& connection, ObjectId pipe, const Notice& notice) {
  const SourceUser user(connection, pipe, notice);
  SourceRun outcome;
  user.run([&](Source& source) {
    const storage::CatalogPtr before = connection.warehouse().catalog();
    const int64_t rejected = source.rejected;
    source.read(Source::Goal::Present);
    user.save(source.state);
    std::tie(outcome.rejected, outcome.fault) =
        std::pair(source.rejected - rejected, source.state.fault);
    const storage::CatalogPtr after = connection.warehouse().catalog();
    for (const auto& table : tables_filled_by(*after, pipe)) {
      const catalog::TableState from = before->state(table->id);
      const catalog::TableState to = after->state(table->id);
      outcome.tables.push_back({table->id,
                                after->progress(table->id).positions.at(pipe).source,
                                {to.inserted - from.inserted, to.deleted - from.deleted}});
    }
  });
  return outcome;
}

void follow(storage::Connection& connection, ObjectId pipe, const Notice& notice) {
  const SourceUser user(connection, pipe, notice);
  storage::Warehouse& warehouse = connection.warehouse();
  user.shared().is_followed = true;
  const std::shared_ptr<void> leave(nullptr,
                                    [&](void* /*nothing*/) { user.shared().is_followed = false; });
  Time next_measure;
  for (bool is_paused = false; !is_paused;) try {
      while (user.shared().statements_waiting > 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
      user.run([&](Source& source) {
        source.caller.interrupt();
        is_paused = source.job.pipe->pipe().is_paused;
        if (!is_paused) source.read(Source::Goal::NextBatch);
        if (warehouse.now() < next_measure) return;
        source.measure();
        user.save(source.state);
        next_measure = warehouse.now() + kBetweenMeasures;
      });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Cancelled && error.kind() != ErrorKind::Conflict)
        measure_after_failure(connection, user, pipe);
      throw;
    }
}

catalog::SourceState source_state(storage::Connection& connection, ObjectId pipe) {
  const SourceUser user(connection, pipe, nullptr);
  return user.shared().is_followed ? user.stored_state()
                                   : measured(connection, pipe, user.stored_state());
}

std::vector<Error> drop_abandoned_slots(storage::Connection& connection, Attempts attempts) {
  const storage::CatalogPtr catalog = connection.warehouse().catalog();
  std::vector<Error> failures;
  for (const auto& [id, pipe] : catalog->objects()) {
    if (!is_abandoned(*catalog, *pipe)) continue;
    const bool is_first = connection.warehouse().shared<SharedSources>().note_attempt_to_drop(id);
    if (!is_first && attempts == Attempts::First) continue;
    const SourceUser user(connection, id, nullptr);
    const auto held = user.lock();
    user.shared().source.reset();
    const catalog::Slot slot = catalog->progress(id).slot.value_or(catalog::Slot());
    if (const auto failure =
            try_to_drop(slot, [&] { connection.activity().throw_if_cancelled(); })) {
      failures.push_back(*failure);
      continue;
    }
    Transaction transaction(connection);
    if (transaction.catalog().find(id)) transaction.edit({id, catalog::Progress()});
    transaction.commit();
  }
  return failures;
}

}  // namespace ingot::ingest
