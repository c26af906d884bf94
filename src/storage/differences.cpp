#include "storage/differences.h"

#include "base/ranges.h"

namespace ingot::storage {
namespace {

// The table's forks, and then the table itself as a fork without limits. Versions and column ids
// only rise from one fork to the next.
std::vector<catalog::Fork> ancestry_of(const catalog::Catalog& catalog, ObjectId table) {
  return concatenated(catalog.storage(table).forks, {{table, {.version = INT64_MAX}, INT32_MAX}});
}

Reading reading_of(const TableAt& rows, const plan::Columns& columns) {
  return {plan::Scan{rows.table, rows.stored_columns}, columns};
}

}  // namespace

std::optional<catalog::Fork> common_history(const catalog::Catalog& catalog, ObjectId a,
                                            ObjectId b) {
  const std::vector<catalog::Fork> left = ancestry_of(catalog, a);
  const std::vector<catalog::Fork> right = ancestry_of(catalog, b);
  std::optional<catalog::Fork> common;
  for (size_t i = 0; i < std::min(left.size(), right.size()) && left[i].table == right[i].table;
       ++i) {
    common = left[i].state.version < right[i].state.version ? left[i] : right[i];
    common->last_column_id = std::min(left[i].last_column_id, right[i].last_column_id);
  }
  return common;
}

bool has_changes_since(const catalog::Catalog& catalog, ObjectId table, Version version) {
  return catalog.find(table) && version >= catalog.horizon(table).version &&
         version >= catalog.progress(table).erased_through;
}

// to - from = (to - base) - (from - base)
delta::Change difference(const catalog::Catalog& catalog, const TableAt& from, const TableAt& to,
                         const plan::Columns& columns) {
  const Reading before = reading_of(from, columns);
  const Reading after = reading_of(to, columns);
  const std::optional<catalog::Fork> fork = common_history(catalog, from.table, to.table);
  if (fork && from.stored_columns == to.stored_columns &&
      std::ranges::all_of(to.stored_columns, [&](int id) {
        return id <= fork->last_column_id && catalog.storage(from.table).retyping_of(id) ==
                                                 catalog.storage(to.table).retyping_of(id);
      })) {
    const catalog::TableState base =
        std::ranges::min({fork->state, from.state, to.state}, {}, &catalog::TableState::version);
    if (has_changes_since(catalog, from.table, base.version) &&
        has_changes_since(catalog, to.table, base.version)) {
      const delta::Change undone = changes(catalog, before, base, from.state);
      return delta::sum(
          {changes(catalog, after, base, to.state), undone ? delta::negated(undone) : undone},
          columns);
    }
  }
  return delta::sum({delta::added(rows_at(catalog, after, to.state.version)),
                     delta::removed(rows_at(catalog, before, from.state.version))},
                    columns);
}

}  // namespace ingot::storage
