#include "access/editor.h"

#include <fmt/format.h>

namespace ingot::access {

void Editor::edit(ObjectId id, const std::function<void(Object&)>& change) {
  Object object = catalog_.get(id);
  change(object);
  catalog_.apply({id, object});
}

void Editor::warn(const std::string& message, Offset offset) const {
  listener_({sql::Diagnostic::Level::Warning, message, offset});
}

// A role or a user is named to be granted something, which needs no privilege on it.
ObjectPtr Editor::look_up(const sql::Name& name, Kind kind, const catalog::SearchPath& path) const {
  const bool exists = catalog_.find(name, kind, path) != nullptr;
  // Once there are other users, a missing policy or tag is an error: ignoring a misspelt name would
  // leave the data unprotected.
  const bool is_needed =
      (sql::is_policy(kind) || kind == Kind::Tag) && catalog_.live(Kind::User).size() > 1;
  if (!exists && rights_.actor().is_owner() && !is_needed) {
    warn(fmt::format("{} {} does not exist, so what names it has no effect and is not enforced",
                     to_string(kind), name.text()),
         name.offset);
    return nullptr;
  }
  // As in Snowflake and Postgres, TABLE may name any relation, and VIEW a dynamic table.
  const Kind like = kind == Kind::View || kind == Kind::DynamicTable ? Kind::Table : kind;
  return exists && sql::is_principal(kind) ? catalog_.get(name, kind, path)
                                           : rights_.get(catalog_, name, like, path);
}

void Editor::forget_project(const std::set<ObjectId>& ids) {
  for (const auto& [id, object] : before_.objects()) {
    if (object->access.grants.empty() && object->access.attachments.empty()) continue;
    const bool is_among = ids.contains(id) || ids.contains(object->parent);
    edit(id, [&](Object& edited) {
      std::erase_if(edited.access.grants, [&](const catalog::Grant& grant) {
        return grant.project == project_ && (is_among || ids.contains(grant.grantee));
      });
      std::erase_if(edited.access.attachments, [&](const catalog::Attachment& attachment) {
        return attachment.project == project_ && (is_among || ids.contains(attachment.object));
      });
    });
  }
}

int64_t Editor::inherit_from(ObjectId principal) {
  int64_t count = 0;
  for (const auto& [id, object] : before_.objects()) {
    if (object->access.owner != principal || id == principal) continue;
    ++count;
    edit(id, [&](Object& edited) {
      edited.access.owner = rights_.creator();
      if (edited.definition.role == principal) edited.definition.role = rights_.creator();
    });
  }
  return count;
}

std::vector<Object> Editor::changed() const {
  std::vector<Object> objects;
  for (const auto& [id, object] : catalog_.objects()) {
    const Object& earlier = before_.get(id);
    if (object.get() == &earlier) continue;
    const bool is_same =
        object->access.owner == earlier.access.owner &&
        object->definition.role == earlier.definition.role &&
        std::ranges::is_permutation(object->access.grants, earlier.access.grants) &&
        std::ranges::is_permutation(object->access.attachments, earlier.access.attachments);
    if (!is_same) objects.push_back(*object);
  }
  return objects;
}

void Editor::save(storage::Transaction& transaction) const {
  for (const Object& object : changed()) {
    transaction.lock(object.id);
    transaction.edit({object.id, object});
  }
}

}  // namespace ingot::access
