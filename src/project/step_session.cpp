#include "project/step_session.h"

#include <utility>

#include "project/definitions.h"
#include "session/dml/pipes.h"

namespace ingot::project {

StepSession::StepSession(session::Instance& instance, const session::SessionOptions& options,
                         Reporter reporter)
    : reporter_(std::move(reporter)),
      variables_(options.variables),
      session_(instance,
               {.dialect = options.dialect,
                .listener = [this](const sql::Diagnostic& diagnostic) { say(diagnostic); },
                .is_rehearsal = options.is_rehearsal,
                .only_defines = true,
                .project = "env " + (variables_.contains("env") ? variables_.at("env") : "") +
                           (options.database.empty() ? "" : " in " + lower(options.database)),
                .database = options.database}) {}

void StepSession::say(const sql::Diagnostic& diagnostic) const {
  const bool has_place = step_ && diagnostic.level == sql::Diagnostic::Level::Warning &&
                         (diagnostic.offset != kNoOffset || !diagnostic.code.empty());
  if (reporter_)
    reporter_(diagnostic,
              has_place ? std::optional(step_->place(diagnostic.offset)) : std::nullopt);
}

void StepSession::within(const Step& step, const std::function<void()>& work) {
  const Step* outer = std::exchange(step_, &step);
  const std::shared_ptr<void> leave(nullptr, [&](void* /*nothing*/) { step_ = outer; });
  try {
    step.enter(session_, session_.transaction() ? session_.transaction()->catalog()
                                                : *session_.instance().warehouse.catalog());
    work();
  } catch (const Faults&) {
    throw;
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Cancelled) throw;
    if (error.kind() == ErrorKind::Conflict) throw Faults(error, step.place(error.offset()));
    throw Faults({placed(error, step.place(error.offset()))});
  }
}

ingest::Job StepSession::job_of(const Step& step, const catalog::Catalog& catalog) {
  const session::State& state = session_.state();
  // A COPY in a project is a pipe without a name of its own.
  const catalog::Object unnamed{.name = "COPY"};
  const catalog::ObjectPtr pipe = step.role == Role::Load ? nullptr : subject_of(step, catalog);
  session_.connection().use_time_zone(state.time_zone);
  return session::with_listener(
      {session_.connection(),
       catalog,
       step.copy().value_or(sql::CopyInto()),
       {.dialect = step.parsed.dialect, .schema = state.schema, .folder = state.folder},
       pipe ? pipe.get() : &unnamed},
      [this](const sql::Diagnostic& diagnostic) { say(diagnostic); });
}

}  // namespace ingot::project
