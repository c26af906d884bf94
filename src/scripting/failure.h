#pragma once

#include "base/error.h"

namespace ingot::scripting {

/// An error as a handler sees it.
class Failure final : public Error {
 public:
  static constexpr const char* kStatementError = "STATEMENT_ERROR";
  static constexpr const char* kExpressionError = "EXPRESSION_ERROR";

  /// Wraps an error. `exception` is kStatementError or kExpressionError.
  Failure(const Error& error, std::string exception);
  /// A user's exception, which RAISE has raised.
  Failure(const std::string& exception, int64_t code, const std::string& message, Offset offset);

  /// The same failure, which is reported as `error` if nothing handles it.
  Failure reported_as(const Error& error) const;

  /// The name that a handler matches, and SQLCODE, SQLERRM and SQLSTATE.
  std::string exception;
  int64_t code;
  std::string text;
  std::string state;
  /// The id of the procedure that the message names first.
  int64_t procedure = 0;
};

/// A cancellation and a fault in Ingot end the whole block.
inline bool can_be_handled(const Error& error) {
  return error.kind() != ErrorKind::Cancelled && error.kind() != ErrorKind::Internal;
}

}  // namespace ingot::scripting
