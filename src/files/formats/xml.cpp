#include "files/formats/xml.h"

#include <ranges>
#include <regex>

#include "base/ranges.h"
#include "files/encoding.h"
#include "files/formats/records.h"
#include "files/formats/xml_values.h"

namespace ingot::files {
namespace {

/// The first pass over a document, which finds where its rows are and which tags repeat.
class Outline final : public XmlHandler {
 public:
  /// What the elements at one depth have in common.
  struct Level {
    size_t count = 0;
    std::set<std::string> tags;
    bool has_attributes = false;
    /// Whether one of them has neither attributes nor children.
    bool has_plain_value = false;
  };

  void start(XmlElement element) override {
    const std::string tag(local_name(element.tag));
    if (!open_.empty() && !open_.back().children.insert(tag).second)
      repeated.insert(child_path(open_.back().tag, tag));
    if (levels.size() == open_.size()) levels.emplace_back();
    Level& level = levels[open_.size()];
    ++level.count;
    level.tags.insert(tag);
    const bool has_attributes = !data_attributes(element).empty();
    level.has_attributes = level.has_attributes || has_attributes;
    if (level.tags.size() > limits::kFileColumns)
      throw bad_file(limits::exceeded("it", limits::kFileColumns, "tag"));
    open_.push_back({tag, has_attributes});
  }
  void text(std::string_view /*part*/) override {}
  void end() override {
    if (open_.back().children.empty() && !open_.back().has_attributes)
      levels[open_.size() - 1].has_plain_value = true;
    open_.pop_back();
  }

  /// The depth of the first elements that form a list. Above them, each level has one element. It
  /// is the only row if it has attributes or plain values of its own.
  size_t depth_of_rows() const {
    for (size_t depth = 1; depth < levels.size(); ++depth) {
      const Level& level = levels[depth];
      const bool is_last = depth + 1 == levels.size();
      const bool has_values = is_last && !level.has_attributes;
      const bool is_in_record = depth > 1 && levels[depth - 1].has_attributes;
      if (level.tags.size() == 1 && is_named_list(depth)) return depth;
      if (has_values && (level.tags.size() > 1 || level.count == 1 || is_in_record))
        return depth - 1;
      if (level.count > level.tags.size())
        return level.tags.size() == 1 || !level.has_plain_value ? depth : throw unclear_rows(depth);
      if (level.count > 1 || is_in_record)
        return repeated.empty() ? depth - 1 : throw unclear_rows(depth);
      if (is_last) return depth;
    }
    return 1;
  }

  std::vector<Level> levels;
  RepeatedTags repeated;

 private:
  struct Open {
    std::string tag;
    bool has_attributes = false;
    std::set<std::string> children;
  };

  bool is_named_list(size_t depth) const {
    return names_list_of(*levels[depth - 1].tags.begin(), *levels[depth].tags.begin());
  }

  Error unclear_rows(size_t depth) const {
    constexpr size_t kShown = 6;
    Strings tags{*levels[depth - 1].tags.begin()};
    for (const std::string& path : repeated | std::views::take(kShown))
      tags.push_back(path.substr(path.find('/') + 1));
    return bad_file(fmt::format("its rows may be <{}>", join(tags, "> or <")),
                    "Say which with ROW_TAG, or the contract's source.options.row_tag.");
  }

  std::vector<Open> open_;
};

/// The second pass, which holds one row's elements at a time.
class RowWriter final : public XmlHandler {
 public:
  RowWriter(const Format& format, const RepeatedTags& repeated, size_t depth_of_rows)
      : format_(format), repeated_(repeated), depth_of_rows_(depth_of_rows) {}

  void start(XmlElement element) override {
    const bool is_row = format_.row_tag.empty()
                            ? depth_ == depth_of_rows_
                            : same_name(local_name(element.tag), local_name(format_.row_tag));
    ++depth_;
    if (!is_row && open_.empty()) return;
    open_.push_back(std::move(element));
    count(sizeof(XmlElement));
  }

  void text(std::string_view part) override {
    if (open_.empty()) return;
    open_.back().texts.back() += part;
    count(part.size());
  }

  void end() override {
    --depth_;
    if (open_.empty()) return;
    XmlElement element = std::move(open_.back());
    open_.pop_back();
    if (open_.empty()) return write(element);
    open_.back().children.push_back(std::move(element));
    open_.back().texts.emplace_back();
  }

  Spool rows;

 private:
  void count(size_t bytes) {
    row_bytes_ += bytes;
    if (row_bytes_ > limits::kLineBytes)
      throw bad_file(
          fmt::format("line {}: <{}> is too large for one row", open_[0].line, open_[0].tag),
          "Name smaller rows with ROW_TAG, or set STRIP_OUTER_ELEMENT = TRUE.");
  }

  void write(const XmlElement& row) {
    rows.write(row.line > line_ ? std::string(static_cast<size_t>(row.line - line_), '\n') : " ");
    rows.write(xml_row(row, format_, repeated_));
    line_ = std::max(line_, row.line);
    row_bytes_ = 0;
  }

  const Format& format_;
  const RepeatedTags& repeated_;
  size_t depth_of_rows_;
  size_t depth_ = 0;
  int64_t line_ = 1;
  size_t row_bytes_ = 0;
  std::vector<XmlElement> open_;
};

// A declaration that can be read as ASCII is wrong to claim a wide encoding, as .NET's often does.
std::string declared_encoding(std::string_view content) {
  static const std::regex declaration(R"(<\?xml[^>]*encoding\s*=\s*["']([^"']+)["'])");
  const std::string start(content.substr(0, 200));
  std::smatch found;
  return std::regex_search(start, found, declaration, std::regex_constants::match_continuous) &&
                 !is_one_of(found.str(1), "UTF-16 UTF-32")
             ? found.str(1)
             : "";
}

Strings notes_on(const Outline& outline, const std::string& row_tag, size_t depth, bool has_rows) {
  const auto tags_at = [&](size_t level) {
    const std::set<std::string>& tags =
        outline.levels[std::min(level, outline.levels.size() - 1)].tags;
    return "<" + join({tags.begin(), tags.end()}, ">, <") + ">";
  };
  if (!row_tag.empty())
    return has_rows ? Strings()
                    : Strings{fmt::format("it has no <{}>, and so no rows; it begins with {}",
                                          row_tag, tags_at(depth))};
  Strings notes;
  if (has_rows && outline.levels[depth].tags.size() > 1)
    notes.push_back(fmt::format("read {} as rows; ROW_TAG chooses one", tags_at(depth)));
  for (size_t level = 0; level < depth; ++level) {
    if (outline.levels[level].has_attributes)
      notes.push_back(
          fmt::format("left out the attributes of {}, which is no row unless ROW_TAG names it",
                      tags_at(level)));
  }
  return notes;
}

}  // namespace

BytesPtr xml_as_json(const BytesPtr& content, const Format& format, Strings& notes) {
  const BytesPtr utf8 = decoded(
      content, format.encoding.empty() ? declared_encoding(content->view()) : format.encoding,
      notes);
  const std::string_view document = without_bom(utf8->view());
  Outline outline;
  parse_xml(document, outline);
  const size_t depth = !format.splits_array ? 0
                       : !format.row_tag.empty() || format.xml_form == XmlForm::Elements
                           ? 1
                           : outline.depth_of_rows();
  RowWriter writer(format, outline.repeated, depth);
  parse_xml(document, writer);
  if (format.xml_form == XmlForm::Columns)
    append(notes, notes_on(outline, format.row_tag, depth, writer.rows.size() > 0));
  return writer.rows.finish();
}

}  // namespace ingot::files
