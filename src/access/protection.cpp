#include "access/protection.h"

#include <fmt/format.h>

#include "base/ranges.h"

namespace ingot::access {
namespace {

using catalog::Attachment;

/// Finds the policies of one relation for one reader, and checks that none bypasses another.
class Collector {
 public:
  Collector(const Rights& reader, const Object& relation) : reader_(reader), relation_(relation) {}

  // An open transaction may know the columns by earlier names, so its own attachments count too.
  Protection run() {
    const Object& latest = reader_.current(relation_);
    for (const Object* version : latest.access == relation_.access
                                     ? std::vector{&latest}
                                     : std::vector{&latest, &relation_}) {
      if (reader_.is_bound_by_policies()) add_policies(*version);
      for (const auto& mask : version->access.contract_masks) add(mask);
    }
    for (const auto& [column, hider] : hiders_) guard(column, hider);
    require_trusted_order();
    return found_;
  }

 private:
  // Whether `policy` may read what the policy `over` hides. Being attached is not enough, as anyone
  // may tag a schema of their own.
  bool is_trusted(const Object& policy, const ObjectPtr& over) const {
    const Rights definer(storage::CatalogPtr(storage::CatalogPtr(), &catalog()),
                         Actor::of(policy.definition));
    return (over && definer.has(*over, "APPLY")) ||
           definer.has_on_account("APPLY_MASKING_POLICY APPLY_ROW_ACCESS_POLICY") ||
           (over && over->id == policy.id);
  }

  Error conflict() const {
    return invalid(
        fmt::format(
            "a policy of {} would read what another hides from its owner, so it cannot be read",
            relation_.name),
        "Take one of them off, or grant APPLY on the other to that owner.");
  }

  void guard(const std::string& column, const ObjectPtr& hider) const {
    for (const AppliedPolicy& applied : concatenated(found_.filters, found_.masks)) {
      if (find_name(applied.arguments, column) && !is_trusted(*applied.policy, hider))
        throw conflict();
    }
  }

  void require_trusted_order() const {
    for (size_t i = 0; i < found_.filters.size(); ++i) {
      for (size_t later = i + 1; later < found_.filters.size(); ++later) {
        if (!is_trusted(*found_.filters[i].policy, found_.filters[later].policy)) throw conflict();
      }
    }
  }

  const catalog::Catalog& catalog() const { return reader_.catalog(); }
  bool is_masked(const std::string& column) const {
    return find_name(found_.masked_columns(), column).has_value();
  }

  ObjectPtr policy_of(const Attachment& attachment) const {
    if (catalog().is_live(attachment.object)) return catalog().find(attachment.object);
    throw invalid(fmt::format("a {} of {} has been dropped with its schema, so it cannot be read",
                              to_string(attachment.kind), relation_.name),
                  "UNDROP the schema, or take the policy off with ALTER TABLE.");
  }

  void add(const ObjectPtr& policy, const Strings& arguments) {
    const bool is_mask = policy->kind == Kind::MaskingPolicy;
    if (is_mask) hiders_.emplace_back(arguments[0], policy);
    if (is_mask && (!relation_.find_column(arguments[0]) || is_masked(arguments[0]))) return;
    for (const auto& column : arguments) {
      if (!relation_.find_column(column))
        throw invalid(fmt::format("a {} of {} needs the column {}, so it cannot be read",
                                  to_string(policy->kind), relation_.name, column),
                      "Add the column, or take the policy off.");
    }
    (is_mask ? found_.masks : found_.filters).push_back({policy, arguments});
  }

  // A tag's policy finds its columns by the names of its parameters.
  void add_tagged(const Object& version, const catalog::Column* column) {
    for (const Attachment& tag : tags_of(catalog(), version, column ? column->name : "")) {
      for (const Attachment& attachment : catalog().get(tag.object).access.attachments) {
        if (attachment.kind != (column ? Kind::MaskingPolicy : Kind::RowAccessPolicy)) continue;
        const ObjectPtr policy = policy_of(attachment);
        Strings arguments = attachment.arguments.empty()
                                ? mapped(policy->columns, std::mem_fn(&catalog::Column::name))
                                : attachment.arguments;
        if (column) arguments[0] = column->name;
        if (!column || fits(policy->columns[0], *column)) add(policy, arguments);
      }
    }
  }

  void add_policies(const Object& version) {
    for (const Attachment& attachment : version.access.attachments) {
      if (attachment.kind != Kind::Tag) add(policy_of(attachment), attachment.arguments);
    }
    add_tagged(version, nullptr);
    for (const auto& column : relation_.visible_columns()) add_tagged(version, &column);
  }

  void add(const catalog::ContractMask& mask) {
    const auto is_member = [&](const std::string& group) {
      return contains(reader_.role_names(), lower(group));
    };
    if (reader_.is_bound_by_policies() ? std::ranges::any_of(mask.groups, is_member)
                                       : !mask.binds_owner)
      return;
    for (const auto& column : relation_.visible_columns()) {
      const bool is_meant = mask.column.empty() ? !find_name(mask.clear_columns, column.name)
                                                : same_name(mask.column, column.name);
      if (is_meant) hiders_.emplace_back(column.name, nullptr);
      if (is_meant && !is_masked(column.name))
        found_.contract_masks.emplace_back(mask).column = column.name;
    }
  }

  const Rights& reader_;
  const Object& relation_;
  Protection found_;
  /// Each masked column with each of its masking policies, including those that an earlier mask
  /// overrides. The policy is null for a contract's mask.
  std::vector<std::pair<std::string, ObjectPtr>> hiders_;
};

}  // namespace

Strings Protection::masked_columns() const {
  return concatenated(mapped(masks, [](const AppliedPolicy& mask) { return mask.arguments[0]; }),
                      mapped(contract_masks, std::mem_fn(&catalog::ContractMask::column)));
}

Protection protection_of(const Rights& reader, const Object& relation) {
  if (!reader.is_bound_by_policies() && relation.access.contract_masks.empty()) return {};
  return Collector(reader, relation).run();
}

Protection protection_for_anyone(const storage::CatalogPtr& catalog, const Object& relation) {
  return protection_of(Rights(catalog, {0, catalog::kPublicRole}), relation);
}

bool is_protected(const Rights& reader, const Object& relation) try {
  return !protection_of(reader, relation).is_empty();
} catch (const Error&) {
  return true;
}

std::vector<Attachment> tags_of(const catalog::Catalog& catalog, const Object& object,
                                const std::string& column) {
  std::vector<Attachment> tags;
  const auto add = [&](const Object& holder, const std::string& of) {
    for (const Attachment& tag : holder.access.attachments) {
      if (tag.kind == Kind::Tag && same_name(tag.column, of) && catalog.find(tag.object))
        tags.push_back(tag);
    }
  };
  if (!column.empty()) add(object, column);
  add(object, "");
  for (ObjectPtr outer = catalog.find(object.parent); outer; outer = catalog.find(outer->parent))
    add(*outer, "");
  return tags;
}

bool fits(const catalog::Column& parameter, const catalog::Column& column) {
  return sql::type_family(parameter.type.name()) == sql::type_family(column.type.name());
}

}  // namespace ingot::access
