#include "duck/vectors/plan_rewrites.h"

#include "duck/vectors/internals.h"

#include <duckdb/main/config.hpp>
#include <duckdb/planner/planner_extension.hpp>
#include <duckdb/planner/subquery/recursive_dependent_join_planner.hpp>

namespace ingot::duck {

void install_plan_rewrites(Connection& connection) {
  require_sound_row_bounds(connection);
  duckdb::PlannerExtension extension;
  extension.post_bind_function = [](duckdb::PlannerExtensionInput& input,
                                    duckdb::BoundStatement& statement) {
    if (!statement.plan) return;
    // A subquery inside another is not part of the plan until this has run.
    duckdb::RecursiveDependentJoinPlanner::Plan(input.binder, statement.plan);
    correlate_by_row(input.binder, *statement.plan);
    cast_in_session_zone(input.context, *statement.plan);
    use_hardware_division(*statement.plan);
  };
  duckdb::PlannerExtension::Register(duckdb::DBConfig::GetConfig(context_of(connection)),
                                     extension);
}

}  // namespace ingot::duck
