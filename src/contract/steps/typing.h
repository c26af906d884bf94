#pragma once

#include "contract/steps/flow.h"

/// Before validation the model's columns are text. A step's SQL sees them as text, so that it can
/// cleanse them, but compares and sorts them by their declared types: 10 is after 9. SQL that does
/// not bind on text also gets the declared types.
namespace ingot::contract {

/// Rewrites a step's SQL to compare by the declared types. May also cast columns of the flow.
QueryPtr with_declared_types(Flow& flow, const QueryPtr& query);
Exprs with_declared_types(Flow& flow, const Exprs& values);

}  // namespace ingot::contract
