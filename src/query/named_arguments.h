#pragma once

#include "query/prepare.h"

namespace ingot::query {

/// The constant arguments of a call, by name. A positional argument gets its parameter's name.
class NamedArguments {
 public:
  /// Throws for an argument that is not one of the space-separated `names`.
  NamedArguments(Transaction& transaction, const sql::Expr& call, Environment environment,
                 std::string_view names);

  /// Unset for an argument that is not given, or NULL.
  duck::Cell text(std::string_view name, const char* type = "VARCHAR") const;
  std::string required_text(std::string_view name) const;
  std::optional<Time> time(std::string_view name) const;

 private:
  Transaction& transaction_;
  const sql::Expr& call_;
  Environment environment_;
  std::map<std::string, sql::ExprPtr, std::less<>> values_;
};

}  // namespace ingot::query
