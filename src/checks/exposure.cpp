#include <fmt/format.h>

#include "access/protection.h"
#include "base/ranges.h"
#include "checks/checks.h"
#include "query/dependencies.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::checks {
namespace {

/// Follows a column through a query by the names that it gets. A count of it tells no value.
class Flow final : public sql::Rewriter {
 public:
  Flow(const std::string& column, const sql::QueryPtr& query) : names_{column} {
    for (size_t known = 0; known != names_.size();) {
      known = names_.size();
      this->query(query);
    }
  }

  bool reaches(const std::string& name) const { return find_name(names_, name).has_value(); }

  bool reaches(const sql::ExprPtr& value) const {
    if (sql::is_call(*value, "count")) return false;
    bool is_reached = (value->kind == sql::ExprKind::Name && reaches(value->path.back())) ||
                      (value->kind == sql::ExprKind::Scalar &&
                       std::ranges::any_of(value->query->items, [&](const sql::ExprPtr& item) {
                         return reaches(item);
                       }));
    sql::for_each_child(
        *value, [&](const sql::ExprPtr& child) { is_reached = is_reached || reaches(child); });
    return is_reached;
  }

  sql::QueryPtr query(const sql::QueryPtr& node) override {
    for (const auto& item : node->items) {
      if (!item->alias.empty() && !reaches(item->alias) && reaches(item))
        names_.push_back(item->alias);
    }
    return Rewriter::query(node);
  }

 private:
  Strings names_;
};

bool is_at(const Flow& flow, const sql::Query& query, size_t position, size_t width) {
  if (query.kind != sql::QueryKind::Select)
    return is_at(flow, *query.left, position, width) || is_at(flow, *query.right, position, width);
  return query.items.size() == width && flow.reaches(query.items[position]);
}

}  // namespace

Findings check_exposure(storage::Transaction& transaction, const Object& table,
                        const catalog::Definition& query) try {
  const storage::CatalogPtr catalog(storage::CatalogPtr(), &transaction.catalog());
  const access::Rights definer(catalog, access::Actor::of(query));
  if (!table.dynamic().contract.empty() || table.dynamic().mode == catalog::RefreshMode::Custom)
    return {};
  Findings findings;
  const std::string name = catalog->display_name(table.id);
  for (const ObjectId id :
       query::dependencies_of(*catalog, {.kind = Kind::View, .definition = query}).tables) {
    const access::Protection source = access::protection_for_anyone(catalog, catalog->get(id));
    if (source.is_empty() || id == table.id) continue;
    const access::Protection own = access::protection_for_anyone(catalog, table);
    if (!source.filters.empty() && own.filters.empty())
      findings.push_back({"unprotected-rows",
                          fmt::format("{} has no row access policy, but its source {} has", name,
                                      catalog->display_name(id)),
                          "Add one, unless all its readers may know of every row."});
    const sql::QueryPtr rows =
        query::prepare(transaction, sql::parse_query({query.text}, query.dialect),
                       query::Environment::of(query))
            .query;
    const std::vector<catalog::Column> columns = table.visible_columns();
    const Strings stored_masked =
        definer.is_bound_by_policies()
            ? Strings()
            : access::protection_of(definer, catalog->get(id)).masked_columns();
    for (const auto& masked : source.masked_columns()) {
      const Flow flow(masked, rows);
      for (size_t i = 0; i < columns.size() && !find_name(stored_masked, masked); ++i) {
        if ((flow.reaches(columns[i].name) || is_at(flow, *rows, i, columns.size())) &&
            !find_name(own.masked_columns(), columns[i].name))
          findings.push_back(
              {"unprotected-column",
               fmt::format("the masked column {}.{} flows into {}.{}, which has no masking policy",
                           catalog->display_name(id), masked, name, columns[i].name),
               "Give that column a masking policy or a tag, or leave it out."});
      }
    }
  }
  return findings;
} catch (const Error& error) {
  return {{"unprotected-column",
           "the policies of what " + table.name + " reads cannot be checked: " + error.message(),
           error.hint()}};
}

}  // namespace ingot::checks
