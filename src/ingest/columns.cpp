#include "ingest/columns.h"

#include "base/ranges.h"
#include "ingest/files/parquet.h"
#include "sql/build.h"
#include "storage/clones.h"
#include "storage/tables.h"
#include "storage/versions.h"

namespace ingot::ingest {
namespace {

using catalog::Column;

constexpr int64_t kLargestExactDouble = int64_t{1} << 53;

/// A type that holds the values of both; unknown if there is none.
Type common_type(const Type& a, const Type& b) {
  if (a == b || a.is_text() || a.is_json()) return a;
  if (a.is_float() && b.is_number()) return Type("DOUBLE");
  if (a.is_number() && b.is_float()) return Type("DOUBLE");
  if (const auto x = a.digits(), y = b.digits(); x && y) {
    if (a.is_integer() && b.is_integer()) return x->precision >= y->precision ? a : b;
    const int scale = std::max(x->scale, y->scale);
    return Type::decimal(
        {std::min(38, scale + std::max(x->precision - x->scale, y->precision - y->scale)), scale});
  }
  const auto is_time = [](const Type& type) { return type.is_date() || type.is_timestamp(); };
  if (is_time(a) && is_time(b)) return a.name().size() >= b.name().size() ? a : b;
  return {};
}

// Two columns of one file stay apart even if their names are nearly the same.
template <typename Named>
Named* counterpart(std::vector<Named>& known, const std::string& name,
                   const std::vector<SourceColumn>& siblings) {
  const auto exact = std::ranges::find_if(
      known, [&](const Named& column) { return same_name(column.name, name); });
  if (exact != known.end()) return &*exact;
  const std::string key = files::loose_key(name);
  const auto near = std::ranges::find_if(known, [&](const Named& column) {
    return files::loose_key(column.name) == key &&
           std::ranges::none_of(siblings, [&](const SourceColumn& sibling) {
             return same_name(sibling.name, column.name);
           });
  });
  return near == known.end() ? nullptr : &*near;
}

bool has_row(Transaction& transaction, ObjectId table, const sql::ExprPtr& condition) {
  storage::materialize(transaction, table);
  const auto rows = [&](const Strings& name) {
    return sql::select({sql::boolean(true)}, sql::table(name), condition);
  };
  sql::Query query = *sql::select(
      {sql::star()}, sql::subquery(sql::union_all(
                         {rows(engine::live_table(table)), rows(engine::removed_table(table))})));
  query.limit = sql::integer(1);
  return !transaction.run(sql::share(query)).all_rows().empty();
}

// Whether a numeric column must become text. A float column stays one for cells such as 1.10, since
// its earlier spellings are already lost; a notice reports them.
bool needs_text(const Type& number, const SourceColumn& arriving) {
  const files::ColumnInference& inference = arriving.typed_inference;
  if (inference.is_codes() || (arriving.type.is_text() && !arriving.sources.empty())) return true;
  return number.is_float() ? inference.has_long_numbers()
                           : inference.value_type().is_number() && inference.type().is_text();
}

Type type_of(const SourceColumn& column, const Options& options) {
  const files::ColumnInference& inference = column.inference;
  const bool is_text = options.keeps_text ||
                       (options.text_column(column.name) && !inference.type().is_json()) ||
                       column.name == kFileColumns ||
                       (options.falls_back_to_text() &&
                        (inference.has_unsure_dates() || inference.has_truth_letters()));
  if (!column.type.is_known()) return is_text ? Type("VARCHAR") : inference.type();
  if (column.type.is_number() && inference.is_codes()) return Type("VARCHAR");
  const Type common =
      inference.has_values() ? common_type(column.type, inference.value_type()) : Type();
  return common.is_known() ? common : column.type;
}

// Widens a column only if that loses nothing. Otherwise the values that do not fit are errors.
Type widened(Transaction& transaction, ObjectId table, const Column& column,
             const SourceColumn& arriving, const Type& wanted) {
  if (wanted == column.type || (!arriving.type.is_known() && !arriving.inference.has_values()))
    return column.type;
  const sql::ExprPtr value = sql::name(engine::stored_name(column.id));
  if (!has_row(transaction, table, sql::is_not_null(value))) return wanted;
  if (column.type.is_number() && needs_text(column.type, arriving)) return Type("VARCHAR");
  const Type common = common_type(
      column.type, arriving.type.is_known() ? wanted : arriving.typed_inference.value_type());
  const bool loses_digits = common.is_float() && column.type.digits() &&
                            has_row(transaction, table,
                                    sql::infix(sql::call("abs", {sql::cast(value, common)}),
                                               ">=", sql::integer(kLargestExactDouble)));
  return common.is_known() && !loses_digits ? common : column.type;
}

}  // namespace

std::vector<SourceColumn> merged_columns(const OpenFiles& files) {
  std::vector<SourceColumn> merged;
  for (const OpenFile* file : files) {
    for (size_t index = 0; index < file->columns.size(); ++index) {
      const SourceColumn& column = file->columns[index];
      if (column.is_blank) continue;
      SourceColumn* known = counterpart(merged, column.name, file->columns);
      if (!known) known = &merged.emplace_back(SourceColumn{column.name});
      known->inference.add(column.inference);
      known->sources.emplace_back(file, index);
      if (!column.inference.value_type().is_text() || column.inference.is_codes())
        known->typed_inference.add(column.inference);
      if (!column.type.is_known()) continue;
      const Type type = with_microseconds(column.type);
      const bool becomes_text = known->type.is_number() && type.is_text();
      const Type common =
          known->type.is_known() && !becomes_text ? common_type(known->type, type) : type;
      if (common.is_known()) known->type = common;
    }
  }
  return merged;
}

void compare_across_files(SourceColumn& merged) {
  if (merged.sources.size() < 2 || !merged.inference.may_collide() ||
      !merged.inference.spellings().has_uneven_fractions())
    return;
  files::CollisionFinder finder;
  for (const auto& [file, index] : merged.sources) {
    const std::optional<std::string>& constant = file->columns[index].constant;
    if (!constant && file->remote)
      throw unsupported(
          fmt::format("the numbers in {} must be compared across its files", merged.name),
          "Name the column in TEXT_COLUMNS, or declare its type.");
    const bool goes_on = constant ? finder.add(*constant, {files::DecimalMark::Point})
                                  : !file->table || file->table->compare_cells(index, finder);
    if (!goes_on) break;
  }
  merged.inference.set_collision(finder.result());
}

Type new_type_of(SourceColumn column, const Options& options) {
  if (!type_of(column, options).is_text()) compare_across_files(column);
  return type_of(column, options);
}

Column* counterpart_of(const SourceColumn& column, const std::vector<SourceColumn>& arriving,
                       Columns& columns) {
  return counterpart(columns, column.name, arriving);
}

Columns evolved_columns(Transaction& transaction, const catalog::Object* table,
                        const std::vector<SourceColumn>& arriving, const Options& options) {
  Columns columns = table ? table->visible_columns() : Columns();
  for (const auto& column : arriving) {
    if (Column* present = counterpart_of(column, arriving, columns); !present) {
      columns.push_back(
          {.name = column.name, .type = new_type_of(column, options), .is_inferred = true});
    } else if (table && present->is_inferred && present->id != 0) {
      const Type wanted = type_of(column, options);
      // A contract validates values against its model, not against the types of earlier files.
      const bool takes_text = options.text_column(column.name) ||
                              (options.falls_back_to_text() && column.inference.has_values());
      present->type = wanted.is_text() && takes_text && !present->type.is_json()
                          ? wanted
                          : widened(transaction, table->id, *present, column, wanted);
    }
  }
  for (const char* name : {kLoadError, kLoadText}) {
    if (options.keeps_bad_lines && !columns.empty() && !counterpart(columns, name, {}))
      columns.push_back({.name = name, .type = Type("VARCHAR"), .is_inferred = true});
  }
  return columns;
}

Strings adopt_columns(Transaction& transaction, catalog::Object& table, const Columns& columns) {
  const size_t count = table.columns.size();
  Strings changes;
  for (const auto& column : columns) {
    const auto present = std::ranges::find(table.columns, column.id, &Column::id);
    if (present == table.columns.end()) {
      storage::add_column(transaction, table, column);
      changes.push_back("gained the column " + column.name + " " + column.type.name());
    } else if (present->type != column.type) {
      changes.push_back(
          "now has " + column.name + " as " + column.type.name() + ", not " + present->type.name() +
          (column.type.is_text()
               ? "; earlier values keep that type's spelling until their files are loaded again"
               : ""));
      present->type = column.type;
      storage::retype_column(transaction, table, column);
    }
  }
  for (const auto& [name, type] :
       {std::pair(catalog::kFileName, "VARCHAR"), std::pair(catalog::kFileLine, "BIGINT"),
        std::pair(catalog::kLoadVersion, "BIGINT")}) {
    if (!table.find_column(name))
      storage::add_column(transaction, table, {.name = name, .type = Type(type)});
  }
  if (!changes.empty() || table.columns.size() != count) transaction.edit({table.id, table});
  return changes;
}

bool same_columns(const Columns& a, const Columns& b) {
  return std::ranges::equal(
      a, b, [](const Column& x, const Column& y) { return x.name == y.name && x.type == y.type; });
}

}  // namespace ingot::ingest
