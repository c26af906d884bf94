#pragma once

#include "duck/vectors/column.h"
#include "query/prepare.h"
#include "sql/cursor.h"

namespace ingot::query {

/// Collects constants as values of one type, without parsing or binding a query. It takes only
/// those that have the same exact value there in every dialect, and leaves the others to the
/// dialect's own conversions.
class ConstantColumn {
 public:
  /// A comparison converts by other rules than an assignment, and so takes fewer constants.
  enum class Use { Assigned, Compared };

  ConstantColumn(Type type, Use use, Transaction& transaction, const Environment& environment);

  /// Reads one constant. Returns false, with the cursor's position unspecified, if it is not taken.
  bool read(sql::Cursor& in);
  /// Reads a fragment that must be one constant.
  bool read_whole(const sql::Fragment& text);
  void add_null() { texts_.emplace_back(); }
  /// Unset if a value is out of the type's range.
  std::optional<duck::Column> finish() const;

 private:
  bool read_cast(sql::Cursor& in, const std::string& text);
  bool add_number(const std::string& numeral);
  bool add_text(const std::string& text);
  bool is_time(const std::string& text) const;

  Type type_;
  std::optional<Digits> digits_ = type_.digits();
  Use use_;
  sql::Dialect dialect_;
  /// Whether a quoted constant takes the type of what it is compared with.
  bool has_untyped_constants_;
  bool is_in_utc_;
  std::vector<duck::Cell> texts_;
};

}  // namespace ingot::query
