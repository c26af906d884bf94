#include "project/deploys/reservation.h"

#include "base/ranges.h"
#include "project/contracts.h"
#include "project/definitions.h"

namespace ingot::project {
namespace {

using catalog::ObjectId;

bool is_redefined(const catalog::Catalog& catalog, const Step& step) {
  if (step.is_contract()) return !is_up_to_date(catalog, step);
  const catalog::ObjectPtr object =
      step.role == Role::Definition && !step.is_implied ? subject_of(step, catalog) : nullptr;
  return object && object->deployed.signature != signature_of(step.parsed.text, step);
}

struct Affected {
  std::set<ObjectId> redefined;
  /// `redefined`, the objects that read them, and those of a project that has been moved.
  std::set<ObjectId> all;
  /// What the new definitions read, which the current graph may not show.
  std::set<ObjectId> read;
};

Affected affected_by(const Steps& steps, const std::set<std::string>& rebuilds,
                     const catalog::Catalog& catalog) {
  Affected affected;
  std::vector<bool> is_reached(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    const Step& step = steps[i];
    if (step.subject.parts.empty()) continue;
    const bool changes =
        rebuilds.contains(key_of(step.subject, step.kind)) || is_redefined(catalog, step);
    const bool is_new = step.role == Role::Definition && !subject_of(step, catalog);
    is_reached[i] = changes || is_new || std::ranges::any_of(step.needs, [&](size_t other) {
                      return is_reached[other];
                    });
    for (const size_t need : is_reached[i] ? step.needs : decltype(step.needs)()) {
      for (const auto& object : objects_of(steps[need], catalog)) affected.read.insert(object->id);
    }
    for (const auto& object : objects_of(step, catalog)) {
      if (changes) affected.redefined.insert(object->id);
      if (is_reached[i] ||
          (!object->definition.folder.empty() && object->definition.folder != step.folder))
        affected.all.insert(object->id);
    }
  }
  return affected;
}

std::vector<ObjectId> tables_to_reserve(const Affected& affected, const refresh::Graph& graph,
                                        Reserve reserve) {
  std::set<ObjectId> tables = affected.all;
  const auto is_listed = [&](ObjectId id) { return tables.contains(id); };
  for (const ObjectId table : graph.order()) {
    if (std::ranges::any_of(graph.sources(table), is_listed)) tables.insert(table);
  }
  if (reserve == Reserve::Written) return filtered(graph.order(), is_listed);
  tables.insert(affected.read.begin(), affected.read.end());
  return graph.with_ancestors(filtered(graph.order(), is_listed));
}

}  // namespace

void with_tables_reserved(session::Session& session, const Steps& steps,
                          const std::set<std::string>& rebuilds, Reserve reserve,
                          const std::function<void()>& apply) {
  session::Instance& instance = session.instance();
  const Affected affected = affected_by(steps, rebuilds, *instance.warehouse.catalog());
  const auto preempt = [&] {
    if (!session.options().is_rehearsal)
      storage::cancel_refreshes(
          instance.warehouse, [&](ObjectId id) { return affected.redefined.contains(id); },
          "a deploy");
  };
  try {
    const auto some = instance.refresher.reserve(
        session.connection(),
        [&](const catalog::Catalog& /*catalog*/, const refresh::Graph& graph) {
          return storage::Lease::Tables{tables_to_reserve(affected, graph, reserve)};
        },
        preempt);
    return apply();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Conflict) throw;
  }
  const auto all = instance.refresher.reserve(
      session.connection(),
      [](const catalog::Catalog& /*catalog*/, const refresh::Graph& graph) {
        return storage::Lease::Tables{graph.order()};
      },
      preempt);
  // A server's pipes and clients are not held back, and may commit while the project is applied.
  constexpr int kMostTries = 10;
  constexpr double kLongestRetryMs = 5000;
  const Stopwatch watch;
  for (int tries = 1;; ++tries) {
    try {
      return apply();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Conflict || tries == kMostTries ||
          watch.milliseconds() > kLongestRetryMs)
        throw;
    }
  }
}

}  // namespace ingot::project
