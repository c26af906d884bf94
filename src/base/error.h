#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <vector>

namespace ingot {

/// A byte offset into the text of a statement.
using Offset = int;
inline constexpr Offset kNoOffset = -1;

enum class ErrorKind {
  Syntax,
  Invalid,      ///< Well formed, but wrong for this warehouse.
  Data,         ///< A value that the statement cannot take.
  Gate,         ///< A quality rule that stops the run.
  Denied,       ///< Not for this login.
  Unsupported,  ///< Valid SQL that Ingot does not model.
  Conflict,     ///< Another transaction is in the way; trying again may work.
  Cancelled,
  Internal,
};

/// The exact cause, where some caller acts on it. Most are conditions of the SQL standard.
enum class Condition {
  Other,
  UndefinedSchema,
  UndefinedTable,
  UndefinedColumn,
  UndefinedFunction,
  DuplicateSchema,
  DuplicateObject,
  NotNullViolation,
  DivisionByZero,
  InvalidText,
  OutOfRange,
  FailedTransaction,
  ActiveTransaction,
  ReadOnlyTransaction,
  NoActiveTransaction,
  UndefinedSavepoint,
  UndefinedPortal,
  UndefinedStatement,
  UndefinedSetting,
  DuplicateCursor,
  ForwardOnlyCursor,
  CyclicDefinition,
  /// Cancellations: by a time limit, or by a statement that needs the table being refreshed.
  Timeout,
  Preempted,
  /// A conflict that a retry avoids: a later commit has made this work's lease or snapshot stale.
  Overtaken,
  /// Work on row batches is too large for memory, or has no native form. The caller falls back to
  /// SQL statements.
  NeedsStatements,
  FileLocked,
  NotADatabase,
  TruncatedFile,
};

/// The exception for every failure that Ingot reports: a kind, a message, and optionally a hint on
/// what to do and the offset of the cause in the statement.
class Error : public std::exception {
 public:
  Error(ErrorKind kind, std::string message, std::string hint = {}, Offset offset = kNoOffset);

  const char* what() const noexcept override { return message_.c_str(); }
  ErrorKind kind() const { return kind_; }
  const std::string& message() const { return message_; }
  const std::string& hint() const { return hint_; }
  Offset offset() const { return offset_; }
  Condition condition() const { return condition_; }
  /// The general SQLSTATE of the error's kind.
  std::string_view sqlstate() const;

  Error at(Offset offset) const;
  Error with(Condition condition) const;
  /// A copy whose message is "<context>: <message>".
  Error within(const std::string& context) const;

 private:
  ErrorKind kind_;
  std::string message_;
  std::string hint_;
  Offset offset_;
  Condition condition_ = Condition::Other;
};

Error syntax_error(std::string message, Offset offset, std::string hint = {});
Error invalid(std::string message, std::string hint = {}, Offset offset = kNoOffset);
Error unsupported(std::string message, std::string hint = {}, Offset offset = kNoOffset);
Error internal_error(const std::string& message);
Error needs_statements(std::string reason);
Error disk_full(const std::string& cause);
/// A failed system call that writes `path`; `code` is its errno.
Error write_failure(const std::string& path, int code);

/// The hint "Did you mean x?" for the candidate nearest to `name`; empty if none is near.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates);

}  // namespace ingot
