#include "project/deploys/seeds.h"

#include "base/ranges.h"
#include "project/definitions.h"

namespace ingot::project {
namespace {

Strings signatures_where(const Steps& steps, const std::function<bool(const Step&)>& is_chosen) {
  Strings signatures;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (is_chosen(steps[i])) signatures.push_back(seed_signature(steps, i));
  }
  return signatures;
}

Strings removed_seeds(const Steps& steps, const Step& step, const catalog::Object& table) {
  const Strings present = signatures_where(steps, [&](const Step& other) {
    return other.role == Role::Seed &&
           key_of(other.subject, Kind::Table) == key_of(step.subject, Kind::Table);
  });
  return filtered(table.deployed.seeds, [&](const std::string& seed) {
    return seed.starts_with("seed ") && !contains(present, seed);
  });
}

// A setting that comes back after an edit must be applied again.
void forget_removed_settings(const Steps& steps, catalog::Object& object) {
  if (object.deployed.seeds.empty()) return;
  const Strings present =
      signatures_where(steps, [](const Step& step) { return step.role == Role::Setting; });
  std::erase_if(object.deployed.seeds, [&](const std::string& seed) {
    return seed.starts_with("setting ") && !contains(present, seed);
  });
}

}  // namespace

std::string seed_signature(const Steps& steps, size_t index) {
  const auto signature = [](const Step& step) {
    return signature_of(step.parsed.text, step.parsed.dialect);
  };
  const Step& step = steps[index];
  const std::string own = signature(step);
  const auto earlier_copies =
      std::ranges::count_if(std::span(steps).first(index), [&](const Step& other) {
        return other.role == Role::Seed && other.subject.parts == step.subject.parts &&
               signature(other) == own;
      });
  return (step.role == Role::Seed ? "seed " : "setting ") + own + " " +
         std::to_string(earlier_copies);
}

void require_unedited_seeds(const catalog::Catalog& catalog, const Steps& steps, const Step& step,
                            const catalog::Object& table) {
  if (removed_seeds(steps, step, table).empty()) return;
  const std::string name = catalog.display_name(table.id);
  throw invalid(
      fmt::format(
          "a statement that has written {} has been changed or removed, and each runs only once",
          name),
      fmt::format(
          "Put it back, and add the change as a further statement; or take the statements "
          "as done, with --seeded {0}. To start again and lose its rows, add --rebuild {0}.",
          name));
}

void forget_removed_seeds(const Steps& steps, const Step& step, catalog::Object& table) {
  for (const std::string& seed : removed_seeds(steps, step, table))
    std::erase(table.deployed.seeds, seed);
}

void record_seed(const Steps& steps, size_t index, catalog::Object& object) {
  if (steps[index].role == Role::Setting) forget_removed_settings(steps, object);
  const std::string signature = seed_signature(steps, index);
  std::erase(object.deployed.seeds, signature);
  object.deployed.seeds.push_back(signature);
}

}  // namespace ingot::project
