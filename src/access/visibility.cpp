#include "access/visibility.h"

#include "access/protection.h"

namespace ingot::access {
namespace {

bool counts_rows(const Rights& rights, const Object& table) try {
  return rights.has(table, "SELECT") && protection_of(rights, table).filters.empty();
} catch (const Error&) {
  return false;
}

}  // namespace

catalog::Catalog visible_part(const Rights& rights, catalog::Catalog catalog) {
  if (rights.is_admin()) return catalog;
  for (const auto& [id, object] : std::map(catalog.objects())) {
    if (!rights.sees(*object)) {
      catalog.apply({id, Object{.id = id,
                                .kind = object->kind,
                                .parent = object->parent,
                                .name = "(hidden)",
                                .dropped = Time()}});
      continue;
    }
    if (object->has_rows() && !counts_rows(rights, *object)) {
      catalog::TableState state = catalog.state(id);
      std::tie(state.inserted, state.deleted) = std::pair(0, 1);
      catalog.apply({id, state});
    }
    // A source's error may quote its rows.
    if (catalog::Progress progress = catalog.progress(id); progress.source &&
                                                           !progress.source->fault.empty() &&
                                                           !rights.acts_for(object->definition)) {
      progress.source->fault = "(withheld)";
      catalog.apply({id, progress});
    }
    if (object->access.is_secure && !rights.owns(*object)) {
      Object bare = *object;
      bare.definition.text = "SELECT NULL /* the text of a secure object is hidden */";
      bare.deployed.deployed_text.clear();
      if (bare.has_rows()) bare.edit_dynamic().statement.clear();
      catalog.apply({id, bare});
    }
  }
  return catalog;
}

bool reads_whole(const Rights& rights, const Object& table) {
  return rights.has(table, "SELECT") && !is_protected(rights, table);
}

}  // namespace ingot::access
