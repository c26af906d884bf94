#include <filesystem>
#include <list>

#include "base/ranges.h"
#include "bindings/bindings.h"
#include "duck/arrow.h"
#include "session/session.h"
#include "session/sources/subscription.h"
#include "sql/script.h"
#include "sql/token.h"

namespace ingot::python {
namespace {

// A file lock belongs to the process, so all connections to one file share one Instance.
std::shared_ptr<session::Instance> instance_for(const storage::WarehouseOptions& options) {
  static auto& open = *new std::map<std::filesystem::path, std::weak_ptr<session::Instance>>();
  if (options.path == ":memory:") return std::make_shared<session::Instance>(options);
  std::weak_ptr<session::Instance>& known =
      open[std::filesystem::weakly_canonical(std::filesystem::absolute(options.path))];
  std::shared_ptr<session::Instance> instance = known.lock();
  if (!instance) known = instance = std::make_shared<session::Instance>(options);
  return instance;
}

/// A statement's rows, until pyarrow has taken them.
struct ArrowRows {
  ArrowRows() = default;
  ArrowRows(const ArrowRows&) = delete;
  ArrowRows& operator=(const ArrowRows&) = delete;
  ~ArrowRows() {
    if (schema.release) schema.release(&schema);
    for (auto& batch : batches) {
      if (batch.release) batch.release(&batch);
    }
  }

  void fill(session::Rows& rows) {
    duck::export_schema(rows.values, rows.fields, schema);
    for (ArrowArray batch{}; duck::export_batch(rows.values, batch);) batches.push_back(batch);
    types = mapped(rows.fields, [](const Field& field) { return field.type.name(); });
  }

  py::object take_table() {
    const py::module_ arrow = py::module_::import("pyarrow");
    const py::object imported =
        arrow.attr("Schema").attr("_import_from_c")(reinterpret_cast<uintptr_t>(&schema));
    py::list parts;
    for (auto& batch : batches)
      parts.append(arrow.attr("RecordBatch")
                       .attr("_import_from_c")(reinterpret_cast<uintptr_t>(&batch), imported));
    return arrow.attr("Table").attr("from_batches")(parts, imported);
  }

  ArrowSchema schema{};
  std::list<ArrowArray> batches;
  Strings types;
};

class PythonSubscription {
 public:
  PythonSubscription(std::shared_ptr<session::Instance> instance, const session::State& from,
                     const std::string& statement)
      : instance_(std::move(instance)),
        session_(*instance_, {.dialect = from.chosen_dialect,
                              .actor = from.actor,
                              .subscribes = true,
                              .keeps_types = true}) {
    session::State& state = session_.state();
    std::tie(state.schema, state.time_zone, state.key) =
        std::tie(from.schema, from.time_zone, from.key);
    run_interruptibly(session_.activity(), [&] {
      if (const auto rows = session_.execute(statement)) subscription_ = rows->subscription;
    });
    if (!subscription_) throw invalid("this is not a SUBSCRIBE");
  }

  /// A table and its types, or None if nothing has changed within `seconds`.
  py::object next(double seconds) {
    std::unique_ptr<ArrowRows> batch;
    run_interruptibly(session_.activity(), [&] {
      auto rows = subscription_->next(
          std::chrono::duration_cast<Duration>(std::chrono::duration<double>(seconds)));
      if (rows) (batch = std::make_unique<ArrowRows>())->fill(*rows);
    });
    return batch ? py::object(py::make_tuple(batch->take_table(), batch->types)) : py::none();
  }

 private:
  std::shared_ptr<session::Instance> instance_;
  session::Session session_;
  std::shared_ptr<session::Subscription> subscription_;
};

class PythonSession {
 public:
  PythonSession(const std::string& path, const std::optional<std::string>& dialect, int threads,
                const std::string& memory_limit, const std::string& engine,
                const std::map<std::string, std::string>& spark_settings,
                const LiveSpark& live_spark)
      : instance_(instance_for({.path = path,
                                .threads = threads,
                                .memory_limit = memory_limit,
                                .engine = engine::engine_named(engine),
                                .spark_settings = spark_settings,
                                .live_spark = live_spark})),
        session_(
            *instance_,
            {.dialect = dialect ? std::optional(sql::dialect_named(*dialect)) : std::nullopt,
             .listener =
                 [this](const sql::Diagnostic& diagnostic) { diagnostics_.push_back(diagnostic); },
             .keeps_types = true}) {}

  py::tuple execute(const std::string& script) {
    std::unique_ptr<ArrowRows> rows;
    run_interruptibly(session_.activity(), [&] {
      sql::Script statements;
      statements.append(script);
      statements.close();
      while (const auto statement = statements.next(session_.state().dialect()))
        rows = run(statement->text);
    });
    return py::make_tuple(rows ? rows->take_table() : py::none(), rows ? rows->types : Strings(),
                          session_.state().rows_affected);
  }

  /// Another session on the same warehouse, with the same schema and role, for one SUBSCRIBE.
  std::unique_ptr<PythonSubscription> subscribe(const std::string& statement) {
    return std::make_unique<PythonSubscription>(instance_, session_.state(), statement);
  }

  std::vector<std::pair<bool, std::string>> take_diagnostics() {
    return mapped(std::exchange(diagnostics_, {}), [](const sql::Diagnostic& diagnostic) {
      return std::pair(diagnostic.level == sql::Diagnostic::Level::Warning,
                       std::string(trim(diagnostic.message + ". " + diagnostic.remedy)));
    });
  }

  Strings split_statements(const std::string& script) const {
    sql::Script statements;
    statements.append(script);
    statements.close();
    Strings texts;
    while (const auto statement = statements.next(session_.state().dialect()))
      texts.push_back(statement->text);
    return texts;
  }

  Strings split_at_parameters(const std::string& text) const {
    Strings parts;
    size_t copied = 0;
    for (const auto& token : sql::tokenize(text, session_.state().dialect())) {
      if (token.kind != sql::TokenKind::Symbol || text[token.begin] != '?') continue;
      parts.push_back(text.substr(copied, token.begin - copied));
      copied = token.begin + 1;
    }
    return concatenated(parts, {text.substr(copied)});
  }

  bool in_transaction() const { return session_.in_transaction(); }

 private:
  std::unique_ptr<ArrowRows> run(const std::string& statement) {
    session_.activity().throw_if_cancelled();
    session_.state().rows_affected = -1;
    std::optional<session::Rows> rows = session_.execute(statement);
    if (!rows) return nullptr;
    auto exported = std::make_unique<ArrowRows>();
    exported->fill(*rows);
    return exported;
  }

  std::shared_ptr<session::Instance> instance_;
  std::vector<sql::Diagnostic> diagnostics_;
  session::Session session_;
};

}  // namespace

void bind_sessions(py::module_& module) {
  py::class_<PythonSubscription>(module, "Subscription").def("next", &PythonSubscription::next);
  py::class_<PythonSession>(module, "Session")
      .def(py::init<const std::string&, const std::optional<std::string>&, int, const std::string&,
                    const std::string&, const std::map<std::string, std::string>&,
                    const LiveSpark&>())
      .def("execute", &PythonSession::execute)
      .def("subscribe", &PythonSession::subscribe)
      .def("take_remarks", &PythonSession::take_diagnostics)
      .def("split_statements", &PythonSession::split_statements)
      .def("split_at_parameters", &PythonSession::split_at_parameters)
      .def("in_transaction", &PythonSession::in_transaction);
}

}  // namespace ingot::python
