#pragma once

#include "base/type.h"
#include "connectors/postgres/tables.h"
#include "sql/tree.h"

namespace ingot::ingest {

namespace pg = connectors::postgres;

/// How a column of PostgreSQL is stored, and how its values are read from their text.
///
/// No value is rounded. Where one does not fit, as NaN does not fit a decimal, the column is
/// widened: a numeric without a scale first gets more decimals, and in the end any column is text.
class ColumnType {
 public:
  ColumnType(const pg::SourceType& source, int widenings);

  Type type() const { return is_array_ ? Type(element_.name() + "[]") : element_; }
  int widenings() const { return widenings_; }
  ColumnType widened() const { return {source_, widenings_ + 1}; }

  /// Whether `text` needs no `respell`.
  bool is_plain() const { return form_ == Form::Plain && !is_array_; }
  /// Rewrites PostgreSQL's text as `cast` reads it, perhaps into `buffer`. Returns false if the
  /// value does not fit.
  bool respell(std::string_view& text, std::string& buffer) const;
  sql::ExprPtr cast(const sql::ExprPtr& text) const;

 private:
  enum class Form { Plain, Decimal, Money, Bytes, Moment, Interval, Json };

  void choose_decimal();
  bool respell_element(std::string_view& text, std::string& buffer) const;

  pg::SourceType source_;
  int widenings_;
  Type element_{"VARCHAR"};
  Digits digits_;
  Form form_ = Form::Plain;
  bool is_array_ = false;
};

using ColumnTypes = std::vector<ColumnType>;

/// How often each column has been widened, by its name and its type in PostgreSQL.
using Widenings = std::map<std::string, int>;
ColumnTypes types_of(const std::vector<pg::SourceColumn>& columns, const Widenings& widenings);
Widenings widenings_of(const std::vector<pg::SourceColumn>& columns, const ColumnTypes& types);

}  // namespace ingot::ingest
