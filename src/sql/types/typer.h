#pragma once

#include "duck/database.h"
#include "sql/tree.h"

namespace ingot::sql {

/// Asks the engine about types, so that Ingot needs no type system of its own.
class Typer {
 public:
  virtual ~Typer() = default;
  /// The query's columns. Throws what running it would throw before reading a row.
  virtual Fields describe(const QueryPtr& query) = 0;
  /// Binds the query, and returns what its `type_probe` calls report. A binding error is returned,
  /// not thrown.
  virtual duck::ProbedTypes probe(const QueryPtr& query) = 0;
};

/// A condition that is always true, and reports the types of `values` under `id` to Typer::probe.
ExprPtr type_probe(int id, const Exprs& values);
/// An expression of any type that raises `message` when it is evaluated.
ExprPtr failure(ExprPtr message);

}  // namespace ingot::sql
