#include "scripting/failure.h"

#include <fmt/format.h>

namespace ingot::scripting {
namespace {

/// Snowflake's SQLCODE and SQLSTATE for the errors that scripts test for.
std::pair<int64_t, std::string> snowflake_codes(const Error& error) {
  switch (error.condition()) {
    case Condition::UndefinedSchema:
    case Condition::UndefinedTable: return {2003, "42S02"};
    case Condition::UndefinedColumn: return {904, "42000"};
    case Condition::DuplicateSchema:
    case Condition::DuplicateObject: return {2002, "42710"};
    case Condition::NotNullViolation: return {100072, "22000"};
    case Condition::DivisionByZero: return {100051, "22012"};
    case Condition::InvalidText: return {100038, "22018"};
    case Condition::OutOfRange: return {100046, "22003"};
    default: break;
  }
  if (error.kind() == ErrorKind::Syntax) return {1003, "42000"};
  return {100000, std::string(error.sqlstate())};
}

}  // namespace

Failure::Failure(const Error& error, std::string exception)
    : Error(error),
      exception(std::move(exception)),
      code(snowflake_codes(error).first),
      text(error.message()),
      state(snowflake_codes(error).second) {}

Failure::Failure(const std::string& exception, int64_t code, const std::string& message,
                 Offset offset)
    : Error(ErrorKind::Data,
            fmt::format("uncaught exception {} ({}){}", exception, code,
                        message.empty() ? "" : ": " + message),
            {}, offset),
      exception(exception),
      code(code),
      text(message),
      state("P0001") {}

Failure Failure::reported_as(const Error& error) const {
  Failure copy = *this;
  static_cast<Error&>(copy) = error;
  return copy;
}

}  // namespace ingot::scripting
