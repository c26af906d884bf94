#include "base/ranges.h"
#include "sql/statements/parser.h"

namespace ingot::sql {

// KEY = value, KEY = (a, b), or a group of options in parentheses.
bool StatementParser::file_option(FileOptions& options) {
  if (governance_option() || singdata_file_option(options)) return true;
  if (in_.peek().kind != TokenKind::Word || !in_.peek(1).is("= =>")) return false;
  FileOption option{.offset = in_.offset()};
  option.key = upper(in_.next().text);
  in_.next();
  if (is_one_of(option.key, "CREDENTIALS ENCRYPTION DIRECTORY STORAGE_INTEGRATION")) {
    in_.sees("(") ? static_cast<void>(in_.parenthesized()) : static_cast<void>(in_.name());
    if (option.key == "CREDENTIALS")
      throw invalid("credentials are not taken from SQL, where they would be stored", kCredentials,
                    option.offset);
    diagnostic(Diagnostic::Level::Notice, option.key + " has no effect");
    return true;
  }
  if (is_one_of(option.key, "FILE_FORMAT COPY_OPTIONS") && in_.accept("(")) {
    append(options, file_options());
    in_.expect(")");
    return true;
  }
  if (is_one_of(option.key, "FILE_FORMAT FORMAT_NAME")) {
    option.key = "FORMAT_NAME";
    option.values =
        in_.peek().kind == TokenKind::String ? split(in_.string(), '.') : in_.name().parts;
  } else {
    option.values = in_.sees("(") ? value_list() : Strings{in_.value()};
  }
  options.push_back(std::move(option));
  return true;
}

bool StatementParser::singdata_file_option(FileOptions& options) {
  const Offset offset = in_.offset();
  if (in_.accept("USING CONNECTION")) {
    in_.name();
    diagnostic(Diagnostic::Level::Notice,
               std::string("a connection has no effect. ") + kCredentials);
  } else if (in_.accept("USING")) {
    options.push_back({"TYPE", {in_.value()}, offset});
  } else if (in_.accept("OPTIONS (")) {
    do {
      FileOption& option = options.emplace_back(FileOption{.offset = in_.offset()});
      option.key = upper(in_.value());
      in_.expect("=");
      option.values = {in_.value()};
    } while (in_.accept(","));
    in_.expect(")");
  } else if (in_.sees("FILES (")) {
    in_.next();
    options.push_back({"FILES", value_list(), offset});
  } else if (in_.sees("SUBDIRECTORY|REGEXP|LOCATION|FILE|COMMENT") &&
             in_.peek(1).kind == TokenKind::String) {
    const std::string key = upper(in_.next().text);
    options.push_back({key == "LOCATION" ? "URL" : key, {in_.string()}, offset});
  } else {
    return false;
  }
  return true;
}

FileOptions StatementParser::file_options() {
  FileOptions options;
  while (file_option(options) || in_.accept(",")) {
  }
  return options;
}

Strings StatementParser::value_list() {
  Strings values;
  in_.expect("(");
  while (!in_.accept(")")) {
    if (!values.empty()) in_.expect(",");
    values.push_back(in_.value());
    if (in_.sees("="))
      throw unsupported(
          "an option that maps names to values, such as INCLUDE_METADATA, is not supported",
          "Select METADATA$FILENAME and the like in the COPY's query.", in_.offset());
  }
  return values;
}

// What follows the @: a name, ~ or %table, and then a path that ends at the first blank.
void StatementParser::stage_reference(FileSource& source) {
  source.form = FileSource::Form::Stage;
  source.area = in_.accept("~")   ? FileSource::Area::User
                : in_.accept("%") ? FileSource::Area::Table
                                  : FileSource::Area::Named;
  if (source.area != FileSource::Area::User) source.volume = in_.name();
  while (!in_.at_end() && in_.peek().begin == in_.previous().end && !in_.sees(",|(|)|;"))
    source.path += in_.raw(in_.next());
}

FileSource StatementParser::file_source() {
  FileSource source{.offset = in_.offset()};
  if (in_.peek().kind == TokenKind::String) {
    source.path = in_.string();
    if (!source.path.starts_with('@')) return source;
    const size_t slash = std::min(source.path.find('/'), source.path.size());
    StatementParser inside({source.path.substr(1, slash - 1)}, in_.dialect());
    source.path.erase(0, slash);
    inside.stage_reference(source);
    source.volume.offset = source.offset;
  } else if (in_.accept("@")) {
    stage_reference(source);
  } else {
    source.form = FileSource::Form::Volume;
    source.area = in_.accept("USER")    ? FileSource::Area::User
                  : in_.accept("TABLE") ? FileSource::Area::Table
                                        : FileSource::Area::Named;
    if (!in_.accept("VOLUME")) throw in_.expected("a path in single quotes, @stage or VOLUME");
    in_.accept("DIRECTORY");
    if (source.area != FileSource::Area::User) source.volume = in_.name();
    Create columns;
    if (in_.sees("(")) column_list(columns);
    source.columns = columns.columns;
  }
  return source;
}

bool StatementParser::sees_volume() const {
  const bool is_named = in_.sees("VOLUME") && in_.peek(1).is_name() &&
                        in_.peek(2).is("USING ( .") && !in_.peek(1).is("WHERE JOIN AS ON");
  return in_.previous().is("FROM") && (is_named || in_.sees("@") || in_.sees("USER|TABLE VOLUME"));
}

// Replaces the file source with the name kFiles, padded so that the rest keeps its offsets.
FileQuery StatementParser::select_over_files() {
  const size_t start = in_.position();
  const size_t first = in_.peek().begin;
  for (int depth = 0; !sees_volume(); in_.next()) {
    if (depth == 0 && in_.previous().is("FROM") && in_.peek().kind == TokenKind::String) break;
    if (in_.at_end()) throw in_.expected("FROM with a path, @stage or VOLUME");
    depth += in_.sees("(") ? 1 : in_.sees(")") ? -1 : 0;
  }
  const size_t begin = in_.peek().begin;
  FileQuery query{file_source()};
  const bool is_grouped = query.source.form != FileSource::Form::Volume && in_.accept("(");
  if (is_grouped || query.source.form == FileSource::Form::Volume) query.options = file_options();
  if (is_grouped) in_.expect(")");
  const size_t length = in_.previous().end - begin;
  rest();
  query.select = in_.since(start);
  std::string name = kFiles;
  name.resize(std::max(length, name.size()), ' ');
  query.select.text.replace(begin - first, length, name);
  return query;
}

Unload StatementParser::unload() {
  Unload result{{file_source(), {}, file_options()}};
  in_.expect("FROM");
  if (in_.sees("(")) {
    result.query = in_.parenthesized();
  } else {
    if (in_.peek(1).is_name() && !in_.peek(2).is("= BY")) in_.accept("TABLE");
    const size_t start = in_.position();
    in_.name();
    result.query = prefixed("SELECT * FROM ", in_.since(start));
  }
  append(result.target.options, file_options());
  if (in_.accept("PARTITION BY")) {
    result.partition_by = in_.required(
        "a value",
        {"FILE_FORMAT|HEADER|OVERWRITE|SINGLE|MAX_FILE_SIZE|INCLUDE_QUERY_ID|DETAILED_OUTPUT",
         ";"});
    append(result.target.options, file_options());
  }
  if (in_.accept("HEADER")) result.target.options.push_back({"HEADER", {"TRUE"}});
  return result;
}

StatementParser::Action StatementParser::copy_into() {
  CopyInto copy{.overwrite = in_.next().is("OVERWRITE")};
  if (in_.sees("@") || in_.peek().kind == TokenKind::String || in_.sees("USER|TABLE VOLUME") ||
      (in_.sees("VOLUME") && !in_.peek(1).is("FROM ( .")))
    return unload();
  copy.table = in_.name();
  for (const auto& column : in_.sees("(") ? in_.identifier_list() : Strings())
    copy.columns.push_back({{column}, copy.table.offset});
  if (in_.sees("PARTITION"))
    throw unsupported("COPY has no PARTITION clause",
                      "Give the column its value in a SELECT over the files.", in_.offset());
  if (auto source = copy_from_live_source(copy)) return *source;
  if (!in_.accept("FROM")) {
    copy.files.source = {FileSource::Form::Stage, FileSource::Area::Table, copy.table};
  } else if (in_.sees("(")) {
    copy.files = StatementParser(in_.parenthesized(), in_.dialect()).select_over_files();
  } else {
    copy.files.source = file_source();
  }
  append(copy.files.options, file_options());
  return copy;
}

StatementParser::Action StatementParser::select() {
  const size_t start = in_.position();
  while (!in_.at_end() && !sees_volume()) in_.next();
  const bool reads_volume = !in_.at_end() && is_warehouse(in_.dialect());
  in_.rewind(start);
  return reads_volume ? Action(select_over_files()) : Select{rest()};
}

PutFiles StatementParser::put() {
  PutFiles result{in_.string()};
  if (result.path.starts_with("file://")) result.path.erase(0, 7);
  in_.accept("TO");
  result.target = {file_source(), {}, file_options()};
  return result;
}

PutFiles StatementParser::get() {
  const FileQuery files{file_source(), {}, file_options()};
  in_.accept("TO");
  const std::string path = in_.string();
  return {path.substr(path.starts_with("file://") ? 7 : 0), files, true};
}

void StatementParser::pipe_body(Create& create) {
  create.options = options();
  in_.expect("AS");
  create.body = in_.sees("(") ? in_.parenthesized() : rest();
  const Statement body = parse_statement(create.body, in_.dialect());
  if (!std::holds_alternative<CopyInto>(body.action) &&
      !std::holds_alternative<LiveSource>(body.action))
    throw syntax_error("a pipe runs a COPY INTO a table, or a REPLICATE", create.body.offset);
  append(diagnostics_, body.diagnostics);
}

RunPipe StatementParser::pipe_action(Name pipe) {
  const Token& verb = in_.next();
  RunPipe run{std::move(pipe)};
  if (verb.is("REFRESH")) {
    if (in_.accept("PREFIX =")) run.prefix = in_.string();
    return run;
  }
  run.task = verb.is("RETRACT") ? RunPipe::Task::Retract : RunPipe::Task::Reload;
  in_.expect("FILES");
  in_.accept("=");
  run.files = value_list();
  if (run.files.empty()) throw syntax_error("FILES names no file", in_.offset_of(in_.previous()));
  return run;
}

}  // namespace ingot::sql
