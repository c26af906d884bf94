#include "files/formats/xml_parser.h"

// Expat's header declares its limits on entity expansion only if XML_DTD is defined.
#define XML_DTD
#include <expat.h>

#include <memory>

#include "base/limits.h"
#include "files/formats/format.h"

namespace ingot::files {
namespace {

class ExpatParser {
 public:
  explicit ExpatParser(XmlHandler& handler) : handler_(handler) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), on_start, on_end);
    XML_SetCharacterDataHandler(parser_.get(), on_text);
    XML_SetSkippedEntityHandler(parser_.get(), on_skipped_entity);
    XML_SetExternalEntityRefHandler(
        parser_.get(), [](XML_Parser, const char*, const char*, const char*, const char*) -> int {
          return XML_STATUS_ERROR;
        });
    XML_SetBillionLaughsAttackProtectionMaximumAmplification(parser_.get(), limits::kEntityGrowth);
  }

  void parse(std::string_view text) {
    constexpr size_t kChunk = 16 * limits::kMebibyte;
    do {
      const std::string_view chunk = text.substr(0, kChunk);
      text.remove_prefix(chunk.size());
      const XML_Status status = XML_Parse(parser_.get(), chunk.data(),
                                          static_cast<int>(chunk.size()), text.empty() ? 1 : 0);
      if (failure_) std::rethrow_exception(failure_);
      if (status != XML_STATUS_OK) throw error_for(XML_GetErrorCode(parser_.get()));
    } while (!text.empty());
  }

 private:
  int64_t line() const { return static_cast<int64_t>(XML_GetCurrentLineNumber(parser_.get())); }

  Error error_for(XML_Error code) const {
    if (code == XML_ERROR_EXTERNAL_ENTITY_HANDLING)
      return bad_file(
          fmt::format("line {}: an entity is in another file, which is not read", line()),
          "Write its text in its place.");
    if (code == XML_ERROR_AMPLIFICATION_LIMIT_BREACH)
      return bad_file(fmt::format("line {}: its entities expand to over {} times its size", line(),
                                  limits::kEntityGrowth),
                      "Save it without entities.");
    return bad_file(
        fmt::format("line {}, column {}: it is not XML: {}", line(),
                    XML_GetCurrentColumnNumber(parser_.get()) + 1, XML_ErrorString(code)),
        "Correct it there, or copy it again if it is cut short.");
  }

  // An exception must not pass through Expat's frames.
  template <typename Work>
  static void guarded(void* self, Work work) {
    auto& parser = *static_cast<ExpatParser*>(self);
    try {
      if (!parser.failure_) work(parser);
    } catch (...) {
      parser.failure_ = std::current_exception();
      XML_StopParser(parser.parser_.get(), XML_FALSE);
    }
  }

  static void on_start(void* self, const char* tag, const char** attributes) {
    guarded(self, [&](ExpatParser& parser) {
      XmlElement element{tag, parser.line()};
      if (++parser.depth_ > limits::kXmlNesting)
        throw bad_file(limits::exceeded(fmt::format("line {}: it", element.line),
                                        limits::kXmlNesting, "level"));
      for (; *attributes; attributes += 2)
        element.attributes.emplace_back(attributes[0], attributes[1]);
      parser.handler_.start(std::move(element));
    });
  }

  static void on_end(void* self, const char* /*tag*/) {
    guarded(self, [](ExpatParser& parser) {
      --parser.depth_;
      parser.handler_.end();
    });
  }

  static void on_text(void* self, const char* text, int length) {
    guarded(self, [&](ExpatParser& parser) {
      parser.handler_.text({text, static_cast<size_t>(length)});
    });
  }

  static void on_skipped_entity(void* self, const char* /*name*/, int is_parameter) {
    guarded(self, [&](const ExpatParser& parser) {
      if (is_parameter == 0) throw parser.error_for(XML_ERROR_EXTERNAL_ENTITY_HANDLING);
    });
  }

  XmlHandler& handler_;
  std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_{XML_ParserCreate("UTF-8"),
                                                                  XML_ParserFree};
  size_t depth_ = 0;
  std::exception_ptr failure_;
};

}  // namespace

void parse_xml(std::string_view utf8, XmlHandler& handler) { ExpatParser(handler).parse(utf8); }

}  // namespace ingot::files
