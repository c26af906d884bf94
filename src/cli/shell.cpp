#include <editline/readline.h>
#include <poll.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <cwchar>
#include <iostream>

#include "base/ranges.h"
#include "cli/messages.h"
#include "cli/runner.h"

namespace ingot::cli {
namespace {

constexpr std::string_view kKeywords =
    "ALL ALTER BEGIN CHANGES COMMIT COPY CREATE DATABASE DELETE DESCRIBE DISTINCT DOWNSTREAM DROP "
    "DYNAMIC EXPLAIN FROM GROUP HAVING "
    "HISTORY INSERT INTERVAL INTO JOIN LEFT LIMIT MERGE ORDER OVERWRITE QUALIFY REFRESH "
    "REFRESH_MODE REPLACE RESTORE RESUME ROLLBACK "
    "SCHEMA SELECT SHOW STREAM SUSPEND TABLE TABLES TARGET_LAG TRUNCATE UNDROP UPDATE USING VALUES "
    "VERIFY VIEW WHERE";
constexpr int kHistoryLength = 1000;

// A global, because the line editor's callbacks take no context argument.
Interpreter* completing_for = nullptr;

Strings completions(const std::string& prefix) {
  const bool is_lower = prefix == lower(prefix);
  std::set<std::string> words{"sys.refresh_history", "sys.dynamic_tables", "sys.lineage",
                              "sys.activity", "sys.indexes"};
  for (const auto& keyword : split(kKeywords, ' '))
    words.insert(is_lower ? lower(keyword) : keyword);
  for (const auto& name : completing_for->names()) words.insert(name);
  return filtered(Strings(words.begin(), words.end()),
                  [&](const std::string& word) { return lower(word).starts_with(lower(prefix)); });
}

char* next_completion(const char* prefix, int index) {
  const Strings matches = completions(prefix);
  return index < std::ssize(matches) ? strdup(matches[index].c_str()) : nullptr;
}

// Ctrl-C ends the line, whenever it arrives, and the caller then throws the line away.
int read_key(FILE* /*stream*/) {
  std::mbstate_t state{};
  while (!is_interrupted()) {
    pollfd input{STDIN_FILENO, POLLIN};
    if (poll(&input, 1, 100) <= 0) continue;
    char byte = 0;
    wchar_t key = 0;
    if (read(STDIN_FILENO, &byte, 1) <= 0) return EOF;
    // A Ctrl-D that is typed before the terminal leaves line mode arrives as a zero.
    if (byte == 0) return '\x04';
    const size_t length = std::mbrtowc(&key, &byte, 1, &state);
    if (length <= 1) return key;
    if (length == static_cast<size_t>(-1)) state = {};
  }
  return '\n';
}

std::optional<std::string> read_line(const char* prompt) {
  const std::unique_ptr<char, void (*)(void*)> line(readline(prompt), std::free);
  return line ? std::optional<std::string>(line.get()) : std::nullopt;
}

std::string history_file() {
  const char* home = std::getenv("HOME");
  return home ? std::string(home) + "/.ingot_history" : "";
}

}  // namespace

void run_shell(Interpreter& interpreter, const std::string& warehouse) {
  completing_for = &interpreter;
  rl_getc_function = read_key;
  rl_catch_signals = 0;
  rl_completion_entry_function = next_completion;
  rl_basic_word_break_characters = " \t\n(),;=<>+*/'\"";
  using_history();
  stifle_history(kHistoryLength);
  read_history(history_file().c_str());
  std::cerr << "Ingot, on " << warehouse
            << ". End a statement with ;  Tab completes, Ctrl-D leaves.\n";

  Interpreter::InputState input_state;
  Strings entry;
  while (true) {
    const auto line = read_line(!entry.empty()               ? "   ...> "
                                : input_state.in_transaction ? "ingot*> "
                                                             : "ingot> ");
    const bool abandoned = take_interrupt();
    if (!line) std::cerr << '\n';
    if (!abandoned &&
        (!line || (entry.empty() && is_one_of(trim(*line), "exit quit exit; quit; \\q .quit"))))
      return;
    if (!abandoned && line) {
      input_state =
          interpreter.feed(entry.emplace_back(*line) + "\n", "<input>", Interpreter::Piece::Part);
      if (input_state.is_unfinished) continue;
      if (const std::string text = join(entry, "\n"); !trim(text).empty() && !may_hold_secret(text))
        add_history(text.c_str());
      write_history(history_file().c_str());
    }
    interpreter.discard();
    entry.clear();
  }
}

}  // namespace ingot::cli
