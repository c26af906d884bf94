#include "query/sequences.h"

#include "base/ranges.h"
#include "sql/build.h"

namespace ingot::query {
namespace {

sql::ExprPtr stored_sequence(const catalog::Column& counter) {
  return sql::string(std::string(catalog::kInternalSchema) + "." + counter.sequence);
}

// DuckDB's sequence counts from 1, whatever the column's own start and step.
sql::ExprPtr value_at(const sql::Identity& identity, const sql::ExprPtr& count) {
  return sql::infix(
      sql::integer(identity.start), "+",
      sql::infix(sql::infix(count, "-", sql::integer(1)), "*", sql::integer(identity.step)));
}

}  // namespace

std::string serial_name(const catalog::Object& table, const catalog::Column& column) {
  return table.name + "_" + column.name + "_seq";
}

catalog::Column counter_named(const catalog::Catalog& catalog, const sql::Name& name,
                              const catalog::SearchPath& path) {
  using catalog::Kind;
  const std::string& last = name.parts.back();
  size_t end = catalog.find(name, Kind::Sequence, path) ? std::string::npos : last.find('_');
  for (sql::Name owner = name; end != std::string::npos; end = last.find('_', end + 1)) {
    owner.parts.back() = last.substr(0, end);
    const catalog::ObjectPtr table = catalog.find(owner, Kind::Table, path);
    if (!table) continue;
    for (const auto& column : table->columns) {
      if (!column.sequence.empty() && same_name(serial_name(*table, column), last)) return column;
    }
  }
  return catalog.get(name, Kind::Sequence, path)->columns.at(0);
}

void require_unshared(const catalog::Catalog& catalog, const catalog::Column& counter,
                      Offset offset) {
  Strings tables;
  for (const auto& [id, object] : catalog.objects()) {
    if (object->kind == catalog::Kind::Table && catalog.is_live(id) &&
        std::ranges::count(object->columns, counter.sequence, &catalog::Column::sequence) > 0)
      tables.push_back(catalog.display_name(id));
  }
  if (tables.size() > 1)
    throw invalid(fmt::format("{} share this counter, so moving it could repeat their values",
                              join(tables, " and ")),
                  fmt::format("Give one its own with ALTER TABLE ... ALTER COLUMN {} ADD GENERATED "
                              "BY DEFAULT AS IDENTITY.",
                              counter.name),
                  offset);
}

sql::ExprPtr next_value(const catalog::Column& counter) {
  return value_at(counter.identity, sql::call("nextval", {stored_sequence(counter)}));
}

sql::ExprPtr set_value(const catalog::Column& counter, const sql::ExprPtr& value,
                       const sql::ExprPtr& is_taken) {
  const sql::ExprPtr step = sql::integer(counter.identity.step);
  const sql::ExprPtr distance =
      sql::infix(sql::cast(value, Type("BIGINT")), "-", sql::integer(counter.identity.start));
  const sql::ExprPtr count = sql::case_when(
      {sql::infix(sql::infix(distance, "%", step), "<>", sql::integer(0)),
       sql::failure(sql::string("this value is not one that the column's start and step give")),
       sql::infix(sql::infix(distance, "//", step), "+", sql::integer(1))});
  return value_at(counter.identity,
                  sql::call("setval", {stored_sequence(counter), sql::cast(count, Type("BIGINT")),
                                       sql::cast(is_taken, Type("BOOLEAN"))}));
}

}  // namespace ingot::query
