#include "query/write/direct/keyed_rows.h"

#include "base/ranges.h"
#include "duck/vectors/keys.h"
#include "engine/stored_names.h"
#include "query/write/direct/constants.h"
#include "query/write/write_query.h"

namespace ingot::query {
namespace {

/// A condition that a column has one of some values.
struct KeyTerm {
  std::string column;
  duck::Column values;
};

// A word that is also a column's name may still be a keyword, such as NULL or CURRENT_DATE.
const catalog::Column* read_column(sql::Cursor& in, const catalog::Object& table,
                                   const std::string& alias) {
  if (in.peek().is_name() && same_name(in.peek().text, alias) && in.peek(1).is("."))
    in.rewind(in.position() + 2);
  const sql::Token& name = in.next();
  const bool is_keyword = name.is("NULL TRUE FALSE USER LOCALTIME LOCALTIMESTAMP SYSDATE") ||
                          upper(name.text).starts_with("CURRENT_");
  const catalog::Column* column =
      name.is_name() && !is_keyword ? table.find_column(name.text) : nullptr;
  return column && !column->is_hidden() ? column : nullptr;
}

std::optional<KeyTerm> key_term(Transaction& transaction, const catalog::Object& table,
                                const std::string& alias, const sql::Fragment& condition,
                                const Environment& environment) {
  sql::Cursor in(condition, environment.dialect);
  const catalog::Column* column = read_column(in, table, alias);
  const bool is_list = in.accept("IN (");
  if (!column || (!is_list && !in.accept("="))) return std::nullopt;
  ConstantColumn constants(column->type, ConstantColumn::Use::Compared, transaction, environment);
  do {
    if (!constants.read(in)) return std::nullopt;
  } while (is_list && in.accept(","));
  const auto values =
      (!is_list || in.accept(")")) && in.at_end() ? constants.finish() : std::nullopt;
  if (!values) return std::nullopt;
  return KeyTerm{engine::stored_name(column->id), *values};
}

// Looks up the most selective column. If it is nearly unique, it is the whole key, so that all
// conditions on it share one index. Otherwise each column that has a single value joins the key.
duck::Addresses candidates_for(storage::TableReader& reader, int64_t rows,
                               const std::vector<KeyTerm>& terms) {
  constexpr int64_t kFewRowsPerValue = 100;
  const auto distinct = [&](const KeyTerm& term) { return reader.distinct_count(term.column); };
  const KeyTerm& best =
      terms.size() == 1 ? terms[0] : *std::ranges::max_element(terms, {}, distinct);
  std::map<std::string, duck::Column> key{{best.column, best.values}};
  for (size_t i = 0;
       terms.size() > 1 && distinct(best) * kFewRowsPerValue < rows && i < terms.size(); ++i) {
    if (terms[i].values.size() == 1)
      key.emplace(terms[i].column, terms[i].values.take(duck::Indexes(best.values.size())));
  }
  return reader.find({mapped(key, [](const auto& part) { return part.first; })},
                     duck::RowBatch(mapped(key, [](const auto& part) { return part.second; })));
}

duck::Addresses meeting(storage::TableReader& reader, const duck::Addresses& addresses,
                        const KeyTerm& term) {
  const duck::Indexes groups = duck::Groups(duck::RowBatch({term.values}), duck::Equality::Sql)
                                   .find(reader.read({term.column}, addresses));
  return storage::chosen(addresses, filtered(duck::first_indexes(groups.size()), [&](uint32_t row) {
                           return groups[row] != duck::kNoRow;
                         }));
}

}  // namespace

bool has_supported_types(const catalog::Object& table) {
  return std::ranges::all_of(
      table.columns, [](const catalog::Column& column) { return duck::is_supported(column.type); });
}

std::vector<sql::Fragment> conjuncts_of(const sql::Fragment& condition, sql::Dialect dialect) {
  std::vector<sql::Fragment> parts;
  sql::Cursor in(condition, dialect);
  do {
    const size_t start = in.position();
    in.until({"AND|OR|XOR|BETWEEN"});
    while (in.accept("BETWEEN")) {
      in.until({"AND"});
      in.accept("AND");
      in.until({"AND|OR|XOR|BETWEEN"});
    }
    parts.push_back(in.since(start));
  } while (in.accept("AND"));
  return in.at_end() ? parts : std::vector<sql::Fragment>();
}

std::optional<KeyedRows> find_keyed_rows(Transaction& transaction, const catalog::Object& table,
                                         const sql::Target& target, const sql::Fragment& where,
                                         const Environment& environment) {
  if (where.empty()) return std::nullopt;
  const std::vector<sql::Fragment> conditions = conjuncts_of(where, environment.dialect);
  std::vector<KeyTerm> terms;
  for (const auto& condition : conditions) {
    if (auto term = key_term(transaction, table, alias_of(target), condition, environment))
      terms.push_back(std::move(*term));
  }
  if (terms.empty()) return std::nullopt;
  storage::TableReader reader = storage::TableReader::live(transaction, table.id);
  duck::Addresses found =
      candidates_for(reader, transaction.catalog().state(table.id).rows(), terms);
  for (const KeyTerm& term : terms) found = meeting(reader, found, term);
  return KeyedRows{std::move(found), terms.size() == conditions.size()};
}

}  // namespace ingot::query
