#pragma once

#include <memory>

#include "catalog/catalog.h"
#include "duck/result.h"
#include "sql/dialect.h"

namespace ingot::scripting {

/// A value as DuckDB's text for it. Lists, structs and maps are held as JSON.
struct Value {
  Type type;
  duck::Cell text;
};

/// A whole result, with each cell written as in Value.
struct Table {
  Fields fields;
  std::vector<duck::Row> rows;
};

/// The session in which a block runs.
class Host {
 public:
  struct Outcome {
    std::optional<Table> result;
    /// Set for DML.
    std::optional<int64_t> rows_affected;
    std::string statement_id;
  };

  virtual ~Host() = default;
  virtual Outcome execute(const std::string& statement) = 0;
  /// Runs a query that is no statement of the user's: it gets no id, and works in an aborted
  /// transaction too.
  virtual Table evaluate(const std::string& query) = 0;
  /// Runs one of the SYSTEM$ procedures; unset if there is none of that name.
  virtual std::optional<Value> call_builtin(const sql::Name& name,
                                            const std::vector<Value>& arguments) = 0;
  /// The procedures of this name. Throws if there is none.
  virtual std::vector<catalog::ObjectPtr> overloads_of(const sql::Name& name) = 0;
  /// Runs `body` in the procedure's dialect, and in its schema unless it runs as the caller.
  virtual void within(const catalog::Object& procedure, const std::function<void()>& body) = 0;
  /// Casts the table's columns to `fields`, by position.
  virtual Table converted(const Table& table, const Fields& fields) = 0;
  /// Makes a CALL the session's last statement, with this result for RESULT_SCAN.
  virtual void keep_result(const Table& result) = 0;
  virtual sql::Dialect dialect() const = 0;
  virtual void throw_if_cancelled() const = 0;
};

/// Runs a block, a CALL or an EXECUTE IMMEDIATE, and returns its result.
std::optional<Table> run(Host& host, const sql::Fragment& statement);

}  // namespace ingot::scripting
