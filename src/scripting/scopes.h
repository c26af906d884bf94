#pragma once

#include <deque>
#include <map>
#include <variant>

#include "scripting/host.h"

namespace ingot::scripting {

struct Variable {
  /// As it was written or inferred; empty while nothing is known of it.
  std::string type;
  Value value;
};

struct ResultSet {
  std::shared_ptr<const Table> rows;
};

struct Cursor {
  /// A query, or the name of a result set.
  sql::Fragment source;
  /// Null while the cursor is closed.
  std::shared_ptr<const Table> rows;
  size_t next = 0;
};

/// The current row of a FOR loop.
struct Record {
  std::shared_ptr<const Table> rows;
  size_t index = 0;
};

struct Exception {
  int64_t code = 0;
  std::string message;
};

using Entry = std::variant<Variable, ResultSet, Cursor, Record, Exception>;

/// The names that blocks have declared. An inner one hides an outer one.
class Scopes {
 public:
  /// Opens a scope for the result's lifetime.
  [[nodiscard]] std::shared_ptr<void> open();
  void declare(const std::string& name, Entry entry);
  void declare_outermost(const std::string& name, Entry entry);
  /// Null if the name is not declared.
  Entry* find(const std::string& name);

  /// Throws unless the name is declared as a `Kind`, which messages call `title`.
  template <typename Kind>
  Kind& get(const std::string& name, const char* title) {
    Kind* found = std::get_if<Kind>(find(name));
    if (!found) throw undeclared(name, title);
    return *found;
  }

  /// A SQL statement, with each :name replaced by its value.
  std::string bind_statement(const sql::Fragment& text, sql::Dialect dialect);
  /// An expression, in which a variable needs its colon only inside a subquery.
  std::string bind_expression(const sql::Fragment& text, sql::Dialect dialect);

 private:
  enum class Colons { Required, Optional };

  std::string bind(const sql::Fragment& text, sql::Dialect dialect, Colons colons);
  /// Consumes a variable, or a record's field, and returns its value as a constant.
  std::string take_constant(sql::Cursor& in);
  bool has_value(const sql::Token& name);
  Error undeclared(const std::string& name, const char* title) const;

  /// A deque, so that entries keep their addresses while scopes open and close.
  std::deque<std::map<std::string, Entry>> scopes_{1};
};

/// The statement with `values` in place of ? or of :1, :2 and so on.
std::string with_binds(const std::string& statement, const std::vector<Value>& values,
                       sql::Dialect dialect);

/// The value as a constant of its type.
std::string constant_of(const Value& value);

}  // namespace ingot::scripting
