#pragma once

#include "connectors/settings.h"
#include "query/prepare.h"

/// Pipes that read a live source: PostgreSQL or Kafka.
namespace ingot::ingest {

using catalog::ObjectId;
using storage::Transaction;
using Notice = std::function<void(const std::string&)>;

/// Throws if a setting is wrong or missing, or holds a secret.
connectors::Settings checked_settings(const sql::FileOptions& written, const std::string& folder);

/// A pipe's definition, with its connection looked up.
struct SourceJob {
  /// Throws if the connection is missing or of another type, or the pipe's role lacks a privilege.
  SourceJob(const catalog::Catalog& catalog, catalog::ObjectPtr owner);

  /// Throws if the pipe's role lacks a privilege.
  void authorize(const catalog::Catalog& catalog) const;
  /// Whether `catalog` still has the pipe and its connection as they are here.
  bool is_current(const catalog::Catalog& catalog) const;
  /// Null if it does not exist. Throws if the name is not that of a table which the pipe may write.
  catalog::ObjectPtr table(const catalog::Catalog& catalog, const sql::Name& name) const;
  /// The pipe's position in a table; unset if it has never written it.
  std::optional<catalog::SourcePosition> position_in(const catalog::Catalog& catalog,
                                                     ObjectId table) const;
  /// Stores the pipe's position, and forgets those of dropped pipes that read the same source.
  void set_position(Transaction& transaction, ObjectId table,
                    const catalog::SourcePosition& position) const;
  /// The position that a dropped pipe had in the same source.
  static std::optional<catalog::SourcePosition> position_left_in(const catalog::Catalog& catalog,
                                                                 ObjectId table,
                                                                 const std::string& source);

  catalog::ObjectPtr pipe;
  sql::LiveSource statement;
  query::Environment environment;
  /// Null if the pipe has the settings itself.
  catalog::ObjectPtr connection;
  connectors::Settings settings;
};

/// The tables that a pipe fills, as far as they exist.
std::vector<catalog::ObjectPtr> tables_filled_by(const catalog::Catalog& catalog, ObjectId pipe);

/// One pipe's reader of its source, which keeps its connections between calls. After an error it is
/// not used again. For one thread at a time.
class Source {
 public:
  enum class Goal {
    /// All that the source had when the call began.
    Present,
    /// What arrives within a moment.
    NextBatch,
  };

  /// The context of the current call, which may come from a server's `follow` or from REFRESH PIPE.
  struct Caller {
    storage::Connection* connection = nullptr;
    Notice notice;
    /// Throws if the work should stop.
    connectors::Interrupt interrupt;
  };

  explicit Source(SourceJob definition) : job(std::move(definition)) {}
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  /// Gives the tables the columns that the next read would, and changes nothing in the source.
  virtual void shape(Transaction& transaction) = 0;
  /// Reads up to `goal`. Rows commit together with the source's position after them.
  virtual void read(Goal goal) = 0;
  /// Asks the source how far ahead it is, and reads nothing.
  virtual void measure() = 0;

  const SourceJob job;
  Caller caller;
  catalog::SourceState state;
  /// How many bad messages have gone to sys.load_errors.
  int64_t rejected = 0;

 protected:
  storage::Connection& connection() const { return *caller.connection; }
  storage::CatalogPtr latest() const { return connection().warehouse().catalog(); }
  Time now() const { return connection().warehouse().now(); }
  connectors::Interrupt interrupt() const {
    return [this] { caller.interrupt(); };
  }
};

}  // namespace ingot::ingest
