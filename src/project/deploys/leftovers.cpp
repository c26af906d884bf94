#include "base/ranges.h"
#include "project/deploys/environments.h"
#include "project/run.h"

namespace ingot::project {

using catalog::ObjectId;
using catalog::ObjectPtr;

std::vector<ObjectPtr> ProjectRun::left_behind(const catalog::Catalog& catalog) const {
  std::set<ObjectPtr> defined;
  for (const auto& step : steps_) {
    for (const auto& object : objects_of(step, catalog)) defined.insert(object);
  }
  return filtered(mapped(catalog.objects(), [](const auto& entry) { return entry.second; }),
                  [&](const ObjectPtr& object) {
                    return catalog.is_live(object->id) && !object->deployed.signature.empty() &&
                           !defined.contains(object);
                  });
}

// A database that the project does not touch is another environment, such as a clone.
bool ProjectRun::is_of_another_database(const catalog::Catalog& catalog,
                                        const catalog::Object& object) const {
  if (object.parent == 0) return false;
  const catalog::Object& database =
      object.kind == Kind::Schema ? catalog.get(object.parent) : catalog.database_of(object.id);
  return std::ranges::none_of(steps_,
                              [&](const Step& step) {
                                return same_name(step.run_database, database.name) &&
                                       !step.is_implied;
                              }) &&
         std::ranges::none_of(steps_, [&](const Step& step) {
           return !step.subject.parts.empty() && same_name(step.subject.parts[0], database.name);
         });
}

void ProjectRun::report_leftovers(const catalog::Catalog& catalog) {
  const auto is_unchanged = [&](const Step& step) {
    const ObjectPtr object =
        step.role == Role::Definition && !step.is_implied && (!step.contract || step.is_contract())
            ? subject_of(step, catalog)
            : nullptr;
    return object && std::ranges::none_of(summary_.actions, [&](const RunAction& run_action) {
             return run_action.name == catalog.display_name(object->id) &&
                    run_action.detail == (step.contract ? "contract" : to_string(step.kind));
           });
  };
  if (const auto count = std::ranges::count_if(steps_, is_unchanged); count > 0)
    summary_.actions.push_back({"apply", counted(count, "definition"), "UNCHANGED"});
  for (const auto& object : left_behind(catalog)) {
    // Under --env, an object with no record of its own may be any environment's.
    const Variables& variables = session_.variables();
    if (is_of_another_database(catalog, *object)) continue;
    if (!is_in_environment(*object, variables).value_or(!variables.contains("env"))) continue;
    const std::string name = catalog.display_name(object->id);
    const bool has_history = has_own_rows(*object) && catalog.state(object->id).rows() > 0;
    summary_.actions.push_back({"apply", name, "NOT_IN_PROJECT", {}, {}, "kept as it is"});
    session_.say(
        {sql::Diagnostic::Level::Notice, name + " is no longer in the project", kNoOffset, "",
         has_history || !object->dynamic().contract.empty()
             ? "It is kept, as it may hold rows that cannot be computed again."
             : "Remove it with DROP " + upper(to_string(object->kind)) + " " + name + "."});
  }
}

}  // namespace ingot::project
