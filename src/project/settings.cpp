#include "project/settings.h"

#include "contract/model/value.h"

namespace ingot::project {

ProjectSettings settings_of(const std::vector<Source>& sources, const std::string& folder,
                            const std::string& database) {
  ProjectSettings settings{database};
  for (const Source& source : sources) {
    if (!source.is_settings() || source.folder != folder) continue;
    try {
      const contract::Value root = contract::parse_yaml(source.text);
      for (const auto& member : root.members()) {
        if (member.key != "keep_cdc_fields")
          throw member.error("a project has no setting " + member.key, "It has keep_cdc_fields.");
        settings.keeps_cdc_fields = member.flag(true);
      }
    } catch (const Error& error) {
      throw Faults({placed(error, Place::in(source.name, source.text, 1, error.offset()))});
    }
  }
  return settings;
}

}  // namespace ingot::project
