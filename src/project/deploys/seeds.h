#pragma once

#include "project/step.h"

/// Seeds and settings run once. An object stores the signatures of those that have been run on it.
namespace ingot::project {

/// Equal seeds of one table get different signatures.
std::string seed_signature(const Steps& steps, size_t index);
/// Throws if a seed that has written the step's table is no longer in the project, as its edited
/// form would add the rows a second time.
void require_unedited_seeds(const catalog::Catalog& catalog, const Steps& steps, const Step& step,
                            const catalog::Object& table);
void forget_removed_seeds(const Steps& steps, const Step& step, catalog::Object& table);
void record_seed(const Steps& steps, size_t index, catalog::Object& object);

}  // namespace ingot::project
