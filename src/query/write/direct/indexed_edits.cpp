#include "query/write/direct/indexed_edits.h"

#include "base/ranges.h"
#include "engine/projection.h"
#include "query/write/direct/keyed_rows.h"
#include "query/write/write_query.h"
#include "sql/build.h"
#include "sql/cursor.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::query {
namespace {

using duck::RowBatch;

/// An equality of a MERGE's ON clause, by the names of its two columns.
struct KeyPair {
  std::string target;
  std::string source;
};

std::vector<KeyPair> key_pairs(const sql::Merge& merge, const std::string& alias,
                               sql::Dialect dialect) {
  std::vector<KeyPair> pairs =
      mapped(merge.using_columns, [](const std::string& name) { return KeyPair{name, name}; });
  const std::string source = source_alias_of(*sql::parse_table(merge.source, dialect));
  for (const auto& condition : conjuncts_of(merge.condition, dialect)) {
    const sql::Tokens tokens = sql::tokenize(condition.text, dialect);
    const auto is_column_at = [&](size_t i) {
      return tokens[i].is_name() && tokens[i + 1].is(".") && tokens[i + 2].is_name();
    };
    if (tokens.size() != 8 || !is_column_at(0) || !tokens[3].is("=") || !is_column_at(4)) continue;
    for (const auto& [own, other] : {std::pair(0, 4), std::pair(4, 0)}) {
      if (same_name(tokens[own].text, alias) && same_name(tokens[other].text, source))
        pairs.push_back({tokens[own + 2].text, tokens[other + 2].text});
    }
  }
  return pairs;
}

// Whether a cast between the types preserves equality, so that an index can be probed with it.
bool compare_alike(const Type& a, const Type& b) {
  return (a == b && !a.is_nested() && !a.is_json()) ||
         (a.digits() && b.digits() && a.digits().value_or(Digits()).scale == 0 &&
          b.digits().value_or(Digits()).scale == 0);
}

/// Makes the edit query's target, which alone has addresses, read a batch.
class TargetReplacer final : public sql::Rewriter {
 public:
  TargetReplacer(catalog::ObjectId table, sql::TablePtr rows)
      : table_(table), rows_(std::move(rows)) {}

  sql::TablePtr table(const sql::TablePtr& node) override {
    if (node->kind != sql::TableKind::Stored) return Rewriter::table(node);
    if (node->table != table_ || node->query->items.empty() ||
        node->query->items.back()->alias != edit::kIdentity)
      return node;
    sql::Query query = *node->query;
    query.from = rows_;
    sql::TableRef replaced = *node;
    replaced.query = sql::share(std::move(query));
    return sql::share(std::move(replaced));
  }

 private:
  catalog::ObjectId table_;
  sql::TablePtr rows_;
};

}  // namespace

IndexedEdits::IndexedEdits(Transaction& transaction, const catalog::Object& table,
                           const sql::Write& write, const Environment& environment,
                           sql::QueryPtr prepared)
    : transaction_(transaction), table_(table), query_(std::move(prepared)) {
  const auto by_where = [&](const sql::Fragment& from, const sql::Fragment& where) {
    const auto rows = from.empty()
                          ? find_keyed_rows(transaction, table, write.target, where, environment)
                          : std::nullopt;
    if (rows) read_target_from(rows->addresses);
  };
  try {
    if (const auto* update = std::get_if<sql::Update>(&write.action))
      by_where(update->from, update->where);
    if (const auto* remove = std::get_if<sql::Delete>(&write.action))
      by_where(remove->from, remove->where);
    const auto* merge = std::get_if<sql::Merge>(&write.action);
    if (const auto rows =
            merge ? find_merged_rows(*merge, alias_of(write.target), environment.dialect)
                  : std::nullopt)
      read_target_from(*rows);
  } catch (const Error& error) {
    if (error.condition() != Condition::NeedsStatements) throw;
  }
}

// The source is computed once and kept, as a second run might give other rows.
std::optional<duck::Addresses> IndexedEdits::find_merged_rows(const sql::Merge& merge,
                                                              const std::string& alias,
                                                              sql::Dialect dialect) {
  // Scanning a smaller target is faster than the statements that an index lookup needs.
  const int64_t fewest_rows = transaction_.warehouse().options().large_row_count;
  const std::vector<KeyPair> pairs = key_pairs(merge, alias, dialect);
  const auto whens = mapped(merge.clauses, std::mem_fn(&sql::MergeClause::when));
  if (pairs.empty() || contains(whens, sql::MergeClause::When::NotMatchedBySource) ||
      transaction_.catalog().state(table_.id).rows() < fewest_rows || query_->ctes.empty() ||
      query_->ctes.back().name != edit::kSource)
    return std::nullopt;
  sql::Query source = *sql::select({sql::star()}, sql::table({edit::kSource}));
  source.ctes = query_->ctes;
  const Fields fields = transaction_.connection().describe(sql::share(source));
  const Strings names = mapped(fields, std::mem_fn(&Field::name));
  storage::IndexKey key;
  sql::Exprs values;
  plan::ColumnTypes types;
  for (const auto& [target, name] : pairs) {
    const catalog::Column* column = table_.find_column(target);
    const auto position = find_name(names, name);
    if (!column || !position || !compare_alike(column->type, fields[*position].type)) continue;
    key.columns.push_back(engine::stored_name(column->id));
    values.push_back(sql::try_cast(sql::column(static_cast<int64_t>(*position)), column->type));
  }
  plan::Columns layout;
  for (const Field& field : fields) types[layout.emplace_back(layout.size())] = field.type;
  const auto is_supported_field = [](const Field& field) { return duck::is_supported(field.type); };
  if (values.empty() || !std::ranges::all_of(fields, is_supported_field)) return std::nullopt;

  const plan::Relation stored = transaction_.store(sql::share(std::move(source)));
  sql::Query rest = *query_;
  rest.ctes.back().query = sql::select({sql::star()}, sql::table(stored.name));
  query_ = sql::share(rest);
  storage::require_room(transaction_, stored.rows, 64);
  engine::LocalConnection& connection = transaction_.connection().local();
  const RowBatch rows =
      connection.read_batch(rest.ctes.back().query, SIZE_MAX).value_or(RowBatch());
  return storage::TableReader::live(transaction_, table_.id)
      .find(key, engine::Projection(values, layout, types)(connection, rows));
}

void IndexedEdits::read_target_from(const duck::Addresses& addresses) {
  const Strings names =
      mapped(concatenated(storage::ids_of(table_.columns), {engine::stored::kIdentity}),
             engine::stored_name);
  const RowBatch rows = storage::TableReader::live(transaction_, table_.id).read(names, addresses);
  const int64_t batch =
      batches_.emplace_back(rows.beside(duck::Column::of_numbers(addresses))).id();
  const Strings all = concatenated(names, {engine::stored_name(engine::stored::kAddress)});
  query_ = TargetReplacer(table_.id, sql::row_batch(batch, edit::kTarget, all)).query(query_);
}

bool apply_edits(Transaction& transaction, const catalog::Object& table, const RowBatch& edits,
                 storage::Writer& writer) try {
  duck::Addresses addresses;
  for (size_t row = 0; row < edits.rows(); ++row) {
    if (!edits.column(0).is_null(row)) addresses.push_back(edits.column(0).numbers()[row]);
  }
  std::ranges::sort(addresses);
  if (std::ranges::adjacent_find(addresses) != addresses.end()) return false;
  storage::BatchRows written;
  if (edits.width() > 1) {
    const std::vector<catalog::Column> columns = table.written_columns();
    const RowBatch values = edits.with_columns(edits.width() - columns.size(), edits.width());
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!values.column(i).has_type(columns[i].type)) return false;
    }
    written = {values.beside(edits.column(1)).with_rows(edits.column(2).true_rows()),
               concatenated(storage::ids_of(columns), {engine::stored::kIdentity})};
  }
  storage::require_room(transaction, addresses.size(), table.columns.size());
  writer.replace({addresses}, written);
  return true;
} catch (const Error& error) {
  if (error.condition() != Condition::NeedsStatements) throw;
  return false;
}

}  // namespace ingot::query
