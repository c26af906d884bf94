#pragma once

#include "project/step.h"

namespace ingot::project {

/// `Written` are the dynamic tables that a project redefines, and all downstream of them. That is
/// enough to apply definitions. Computing rows also needs all that those read.
enum class Reserve { Written, WrittenAndRead };

/// Runs `apply`, which applies `steps` in one transaction, with the scheduler kept from the tables
/// that `reserve` says. Unless the session only rehearses, running refreshes of the redefined ones
/// are cancelled. If `apply` still meets a refresh, it runs again with every table reserved.
void with_tables_reserved(session::Session& session, const Steps& steps,
                          const std::set<std::string>& rebuilds, Reserve reserve,
                          const std::function<void()>& apply);

}  // namespace ingot::project
