#pragma once

#include "query/prepare.h"
#include "sql/statements/statement.h"
#include "storage/index/table_reader.h"

namespace ingot::query {

/// The live rows that can meet a statement's WHERE.
struct KeyedRows {
  duck::Addresses addresses;
  /// Whether every one of them meets it, so that the WHERE need not be evaluated.
  bool are_exact = false;
};

/// Looks rows up by the conjuncts `column = constant` and `column IN (constants)`. Unset if there
/// is none.
std::optional<KeyedRows> find_keyed_rows(Transaction& transaction, const catalog::Object& table,
                                         const sql::Target& target, const sql::Fragment& where,
                                         const Environment& environment);

/// The operands of a condition's chain of ANDs. None if its text alone cannot tell them.
std::vector<sql::Fragment> conjuncts_of(const sql::Fragment& condition, sql::Dialect dialect);
/// Whether a batch can hold the table's rows.
bool has_supported_types(const catalog::Object& table);

}  // namespace ingot::query
