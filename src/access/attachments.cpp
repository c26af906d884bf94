#include <fmt/format.h>

#include "access/editor.h"
#include "access/privileges.h"
#include "access/protection.h"
#include "base/ranges.h"

// The members of Editor for policies and tags.

namespace ingot::access {
namespace {

void require_allowed_value(const Object& tag, const sql::Attachment& written) {
  const auto allowed = tag.settings.find("ALLOWED_VALUES");
  if (allowed != tag.settings.end() && !contains(allowed->second, written.value))
    throw invalid(fmt::format("the tag {} does not allow '{}'", tag.name, written.value),
                  "It allows " + join(allowed->second, ", ") + ".", written.name.offset);
}

void require_fitting_columns(const Object& target, const Object& policy, Strings& arguments,
                             Offset offset) {
  if (!target.has_rows() && target.kind != Kind::View)
    throw invalid("a policy goes on a table, a dynamic table, a view or a tag", {}, offset);
  if (arguments.size() != policy.columns.size())
    throw invalid(
        fmt::format("{} takes {}", policy.name, counted(std::ssize(policy.columns), "column")),
        "Name them with USING (...) or ON (...).", offset);
  for (size_t i = 0; i < arguments.size(); ++i) {
    const catalog::Column& column = target.column({{arguments[i]}, offset});
    if (!fits(policy.columns[i], column))
      throw invalid(fmt::format("{} takes {}, and the column {} is {}", policy.name,
                                policy.columns[i].type.name(), column.name, column.type.name()),
                    "Create a policy for that type.", offset);
    arguments[i] = column.name;
  }
}

}  // namespace

// Owning a table is not enough, or its owner could take its masks off.
void Editor::require_right_to(const Object& target, Kind kind, const ObjectPtr& attached) const {
  const std::string everywhere = replace_all(privilege_to_create(kind), "CREATE", "APPLY");
  if (rights_.has_on_account(everywhere)) return;
  rights_.require(target, "OWNERSHIP");
  attached&& rights_.sees(*attached) ? rights_.require(*attached, "APPLY")
                                     : rights_.require(catalog_.get(catalog::kAccount), everywhere);
}

catalog::Attachment Editor::checked(const Object& target, const sql::Attachment& written,
                                    const Object& attached) const {
  catalog::Attachment result{written.kind,      attached.id,   written.column,
                             written.arguments, written.value, project_};
  if (!written.column.empty())
    result.column = target.column({{written.column}, written.name.offset}).name;
  if (written.kind == Kind::Tag) require_allowed_value(attached, written);
  const auto masks = filtered(attached.access.attachments, [](const catalog::Attachment& other) {
    return other.kind == Kind::MaskingPolicy;
  });
  const auto fits_column = [&](const catalog::Attachment& mask) {
    return catalog_.is_live(mask.object) &&
           fits(catalog_.get(mask.object).columns[0], target.column({{result.column}}));
  };
  if (!result.column.empty() && !masks.empty() && std::ranges::none_of(masks, fits_column))
    warn(fmt::format("no mask of the tag {} takes the type of {}, which stays unmasked",
                     attached.name, result.column),
         written.name.offset);
  if (written.kind == Kind::Tag || target.kind == Kind::Tag) return result;
  if (written.kind == Kind::MaskingPolicy && result.arguments.empty())
    result.arguments = {result.column};
  if (written.kind == Kind::MaskingPolicy && !same_name(result.arguments[0], result.column))
    throw invalid("a masking policy goes on a column, which USING names first", {},
                  written.name.offset);
  require_fitting_columns(target, attached, result.arguments, written.name.offset);
  return result;
}

void Editor::attach(Object& target, const sql::Attachment& written,
                    const catalog::SearchPath& path) const {
  using Verb = sql::Attachment::Verb;
  const ObjectPtr attached =
      written.name.parts.empty() ? nullptr : look_up(written.name, written.kind, path);
  if (!attached && !written.name.parts.empty()) return;
  if (written.verb == Verb::Remove && !written.column.empty()) target.column({{written.column}});
  // A column has one mask and a table one row policy. A tag has one mask for each type.
  const auto is_in_its_place = [&](const catalog::Attachment& other) {
    if (other.kind != written.kind || !same_name(other.column, written.column)) return false;
    if (!attached || other.object == attached->id) return true;
    if (written.kind == Kind::Tag || written.verb == Verb::Remove) return false;
    const ObjectPtr present = catalog_.find(other.object);
    return target.kind != Kind::Tag || written.kind != Kind::MaskingPolicy || !present ||
           fits(present->columns[0], attached->columns[0]);
  };
  for (const auto& other : filtered(target.access.attachments, is_in_its_place)) {
    require_right_to(target, other.kind, catalog_.find(other.object));
    if (written.verb == Verb::Add && other.object != attached->id && catalog_.is_live(other.object))
      throw invalid(
          fmt::format("{} already has a {}", written.column.empty() ? target.name : written.column,
                      to_string(written.kind)),
          "Take that off first, or for a mask add FORCE.", written.name.offset);
  }
  std::erase_if(target.access.attachments, is_in_its_place);
  if (written.verb == Verb::Remove) return;
  require_right_to(target, written.kind, attached);
  // A new policy sees the values that the others hide, so it needs the right to those too.
  if (!rights_.has_on_account("APPLY_MASKING_POLICY APPLY_ROW_ACCESS_POLICY")) {
    for (const auto& other : concatenated(target.access.attachments, tags_of(catalog_, target, "")))
      require_right_to(target, other.kind, catalog_.find(other.object));
    if (!target.access.contract_masks.empty())
      require_right_to(target, Kind::MaskingPolicy, nullptr);
  }
  target.access.attachments.push_back(checked(target, written, *attached));
}

void Editor::attach(ObjectId target, const std::vector<sql::Attachment>& changes,
                    const catalog::SearchPath& path) {
  edit(target, [&](Object& edited) {
    for (const auto& written : changes) attach(edited, written, path);
  });
}

void Editor::apply(const sql::Attach& attach, const catalog::SearchPath& path) {
  if (attach.if_exists && !rights_.find(catalog_, attach.name, attach.kind, path)) return;
  // A misspelt table must not go unprotected with a mere warning.
  const bool is_relation =
      attach.kind == Kind::Table || attach.kind == Kind::DynamicTable || attach.kind == Kind::View;
  const ObjectPtr target = is_relation ? rights_.get(catalog_, attach.name, Kind::Table, path)
                                       : look_up(attach.name, attach.kind, path);
  if (target) this->attach(target->id, attach.changes, path);
}

}  // namespace ingot::access
