#include "query/write/partitions.h"

#include "base/ranges.h"
#include "sql/build.h"
#include "sql/dialects/rule.h"
#include "sql/parse.h"
#include "sql/print.h"
#include "sql/rewrite.h"
#include "storage/versions.h"

namespace ingot::query {
namespace {

using sql::ExprPtr;

constexpr const char* kPartitionKeys = "PARTITIONED_BY";

// A key is an expression, or in Hive's form a column and its type.
sql::Exprs written_keys(const sql::Fragment& text, sql::Dialect dialect) {
  sql::Cursor in(text, dialect);
  sql::Exprs keys;
  do {
    const bool is_column =
        in.peek().is_name() && (in.peek(1).kind != sql::TokenKind::Symbol || in.peek(1).is(","));
    const ExprPtr column = sql::name(in.peek().text);
    const sql::Fragment whole = in.required("a partition key", {","});
    keys.push_back(is_column ? column : sql::parse_expr(whole, dialect));
  } while (in.accept(","));
  return keys;
}

Strings stored_keys(const catalog::Object& table, const sql::Exprs& keys, Offset offset) {
  return mapped(keys, [&](const ExprPtr& key) {
    return sql::to_sql(sql::substitute(key, [&](const ExprPtr& node) -> ExprPtr {
      if (node->kind != sql::ExprKind::Name) return nullptr;
      return sql::name(engine::stored_name(table.column({node->path, offset}).id));
    }));
  });
}

// Guesses the partition keys of a table from the first release, which kept one list for
// PARTITIONED, CLUSTERED, SORTED and CLUSTER BY, and made no column for a key in Hive's form.
Strings presumed_keys(const catalog::Object& table) {
  if (table.table().cluster_by.empty()) return {};
  const auto is_absent = [&](const sql::Expr& node) {
    return node.kind == sql::ExprKind::Name && !table.find_column(node.path.back());
  };
  const sql::Exprs keys = written_keys({table.table().cluster_by}, sql::Dialect::Singdata);
  return stored_keys(
      table, filtered(keys, [&](const ExprPtr& key) { return !sql::mentions(key, is_absent); }),
      kNoOffset);
}

// As in Iceberg, the width of a decimal counts units of its last digit.
ExprPtr truncated(const ExprPtr& value, const Type& type, int64_t width) {
  if (type.is_text()) return sql::call("left", {value, sql::integer(width)});
  const int scale = type.digits().value_or(Digits()).scale;
  const std::string unit = scale == 0 ? "1" : "0." + std::string(scale - 1, '0') + "1";
  return sql::dialects::expand("#1 - (#1 % #2 + #2) % #2",
                               {value, sql::infix(sql::integer(width), "*", sql::literal(unit))});
}

}  // namespace

void set_partition_keys(catalog::Object& table, const sql::Fragment& keys, sql::Dialect dialect) {
  table.settings[kPartitionKeys] =
      keys.empty() ? Strings() : stored_keys(table, written_keys(keys, dialect), keys.offset);
}

void confirm_partition_keys(catalog::Object& table) { table.settings.try_emplace(kPartitionKeys); }
void forget_partition_keys(catalog::Object& table) { table.settings.erase(kPartitionKeys); }

bool has_partition_keys(const catalog::Object& table) {
  return table.settings.contains(kPartitionKeys) && !table.settings.at(kPartitionKeys).empty();
}

std::vector<catalog::Column> partition_columns(const catalog::Object& table) {
  if (table.table().cluster_by.empty()) throw invalid(table.name + " has no PARTITIONED BY");
  return mapped(
      written_keys({table.table().cluster_by}, sql::Dialect::Singdata), [&](const ExprPtr& key) {
        if (key->kind != sql::ExprKind::Name)
          throw unsupported(fmt::format("the partition key {} is not a column", sql::to_sql(key)));
        return table.column({key->path});
      });
}

void require_partition_columns(const catalog::Object& table, const std::vector<sql::Name>& names) {
  for (const sql::Name& name : names) {
    if (!contains(storage::ids_of(partition_columns(table)), table.column(name).id))
      throw invalid(fmt::format("{} is not partitioned by {}", table.name, name.text()),
                    "Use DELETE ... WHERE.", name.offset);
  }
}

Partitioning::Partitioning(const catalog::Object& table, const sql::Insert& insert,
                           sql::Dialect dialect)
    : insert_(insert) {
  const auto recorded = table.settings.find(kPartitionKeys);
  const bool is_recorded = recorded != table.settings.end();
  // Snowflake has no partitions, and its INSERT OVERWRITE INTO empties the table.
  const bool by_partition =
      insert.overwrite && (dialect == sql::Dialect::Singdata || (is_recorded && !insert.says_into));
  if (!by_partition && insert.partition.empty()) return;
  if (table.kind == catalog::Kind::Table) {
    keys_ = mapped(is_recorded ? recorded->second : presumed_keys(table),
                   [&](const std::string& key) { return read_key(table, key); });
  }
  for (const auto& [name, value] : insert.partition) {
    const int id = table.column(name).id;
    if (std::ranges::none_of(
            keys_, [&](const Key& key) { return key.column.id == id && key.transform.empty(); }))
      throw invalid(fmt::format("{} is not a partition column of {}", name.text(), table.name),
                    "Give it with the other values.", name.offset);
  }
  if (!insert.overwrite) keys_.clear();
  if (is_recorded || keys_.empty()) return;
  const std::string keys = "(" + table.table().cluster_by + ")";
  warnings_.push_back("an earlier release made " + table.name + ", and did not record whether " +
                      keys + " partitions it; that is assumed, until ALTER TABLE " + table.name +
                      " SET PARTITIONED BY (...) or CLUSTER BY (...) says which");
}

Partitioning::Key Partitioning::read_key(const catalog::Object& table, const std::string& stored) {
  const ExprPtr written = sql::parse_expr({stored}, sql::Dialect::DuckDB);
  const bool is_column = written->kind == sql::ExprKind::Name;
  Key key{.transform = is_column ? "" : lower(written->text)};
  for (const auto& part : is_column ? sql::Exprs{written} : written->args) {
    key.width = sql::integer_value(*part).value_or(key.width);
    if (part->kind != sql::ExprKind::Name) continue;
    const auto index =
        find_name(mapped(storage::ids_of(table.columns), engine::stored_name), part->path.back());
    if (!index)
      throw invalid(fmt::format("a partition column of {} has been dropped", table.name),
                    fmt::format("Use ALTER TABLE {} SET PARTITIONED BY (...).", table.name));
    key.column = table.columns[*index];
  }
  const bool is_known =
      is_column ||
      (sql::is_call(*written, "years months days hours") && written->args.size() == 1) ||
      (sql::is_call(*written, "bucket truncate") && key.width > 0);
  if (!is_known || key.column.name.empty())
    throw unsupported(fmt::format("the partition keys of {} are not all columns, or years, months, "
                                  "days, hours, truncate or bucket of a column",
                                  table.name),
                      "DELETE the rows to replace, and INSERT the new ones.");
  return key;
}

bool Partitioning::is_static() const {
  return std::ranges::all_of(keys_, [&](const Key& key) {
    return std::ranges::any_of(insert_.partition, [&](const sql::Assignment& given) {
      return !given.value.empty() && same_name(given.column.parts.back(), key.column.name);
    });
  });
}

ExprPtr Partitioning::value_of(const Key& key, const std::string& row) {
  ExprPtr value = sql::name(row, engine::stored_name(key.column.id));
  if (key.transform.empty()) return value;
  if (key.transform == "bucket") return key.width == 1 ? sql::is_null(value) : value;
  if (key.transform == "truncate") return truncated(value, key.column.type, key.width);
  // Periods are those of UTC, so that every session finds the same partitions.
  const ExprPtr time = key.column.type.is_text() ? sql::cast(value, Type("TIMESTAMP")) : value;
  return sql::call("date_trunc", {sql::string(key.transform.substr(0, key.transform.size() - 1)),
                                  sql::call("make_timestamp", {sql::call("epoch_us", {time})})});
}

ExprPtr Partitioning::all_equal(const std::vector<Key>& keys, const std::string& a,
                                const std::string& b) {
  if (keys.empty()) return sql::boolean(true);
  return sql::all_of(
      mapped(keys, [&](const Key& key) { return sql::same(value_of(key, a), value_of(key, b)); }));
}

ExprPtr Partitioning::same_partition(const std::string& a, const std::string& b) const {
  return all_equal(keys_, a, b);
}

ExprPtr Partitioning::same_but_for_buckets(const std::string& a, const std::string& b) const {
  const auto others = filtered(keys_, [](const Key& key) { return key.transform != "bucket"; });
  return others.size() == keys_.size() ? nullptr : all_equal(others, a, b);
}

}  // namespace ingot::query
