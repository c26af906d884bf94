#include <fmt/format.h>

#include "access/protection.h"
#include "base/ranges.h"
#include "checks/checks.h"
#include "lineage/columns.h"
#include "query/dependencies.h"
#include "sql/build.h"
#include "sql/parse.h"
#include "sql/rewrite.h"

namespace ingot::checks {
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
    const Strings stored_masked =
        definer.is_bound_by_policies()
            ? Strings()
            : access::protection_of(definer, catalog->get(id)).masked_columns();
    for (const auto& edge :
         lineage::edges_into(transaction, table, query, lineage::Following::RevealedValues)) {
      const std::string& masked = edge.source.name;
      if (edge.source.object == id && find_name(source.masked_columns(), masked) &&
          !find_name(stored_masked, masked) && !find_name(own.masked_columns(), edge.column))
        findings.push_back(
            {"unprotected-column",
             fmt::format("the masked column {}.{} flows into {}.{}, which has no masking policy",
                         catalog->display_name(id), masked, name, edge.column),
             "Give that column a masking policy or a tag, or leave it out."});
    }
  }
  return findings;
} catch (const Error& error) {
  return {{"unprotected-column",
           "the policies of what " + table.name + " reads cannot be checked: " + error.message(),
           error.hint()}};
}

}  // namespace ingot::checks
