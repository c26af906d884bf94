#pragma once

#include "catalog/catalog.h"

namespace ingot::access {

/// The privileges that can be granted on objects of a kind, which is what ALL stands for.
Strings privileges_on(catalog::Kind kind);

/// The privileges that a written one means on a kind, such as USAGE for Postgres's EXECUTE. Empty
/// if Ingot has no use for it.
Strings meanings_of(const std::string& written, catalog::Kind kind);

/// The privilege on a container that creating an object of the kind needs.
std::string privilege_to_create(catalog::Kind kind);

/// A privilege as SQL writes it.
inline std::string spelled(const std::string& privilege) {
  return replace_all(privilege, "_", " ");
}

/// Gives a new object the future grants of its schema, or else those of its database.
void apply_future_grants(const catalog::Catalog& catalog, catalog::Object& object);

}  // namespace ingot::access
